// A view says where a tensor's elements lie in a flat array. Transposing, slicing, broadcasting and
// most reshaping only make another view of the same array.

import { check } from "../errors.ts";
import { allAxes, type Dims, resolveAxes, sizeOf, stridesOf, withSize } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import type { Strided } from "../tensor/strided.ts";
import type { Tensor } from "../tensor/tensor.ts";

export function denseView(dims: Dims): Strided {
  return { dims, strides: stridesOf(dims), offset: 0 };
}

/** Transpose's permutation, which reverses the axes by default. */
export function resolvePermutation(perm: readonly number[] | undefined, rank: number): number[] {
  if (!perm) return allAxes(rank).reverse();
  check(perm.length === rank, () => `perm has ${perm.length} axes, but the input has ${rank}`);
  return resolveAxes(perm, rank);
}

export function transposeView(
  { dims, strides, offset }: Strided,
  perm: readonly number[],
): Strided {
  return {
    dims: perm.map((axis) => dims[axis]),
    strides: perm.map((axis) => strides[axis]),
    offset,
  };
}

/** The part of a view that has `size` entries of one axis, from `start` on. */
export function narrowView(
  { dims, strides, offset }: Strided,
  axis: number,
  start: number,
  size: number,
): Strided {
  return { dims: withSize(dims, axis, size), strides, offset: offset + start * strides[axis] };
}

export function reverseView({ dims, strides, offset }: Strided, axis: number): Strided {
  return {
    dims,
    strides: strides.with(axis, -strides[axis]),
    offset: offset + (dims[axis] - 1) * strides[axis],
  };
}

/** Addresses that count along one axis. */
export function counterAlong(dims: Dims, axis: number, step = 1, start = 0): Strided {
  return { dims, strides: dims.map((_, other) => (other === axis ? step : 0)), offset: start };
}

/** For each place of `dims`, the address in a view of the start of its lane along `axis`. */
export function laneStarts({ strides, offset }: Strided, axis: number, dims: Dims): Strided {
  return { dims, strides: strides.with(axis, 0), offset };
}

export type SliceBounds = readonly [starts: Tensor, ends: Tensor, axes?: Tensor, steps?: Tensor];

/** The part of a view that Slice picks. */
export function sliceView(
  view: Strided,
  [startsTensor, endsTensor, axesTensor, stepsTensor]: SliceBounds,
): Strided {
  const starts = numbersOf(startsTensor);
  const ends = numbersOf(endsTensor);
  const axes = resolveAxes(
    axesTensor ? numbersOf(axesTensor) : allAxes(starts.length),
    view.dims.length,
  );
  const steps = stepsTensor ? numbersOf(stepsTensor) : starts.map(() => 1);
  const haveOneLength = [ends, axes, steps].every((list) => list.length === starts.length);
  check(haveOneLength, "starts, ends, axes and steps must have the same length");

  const dims = [...view.dims];
  const strides = [...view.strides];
  let offset = view.offset;
  for (const [index, axis] of axes.entries()) {
    const size = dims[axis];
    const step = steps[index];
    check(step !== 0, "a step must not be 0");
    const last = step > 0 ? size : size - 1;
    const start = Math.min(Math.max(starts[index] + (starts[index] < 0 ? size : 0), 0), last);
    const end = Math.min(
      Math.max(ends[index] + (ends[index] < 0 ? size : 0), step > 0 ? 0 : -1),
      last,
    );
    dims[axis] = Math.max(Math.ceil((end - start) / step), 0);
    offset += start * strides[axis];
    // A step may be as large as 2^63, but then it is never taken.
    strides[axis] *= dims[axis] > 1 ? step : 1;
  }
  return { dims, strides, offset };
}

/** A view of twice the rank whose elements, in row-major order, are those of Tile's result. */
export function tileView({ dims, strides, offset }: Strided, repeats: readonly number[]): Strided {
  return {
    dims: dims.flatMap((size, axis) => [repeats[axis], size]),
    strides: strides.flatMap((stride) => [0, stride]),
    offset,
  };
}

