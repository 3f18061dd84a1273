import { check, SardonyxError } from "../errors.ts";
import { describeNode } from "../graph/describe.ts";
import type { Operand } from "../graph/operator.ts";
import type { Node } from "../graph/typed-graph.ts";
import { type Dims, differ, formatDims, mayMatch, sizeOf } from "../tensor/dims.ts";

/** Checks the dims of an input, unless it is omitted. */
export function checkShape(operand: Operand | undefined, dims: Dims, name: string): void {
  check(
    !operand || mayMatch(operand.dims, dims),
    () => `${name} must have shape ${formatDims(dims)}`,
  );
}

/**
 * Checks the number of elements of an input that exporters shape in several ways, unless it is
 * omitted.
 */
export function checkCount(operand: Operand | undefined, count: number, name: string): void {
  check(
    !operand || !differ(sizeOf(operand.dims), count),
    () => `${name} must have a size of ${count}`,
  );
}

/** Refuses a valid node that uses a feature which no backend has. */
export function checkSupported(node: Node, isSupported: boolean, feature: string): void {
  if (!isSupported) {
    throw new SardonyxError(
      "UNSUPPORTED_MODEL",
      `${describeNode(node)}: ${feature} is not supported.`,
    );
  }
}
