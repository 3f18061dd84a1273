import type { GraphNode, Tensor } from "@sardonyx/core";
import type { Operator } from "@sardonyx/core/plugin";
import type { Tolerance } from "./compare.ts";

interface Given {
  readonly attributes?: GraphNode["attributes"];
  /** Undefined omits an optional input. */
  readonly inputs: readonly (Tensor | undefined)[];
}

interface Succeeds {
  readonly expected: readonly Tensor[];
  /** Replaces the default of the outputs' type. */
  readonly tolerance?: Tolerance;
}

interface Fails {
  /** What the message must say, when the session is created or when it runs. */
  readonly error: RegExp;
}

export type SpecCase = { readonly operator: Operator; readonly title: string } & Given & (Succeeds | Fails);

/** One node, and what it must compute. The values come from the standard or from onnxruntime, never from our kernels. */
export function spec(operator: Operator, title: string, details: Given & (Succeeds | Fails)): SpecCase {
  return { operator, title, ...details };
}
