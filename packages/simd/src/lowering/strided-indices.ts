// Exporters write `x[..., 0:2]`, a flip or a stride as a constant tensor of indices. This finds the
// view that it stands for.

import type { Tensor } from "@sardonyx/core";
import { restride } from "@sardonyx/core/internal";
import { allAxes, type Dims, numbersOf, sizeOf, walker } from "@sardonyx/core/plugin";
import type { View } from "../plan/view.ts";

/** Each coordinate is its start, plus a step for each entry along each axis of the indices. */
export interface Progression {
  readonly dims: Dims;
  readonly coordinates: readonly { readonly start: number; readonly steps: readonly number[] }[];
}

/**
 * `indices` has `depth` coordinates for each entry of `dims`. Undefined unless they progress
 * evenly.
 */
export function progressionOf(
  indices: Tensor | undefined,
  dims: Dims,
  depth: number,
): Progression | undefined {
  if (!indices?.size) return undefined;
  const numbers = numbersOf(indices);
  const coordinates = allAxes(depth).map((coordinate) => {
    const start = numbers[coordinate];
    const steps = dims.map((size, axis) =>
      size > 1 ? numbers[coordinate + sizeOf(dims, axis + 1) * depth] - start : 0,
    );
    return { start, steps };
  });
  const isEven = coordinates.every(({ start, steps }, coordinate) => {
    const next = walker({ dims, strides: steps, offset: start });
    for (let index = coordinate; index < numbers.length; index += depth) {
      if (numbers[index] !== next()) return false;
    }
    return true;
  });
  return isEven ? { dims, coordinates } : undefined;
}

/**
 * What a progression picks from the axes of `data` that start at `first`. Undefined if it leaves
 * them, or crosses zero.
 */
export function pickedView(
  data: View,
  first: number,
  { dims, coordinates }: Progression,
): View | undefined {
  const strides = dims.map(() => 0);
  let { offset } = data;
  for (const [index, { start, steps }] of coordinates.entries()) {
    const [size, stride] = [data.dims[first + index], data.strides[first + index]];
    const origin = start < 0 ? start + size : start;
    const reach = (pick: typeof Math.min) =>
      steps.reduce((sum, step, axis) => sum + pick(step * (dims[axis] - 1), 0), origin);
    if (reach(Math.min) < 0 || reach(Math.max) >= size) return undefined;
    offset += origin * stride;
    for (const [axis, step] of steps.entries()) strides[axis] += step * stride;
  }
  return restride(data, {
    dims: data.dims.toSpliced(first, coordinates.length, ...dims),
    strides: data.strides.toSpliced(first, coordinates.length, ...strides),
    offset,
  });
}

/** Whether no two entries of a view are the same element. */
export function isInjective({ dims, strides }: View): boolean {
  const axes = allAxes(dims.length).filter((axis) => dims[axis] > 1);
  let reach = 0;
  for (const axis of axes.sort((a, b) => Math.abs(strides[a]) - Math.abs(strides[b]))) {
    if (Math.abs(strides[axis]) <= reach) return false;
    reach += Math.abs(strides[axis]) * (dims[axis] - 1);
  }
  return true;
}
