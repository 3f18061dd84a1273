import type { DataType } from "@sardonyx/core";
import { isWide } from "@sardonyx/core/internal";
import { call, wgslType, wrapped, zeroOf } from "./types.ts";

const FROM_FLOAT: Partial<Record<DataType, string>> = {
  float16: "toFloat16",
  bfloat16: "toBfloat16",
  uint32: "toUint32",
  int64: "toInt64",
  uint64: "toUint64",
};

/** The WGSL that converts a value as core's `cast` does. */
export function converted(value: string, from: DataType, to: DataType): string {
  if (from === to) return value;
  if (from === "float16") return converted(`fromFloat16(${value})`, "float32", to);
  if (from === "bfloat16") return converted(`fromBfloat16(${value})`, "float32", to);
  if (to === "bool") return `u32(!${call("same", from, value, zeroOf(from))})`;
  if (to === "float32") return call("toFloat", from, value);
  if (to === "float16" || to === "bfloat16") {
    return `${FROM_FLOAT[to]}(${call("toFloat", from, value)})`;
  }
  if (from === "float32") {
    return to in FROM_FLOAT
      ? `${FROM_FLOAT[to]}(${value})`
      : converted(`toInt32(${value})`, "int32", to);
  }
  const wide = call("widen", from, value);
  return isWide(to) ? wide : wrapped(to, `bitcast<${wgslType(to)}>(${wide}.x)`);
}
