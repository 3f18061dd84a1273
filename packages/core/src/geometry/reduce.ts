import { allAxes, type Dims, resolveAxes } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import type { Tensor } from "../tensor/tensor.ts";

/**
 * The axes that a Reduce operator removes. If there are none, it still applies its function to each
 * element.
 */
export function reducedAxes(
  rank: number,
  axes: Tensor | undefined,
  isNoOpWithoutAxes: boolean,
): number[] {
  if (axes?.size) return resolveAxes(numbersOf(axes), rank);
  return isNoOpWithoutAxes ? [] : allAxes(rank);
}

export function reducedDims(dims: Dims, axes: readonly number[], keepsDims: boolean): Dims {
  if (keepsDims) return dims.map((size, axis) => (axes.includes(axis) ? 1 : size));
  return dims.filter((_, axis) => !axes.includes(axis));
}
