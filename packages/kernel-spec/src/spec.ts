import type { GraphNode, HostValue, Tensor, ValueType } from "@sardonyx/core";
import type { Operator } from "@sardonyx/core/plugin";
import type { Tolerance } from "./compare.ts";

/** A sequence, a map or an optional, with the type that its contents may not tell. */
export interface Container {
  readonly type: ValueType;
  readonly value: HostValue;
}

export type SpecValue = Tensor | Container;

export function hostValueOf(given: SpecValue): HostValue {
  return "value" in given ? given.value : given;
}

interface Given {
  readonly attributes?: GraphNode["attributes"];
  /** Undefined omits an optional input. */
  readonly inputs: readonly (SpecValue | undefined)[];
}

interface Succeeds {
  readonly expected: readonly SpecValue[];
  /** Replaces the default of the outputs' type. */
  readonly tolerance?: Tolerance;
}

interface Fails {
  /** What the message must say, when the session is created or when it runs. */
  readonly error: RegExp;
  /** How many outputs the node has. The default is 1. */
  readonly outputs?: number;
}

export type SpecCase = { readonly operator: Operator; readonly title: string } & Given &
  (Succeeds | Fails);

/**
 * One node, and what it must compute. The values come from the standard or from onnxruntime, never
 * from our kernels.
 */
export function spec(
  operator: Operator,
  title: string,
  details: Given & (Succeeds | Fails),
): SpecCase {
  return { operator, title, ...details };
}