/** Axes from the outermost in memory to the innermost. */
export type Order = readonly number[];

export function channelsLast(rank: number): Order {
  const order = [0];
  for (let axis = 2; axis < rank; axis++) order.push(axis);
  order.push(1);
  return order;
}

/** A view without gaps whose axes lie in this order. */
export function denseIn(dims: Dims, order: Order): Strided {
  const strides = dims.slice();
  for (let position = order.length - 1, stride = 1; position >= 0; position--) {
    strides[order[position]] = stride;
    stride *= dims[order[position]];
  }
  return { dims, strides, offset: 0 };
}

/**
 * Whether a view has no gaps, with its axes in this order, which is row-major by default. It may
 * start anywhere.
 */
export function isDense({ dims, strides }: Strided, order?: Order): boolean {
  for (let position = dims.length - 1, stride = 1; position >= 0; position--) {
    const axis = order ? order[position] : position;
    if (dims[axis] !== 1 && strides[axis] !== stride) return sizeOf(dims) === 0;
    stride *= dims[axis];
  }
  return true;
}

export function isBroadcast({ dims, strides }: Strided): boolean {
  for (let axis = 0; axis < dims.length; axis++) {
    if (dims[axis] > 1 && strides[axis] === 0) return true;
  }
  return false;
}

/**
 * The order in which a view lies in memory. Axes of size 1 keep their place, and a broadcast counts
 * as row-major.
 */
export function orderOf(view: Strided): Order {
  const axes = allAxes(view.dims.length);
  if (isDense(view) || isBroadcast(view)) return axes;
  const sorted = axes.filter((axis) => view.dims[axis] !== 1);
  sorted.sort((a, b) => Math.abs(view.strides[b]) - Math.abs(view.strides[a]));
  let next = 0;
  return axes.map((axis) => (view.dims[axis] === 1 ? axis : sorted[next++]));
}

/**
 * The same elements under other dims, if strides can say that. They always can where axes are only
 * split or added.
 */
export function reshapeView(view: Strided, dims: Dims): Strided | undefined {
  if (sizeOf(dims) === 0) return denseView(dims);
  const strides = dims.slice();
  // From the innermost axis out: `run` elements, `stride` apart, are still to be handed to the new
  // axes.
  let source = view.dims.length - 1;
  let run = 1;
  let stride = 1;
  for (let axis = dims.length - 1; axis >= 0; axis--) {
    for (; run % dims[axis] !== 0; source--) {
      if (view.dims[source] === 1) continue;
      if (run === 1) stride = view.strides[source];
      else if (view.strides[source] !== stride * run) return undefined;
      run *= view.dims[source];
    }
    strides[axis] = stride;
    stride *= dims[axis];
    run /= dims[axis];
  }
  return { dims, strides, offset: view.offset };
}

/**
 * A loop over several views at once: its sizes from the outermost in, and each view's strides along
 * them.
 */
export interface MergedAxes {
  readonly dims: number[];
  readonly strides: number[][];
}

/**
 * Nests the axes in `order`. Those of size 1 are left out, and neighbours that every view can walk
 * as one are merged.
 */
export function mergeAxes(
  sizes: Dims,
  order: Order,
  views: readonly (Strided | undefined)[],
): MergedAxes {
  const dims: number[] = [];
  const strides: number[][] = [];
  for (let operand = 0; operand < views.length; operand++) strides.push([]);
  for (const axis of order) {
    const size = sizes[axis];
    if (size === 1) continue;
    const last = dims.length - 1;
    let merges = last >= 0;
    for (let operand = 0; merges && operand < views.length; operand++) {
      const view = views[operand];
      merges = !view || strides[operand][last] === view.strides[axis] * size;
    }
    const position = merges ? last : last + 1;
    dims[position] = merges ? dims[last] * size : size;
    for (let operand = 0; operand < views.length; operand++) {
      strides[operand][position] = views[operand]?.strides[axis] ?? 0;
    }
  }
  return { dims, strides };
}
