import type { DataType, Tensor } from "@sardonyx/core";
import type { TypeSet } from "@sardonyx/core/internal";
import {
  DATA_TYPES,
  type Dims,
  type InputSpec,
  type InputsOf,
  type Node,
  type NodeOf,
  type Operator,
  type TypedOperator,
} from "@sardonyx/core/plugin";
import type { PlanBuilder } from "./plan/builder.ts";
import type { View } from "./plan/view.ts";
import type { Epilogue } from "./shaders/product.ts";

export function isInteger(type: DataType): boolean {
  const { kind, bits } = DATA_TYPES[type];
  return (kind === "signed" || kind === "unsigned") && bits >= 8;
}

/** Core widens the 16-bit floats before a backend sees them. */
export const FLOAT: TypeSet = { name: "float32 and the 16-bit floats", has: (type) => type === "float32" };
export const COMPUTABLE: TypeSet = {
  name: "float32, the 16-bit floats, bool, and integers of 8 to 64 bits",
  has: (type) => type === "float32" || type === "bool" || isInteger(type),
};
export const MOVABLE: TypeSet = { name: "every type but string", has: (type) => type !== "string" };

/** A node in one plan. Some output of it has elements. */
interface Call<A, I extends readonly InputSpec[]> {
  readonly node: Node;
  readonly attributes: A;
  /** The contents of parameters, and of any other inputs that are known. */
  readonly known: InputsOf<I, Tensor>;
  readonly shapes: readonly Dims[];
  readonly epilogue: Epilogue;
}

interface KernelRules<A, I extends readonly InputSpec[]> {
  readonly types: TypeSet;
  declines?(node: NodeOf<A, I>): string | undefined;
  /** Whether `emit` applies its call's epilogue. */
  takesEpilogue?(node: Node): boolean;
  /** Adds its draws to the plan, and returns its outputs. Parameters have no view. */
  emit(plan: PlanBuilder, inputs: InputsOf<I, View>, call: Call<A, I>): View[];
}

export interface Kernel extends KernelRules<Node["attributes"], readonly InputSpec[]> {
  readonly operator: Operator;
}

export function kernel<A, I extends readonly InputSpec[]>(
  operator: TypedOperator<A, I>,
  rules: NoInfer<KernelRules<A, I>>,
) {
  return { operator, ...rules } as unknown as Kernel;
}
