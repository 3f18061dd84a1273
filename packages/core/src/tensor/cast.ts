import { check, quote } from "../errors.ts";
import { DATA_TYPES, type DataType, isBigInteger, isFloat } from "./data-types.ts";
import {
  type Element,
  type Elements,
  elementsOf,
  fromElements,
  generate,
  newElements,
} from "./elements.ts";
import { decodingTableOf, encoderOf, isNarrowFloat, type Rounding } from "./narrow-floats.ts";
import type { Tensor } from "./tensor.ts";

/** Converts as ONNX's Cast does. It returns the tensor itself if it has that type already. */
export function cast(tensor: Tensor, to: DataType, rounding?: Rounding): Tensor {
  if (tensor.type === to) return tensor;
  if (isNarrowFloat(tensor.type)) return cast(widen(tensor), to, rounding);
  const source = elementsOf(tensor);
  const convert = converter(tensor.type, to, rounding);
  return generate(to, tensor.dims, (index) => convert(source[index]));
}

function widen(tensor: Tensor): Tensor {
  const table = decodingTableOf(tensor.type);
  const bits = elementsOf<number>(tensor);
  const values: Elements<number> = newElements("float32", tensor.size);
  for (let index = 0; index < bits.length; index++) values[index] = table[bits[index]];
  return fromElements("float32", values, tensor.dims);
}

function converter(from: DataType, to: DataType, rounding?: Rounding): (value: Element) => Element {
  if (from === "string") {
    const convert = converter(isBigInteger(to) ? "int64" : "float64", to, rounding);
    return (text) => convert(parse(text as string, to));
  }
  if (to === "string") return (value) => format(value as number | bigint, from);
  if (to === "bool") return (value) => (Number(value) === 0 ? 0 : 1);
  if (isNarrowFloat(to)) {
    const encode = encoderOf(to, rounding);
    return (value) => encode(Number(value));
  }
  if (isFloat(to)) {
    return to === "float32" && isBigInteger(from) ? (value) => roundToOdd(value as bigint) : Number;
  }
  if (isFloat(from)) return (value) => truncate(value as number, to);
  // Typed arrays wrap what does not fit, as the specification asks.
  if (isBigInteger(to)) return BigInt;
  return isBigInteger(from) ? (value) => Number(BigInt.asIntN(32, value as bigint)) : Number;
}

/**
 * A double that rounds to the same float32 as the integer does, which the nearest double need not.
 */
function roundToOdd(value: bigint): number {
  if (Number.isSafeInteger(Number(value)) || (value & 0xfffn) === 0n) return Number(value);
  return Number((value & ~0xfffn) | 0x800n);
}

/**
 * ONNX leaves floats that do not fit undefined. Here, on every backend, NaN becomes 0, 32-bit and
 * 64-bit integers saturate, and narrower ones take the low bits of the int32.
 */
function truncate(value: number, to: DataType): number | bigint {
  const whole = Math.trunc(value) || 0;
  const bits = Math.max(DATA_TYPES[to].bits, 32);
  const isUnsigned = to === "uint32" || to === "uint64";
  const limit = 2 ** (isUnsigned ? bits : bits - 1);
  const raised = Math.max(whole, isUnsigned ? 0 : -limit);
  if (bits === 32) return Math.min(raised, limit - 1);
  return raised >= limit ? BigInt(limit) - 1n : BigInt(raised);
}

function parse(text: string, to: DataType): number | bigint {
  const word = text.trim().toLowerCase();
  if (isBigInteger(to) && /^[+-]?\d+$/.test(word)) return BigInt(word);
  const value = Number(word.replace(/^([+-]?)inf(inity)?$/, "$1Infinity") || Number.NaN);
  check(
    !Number.isNaN(value) || /^[+-]?nan$/.test(word),
    () => `the string ${quote(text)} is not a number`,
  );
  return isBigInteger(to) ? truncate(value, to) : value;
}

function format(value: number | bigint, from: DataType): string {
  if (typeof value === "bigint" || Number.isNaN(value)) return String(value);
  if (!Number.isFinite(value)) return value > 0 ? "INF" : "-INF";
  if (from !== "float32") return String(value);
  for (let digits = 1; ; digits++) {
    const shortest = Number(value.toPrecision(digits));
    if (Math.fround(shortest) === value) return String(shortest);
  }
}
