import type { DataType } from "@sardonyx/core";
import type { View as ViewOf } from "@sardonyx/core/internal";
import type { Dims, Strided } from "@sardonyx/core/plugin";
import type { Demand } from "../gl/texture.ts";
import { isWide } from "../words.ts";

/** The contents of a texture. A plan refers to these, and only a run to textures. */
export interface Storage extends Demand {
  /** The contents of a constant. It is called again after a lost context. */
  readonly words?: () => Uint32Array;
}

/** Every value is a strided view, so Transpose, Slice, Expand and most Reshapes draw nothing. */
export type View = ViewOf<Storage>;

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

/** Whether every lane along an axis is contiguous and starts a texel. */
export function isAligned({ dims, strides, offset }: Strided, inner: number): boolean {
  const fits = (stride: number, axis: number) => dims[axis] === 1 || (axis === inner ? stride === 1 : stride % 4 === 0);
  return offset % 4 === 0 && strides.every(fits);
}
