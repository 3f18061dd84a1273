import type { DataType, Tensor } from "@sardonyx/core";
import { isWide } from "@sardonyx/core/internal";
import { DATA_TYPES } from "@sardonyx/core/plugin";
import type { Uniform } from "../gl/programs.ts";
import { wordsOf } from "../words.ts";

type GlslType = "float" | "int" | "uint" | "ivec2" | "uvec2";

/** A bool is a uint, and so are the bits of a narrow float. A float64 can only be moved. */
export function glslType(type: DataType): GlslType {
  if (type === "float32") return "float";
  if (DATA_TYPES[type].kind === "signed") return isWide(type) ? "ivec2" : "int";
  return isWide(type) ? "uvec2" : "uint";
}

export function fromBits(type: DataType, bits: string): string {
  return type === "float32" ? `uintBitsToFloat(${bits})` : `${glslType(type)}(${bits})`;
}

export function toBits(type: DataType, value: string): string {
  return `${type === "float32" ? "floatBitsToUint" : isWide(type) ? "uvec2" : "uint"}(${value})`;
}

/** Wraps the result of 32-bit arithmetic to a narrower integer type. */
export function wrapped(type: DataType, value: string): string {
  const { bits, kind } = DATA_TYPES[type];
  if (bits >= 32 || (kind !== "signed" && kind !== "unsigned")) return value;
  return `(${glslType(type)}(uint(${value}) << ${32 - bits}) >> ${32 - bits})`;
}

export function zeroOf(type: DataType): string {
  return `${glslType(type)}(0)`;
}

/** A float that keeps every bit, be it infinite or NaN. */
export function floatLiteral(value: number): string {
  const [bits] = new Uint32Array(Float32Array.of(value).buffer);
  return `uintBitsToFloat(${bits}u${Number.isFinite(Math.fround(value)) ? "" : " | opaqueZero"})`;
}

export function int(value: number): Uniform {
  return { type: "int", values: [value] };
}

export function float(value: number): Uniform {
  return { type: "float", values: [value] };
}

/** The first element of a tensor. */
export function scalar(tensor: Tensor): Uniform {
  const values = tensor.type === "float32" ? [tensor.data[0] as number] : [...wordsOf(tensor)];
  return { type: glslType(tensor.type), values };
}
