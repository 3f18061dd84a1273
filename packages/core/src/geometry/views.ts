import { check } from "../errors.ts";
import { allAxes, type Dims, resolveAxes, stridesOf, withSize } from "../tensor/dims.ts";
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

export function transposeView({ dims, strides, offset }: Strided, perm: readonly number[]): Strided {
  return { dims: perm.map((axis) => dims[axis]), strides: perm.map((axis) => strides[axis]), offset };
}

/** The part of a view that has `size` entries of one axis, from `start` on. */
export function narrowView({ dims, strides, offset }: Strided, axis: number, start: number, size: number): Strided {
  return { dims: withSize(dims, axis, size), strides, offset: offset + start * strides[axis] };
}

type SliceBounds = readonly [starts: Tensor, ends: Tensor, axes?: Tensor, steps?: Tensor];

/** The part of a view that Slice picks. */
export function sliceView(view: Strided, [startsTensor, endsTensor, axesTensor, stepsTensor]: SliceBounds): Strided {
  const starts = numbersOf(startsTensor);
  const ends = numbersOf(endsTensor);
  const axes = resolveAxes(axesTensor ? numbersOf(axesTensor) : allAxes(starts.length), view.dims.length);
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
    const end = Math.min(Math.max(ends[index] + (ends[index] < 0 ? size : 0), step > 0 ? 0 : -1), last);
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
