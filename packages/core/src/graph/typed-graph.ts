// The graph that rewrites, placement and backends work on. Each value links to its producer and its
// readers, and carries what is known of it in every run.

import type { ValueType } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import type { Tensor } from "../tensor/tensor.ts";
import type { Attributes } from "./attributes.ts";
import type { InputSpec } from "./inputs.ts";
import type { Operator } from "./operator.ts";

/** What is known of a value, either for every run or for the runs of one plan. */
export interface Fact {
  readonly type: ValueType;
  /** Undefined where the rank is unknown, and for values other than tensors. */
  readonly dims: Dims | undefined;
  /** The value itself, where it is known. */
  readonly constant?: Tensor;
}

/** An edge of a typed graph. */
export interface Value extends Fact {
  readonly name: string;
  type: ValueType;
  dims: Dims | undefined;
  constant?: Tensor;
  producer?: Node;
  readonly readers: Set<Node>;
  isOutput: boolean;
}

export interface Node<A = Attributes> {
  readonly name: string;
  readonly operator: Operator;
  readonly opset: number | undefined;
  readonly attributes: A;
  /** The operator's own inputs, and then the outer values that its bodies read. */
  readonly inputs: (Value | undefined)[];
  readonly outputs: readonly Value[];
  /**
   * Subgraphs by attribute name. The last `captureCount` inputs of each are the last ones of the
   * node.
   */
  readonly bodies: Readonly<Record<string, TypedGraph>>;
  readonly captureCount: number;
  /** Whether it computes in float32 what the model declares as float16 or bfloat16. */
  isWidened?: boolean;
}

/**
 * A graph whose names are resolved and whose types are known. It reads nothing but its inputs and
 * constants.
 */
export interface TypedGraph {
  readonly inputs: Value[];
  readonly outputs: Value[];
  /** Producers come before their readers. */
  nodes: Node[];
}

export function newValue(name: string, { type, dims, constant }: Fact): Value {
  return { name, type, dims, constant, producer: undefined, readers: new Set(), isOutput: false };
}

export function factOf(constant: Tensor): Fact {
  return { type: constant.type, dims: constant.dims, constant };
}

export function newGraph(inputs: Value[], outputs: Value[], nodes: Node[]): TypedGraph {
  for (const output of outputs) output.isOutput = true;
  return { inputs, outputs, nodes };
}

/** Leaves out what the node's bodies capture. */
export function ownInputs<T>(node: Node, inputs: readonly T[]): readonly T[] {
  return node.captureCount === 0 ? inputs : inputs.slice(0, -node.captureCount);
}

export function capturesOf<T>(node: Node, inputs: readonly T[]): T[] {
  return inputs.slice(inputs.length - node.captureCount);
}

export function inputSpecOf({ inputs }: Operator, index: number): InputSpec | undefined {
  const last = inputs.at(-1);
  return inputs[index] ?? (last?.arity === "variadic" ? last : undefined);
}

/** Whether an input's contents decide shapes, so that a plan needs them and a kernel does not. */
export function isParameter(node: Node, index: number): boolean {
  return inputSpecOf(node.operator, index)?.isParameter ?? false;
}

export function isUsed(value: Value | undefined): value is Value {
  return value !== undefined && (value.isOutput || value.readers.size > 0);
}

/** The graph itself and every body within it, outer ones first. */
export function graphsIn(graph: TypedGraph): TypedGraph[] {
  return [graph, ...graph.nodes.flatMap((node) => Object.values(node.bodies).flatMap(graphsIn))];
}
