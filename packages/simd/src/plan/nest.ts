import { type MergedAxes, mergeAxes, type Order, restride } from "@sardonyx/core/internal";
import { type Dims, sizeOf } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/constants.ts";
import type { CommandFields } from "./command-list.ts";
import type { View } from "./view.ts";

export type Nest = CommandFields<"copy">["nest"];
type Operands = readonly (View | undefined)[];

/**
 * A loop over tensors of the same dims, in the given order. Axes that all of them can walk as one
 * are merged.
 */
export function mergedNest(
  sizes: Dims,
  operands: Operands,
  order: Order,
): Nest & { dims: number[]; strides: number[][] } {
  const { dims, strides } = mergeAxes(sizes, order, operands);
  return { rank: dims.length, dims, strides, operands };
}

/**
 * Calls `emit` with the nest and its size, or with its parts if it has more axes than a command can
 * hold.
 */
export function forEachPart(nest: Nest, emit: (nest: Nest, size: number) => void): void {
  const dims = nest.dims as Dims;
  const strides = nest.strides as readonly Dims[];
  if (dims.length === 0) {
    emit({ rank: 1, dims: [1], strides: strides.map(() => [1]), operands: nest.operands }, 1);
  } else if (dims.length <= LIMITS.MAX_RANK) {
    const size = sizeOf(dims);
    if (size > 0) emit({ rank: dims.length, dims, strides, operands: nest.operands }, size);
  } else {
    const shortest = dims.indexOf(Math.min(...dims));
    const rest = {
      ...nest,
      dims: dims.toSpliced(shortest, 1),
      strides: strides.map((list) => list.toSpliced(shortest, 1)),
    };
    for (let index = 0; index < dims[shortest]; index++) {
      const shifted = (view: View | undefined, k: number) =>
        view && restride(view, { ...view, offset: view.offset + index * strides[k][shortest] });
      forEachPart({ ...rest, operands: nest.operands.map(shifted) }, emit);
    }
  }
}

/** A block of fewer elements costs more to start than to compute. */
const SMALL_BLOCK = 64;

/**
 * For kernels that take the last two axes together. Where those are both short, the longest axis
 * takes the outer one's place.
 */
export function blockNest(sizes: Dims, operands: Operands, order: Order): Nest {
  const nest = mergedNest(sizes, operands, order);
  const { dims, strides }: MergedAxes = nest;
  const outer = dims.length - 2;
  if (outer < 1 || dims[outer] * dims[outer + 1] >= SMALL_BLOCK) return nest;
  const longest = dims.indexOf(Math.max(...dims.slice(0, -1)));
  for (const list of [dims, ...strides]) list.splice(outer, 0, ...list.splice(longest, 1));
  return nest;
}
