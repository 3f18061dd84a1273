import type { DataType } from "@sardonyx/core";
import type { View as ViewOf } from "@sardonyx/core/internal";
import { DATA_TYPES, type Strided } from "@sardonyx/core/plugin";
import type { Constant } from "../gpu/constants.ts";

/** The contents of a buffer. A plan refers to these, and only a run to buffers. */
export interface Storage {
  /**
   * Of its elements. A float16 storage may be viewed as float32, and is then widened as it is read.
   */
  readonly type: DataType;
  readonly bytes: number;
  readonly constant?: Constant;
}

/**
 * Every value is a strided view, so Transpose, Slice, Expand and most Reshapes dispatch nothing.
 */
export type View = ViewOf<Storage>;

export function isView(strided: Strided): strided is View {
  return "storage" in strided;
}

export function isWidened({ type, storage }: View): boolean {
  return storage.type === "float16" && DATA_TYPES[type].bits === 32;
}

/**
 * The unsigned integer of the same width. Shaders that only move elements use it, so that types
 * share them.
 */
export function bitsOf(type: DataType): DataType {
  return `uint${DATA_TYPES[type].bits}` as DataType;
}

export function asBits(view: View): View {
  return { ...view, type: bitsOf(view.type) };
}

/** For a view of float32 or float16. */
export function asFloats(view: View): View {
  return { ...view, type: "float32" };
}
