import type { Tensor } from "@sardonyx/core";
import type {
  Dims,
  InputSpec,
  InputsOf,
  Node,
  NodeOf,
  Operator,
  TypedOperator,
} from "@sardonyx/core/plugin";

export interface Kernel {
  readonly operator: Operator;
  compute(
    inputs: readonly (Tensor | undefined)[],
    attributes: unknown,
    shapes: readonly Dims[],
  ): readonly Tensor[];
  /** The reason why it cannot run a node, if there is one. */
  declines?(node: Node): string | undefined;
}

/**
 * Pairs an operator with the function that computes it. `shapes` has the dims of each output that
 * the node has, and further outputs are ignored. Kernels never change their inputs, so an output
 * may share memory with one.
 */
export function kernel<A, I extends readonly InputSpec[]>(
  operator: TypedOperator<A, I>,
  compute: (
    inputs: InputsOf<I, Tensor>,
    attributes: A,
    shapes: readonly Dims[],
  ) => readonly Tensor[],
  declines?: (node: NodeOf<A, I>) => string | undefined,
): Kernel {
  return { operator, compute, declines } as Kernel;
}
