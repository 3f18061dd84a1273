import type { DataType } from "@sardonyx/core";
import { isWide, type View as ViewOf } from "@sardonyx/core/internal";
import type { Strided } from "@sardonyx/core/plugin";
import type { Demand } from "../gl/texture.ts";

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

/** Whether every lane along an axis is contiguous and starts a texel. */
export function isAligned({ dims, strides, offset }: Strided, inner: number): boolean {
  const fits = (stride: number, axis: number) =>
    dims[axis] === 1 || (axis === inner ? stride === 1 : stride % 4 === 0);
  return offset % 4 === 0 && strides.every(fits);
}
