import type { DataType } from "@sardonyx/core";
import type { Dims } from "@sardonyx/core/plugin";
import type { Draft } from "../draft.ts";

/** float32 half of the time, and otherwise a type of each width. */
export function drawType(draft: Draft): DataType {
  return draft.chance()
    ? draft.pick(["int32", "int64", "uint8", "int8", "uint32", "float64", "float16"])
    : "float32";
}

/** Dims that broadcast to these. */
export function drawBroadcastable(draft: Draft, dims: Dims): number[] {
  if (draft.chance(3)) return [...dims];
  return dims.slice(draft.int(0, dims.length)).map((size) => (draft.chance(3) ? 1 : size));
}
