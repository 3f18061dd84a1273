import type { DataType } from "@sardonyx/core";
import { allAxes, type Dims, denseView, type Strided, sizeOf, transposeView } from "@sardonyx/core/plugin";
import type { Demand } from "../gl/texture.ts";
import { isWide } from "../words.ts";

/** The contents of a texture. A plan refers to these, and only a run to textures. */
export interface Storage extends Demand {
  /** The contents of a constant. It is called again after a lost context. */
  readonly words?: () => Uint32Array;
}

/** Every value is a strided view, so Transpose, Slice, Expand and most Reshapes draw nothing. */
export interface View extends Strided {
  readonly type: DataType;
  readonly storage: Storage;
}

export function isView(strided: Strided): strided is View {
  return "storage" in strided;
}

/** As unsigned integers of the same width. */
export function asBits<T extends { readonly type: DataType }>(typed: T): T {
  return { ...typed, type: isWide(typed.type) ? "uint64" : "uint32" };
}

/** Addresses that count along one axis. */
export function counterAlong(dims: Dims, axis: number, step = 1, start = 0): Strided {
  return { dims, strides: dims.map((_, other) => (other === axis ? step : 0)), offset: start };
}

/** For each place of `dims`, the address in `view` of the start of its lane along `axis`. */
export function laneStarts({ strides, offset }: Strided, axis: number, dims: Dims): Strided {
  return { dims, strides: strides.with(axis, 0), offset };
}

export function transposed(view: View, permutation: readonly number[]): View {
  return { ...view, ...transposeView(view, permutation) };
}

/** A view's axes as they lie in memory, outermost first. */
export function orderOf({ dims, strides }: Strided): number[] {
  const reach = (axis: number) => (dims[axis] > 1 && Math.abs(strides[axis])) || Number.MAX_SAFE_INTEGER;
  return allAxes(dims.length).sort((a, b) => reach(b) - reach(a));
}

/** Neighbouring axes that several views can each step through with one stride. */
export interface Run {
  size: number;
  readonly strides: readonly number[];
}

/** Merges the axes in `order`, and returns the innermost run first. Axes of size 1 are left out. */
export function runsOf(dims: Dims, order: readonly number[], views: readonly Strided[]): Run[] {
  const runs: Run[] = [];
  for (const axis of order.toReversed()) {
    if (dims[axis] === 1) continue;
    const strides = views.map((view) => view.strides[axis]);
    const last = runs.at(-1);
    if (last?.strides.every((stride, index) => stride * last.size === strides[index])) last.size *= dims[axis];
    else runs.push({ size: dims[axis], strides });
  }
  return runs;
}

export function isDense(view: Strided): boolean {
  const runs = runsOf(view.dims, allAxes(view.dims.length), [view]);
  return view.offset === 0 && runs.length <= 1 && runs.every(({ strides }) => strides[0] === 1);
}

/** Whether every lane along an axis is contiguous and starts a texel. */
export function isAligned({ dims, strides, offset }: Strided, inner: number): boolean {
  const fits = (stride: number, axis: number) => dims[axis] === 1 || (axis === inner ? stride === 1 : stride % 4 === 0);
  return offset % 4 === 0 && strides.every(fits);
}

/** The same elements under other dims, if strides can say that. They always can where axes are only split or added. */
export function reshapedView<V extends Strided>(view: V, dims: Dims): V | undefined {
  if (sizeOf(dims) === 0) return { ...view, ...denseView(dims) };
  const runs = runsOf(view.dims, allAxes(view.dims.length), [view]);
  const strides = dims.map(() => 0);
  for (let axis = dims.length - 1, run = 0, taken = 1; axis >= 0; axis--) {
    if (dims[axis] === 1) continue;
    strides[axis] = runs[run].strides[0] * taken;
    taken *= dims[axis];
    if (runs[run].size % taken !== 0) return undefined;
    if (runs[run].size === taken) [run, taken] = [run + 1, 1];
  }
  return { ...view, dims, strides };
}
