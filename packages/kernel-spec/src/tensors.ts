import { type DataType, Tensor, type ValueType } from "@sardonyx/core";
import { type Dims, generate } from "@sardonyx/core/plugin";
import { type Container, hostValueOf, type SpecValue } from "./spec.ts";

export const NAN = Number.NaN;
export const INF = Number.POSITIVE_INFINITY;
/** Its neighbours are beyond what a double tells apart. */
export const BIG = 2n ** 60n;
export const INT64_MAX = 2n ** 63n - 1n;
export const INT64_MIN = -(2n ** 63n);

type Item = number | bigint | string;

/** Makes tensors of one type. A bare value is a scalar, and a list without dims is a vector. */
function maker(type: DataType): (values: Item | readonly Item[], dims?: Dims) => Tensor {
  return (values, dims) =>
    Array.isArray(values) ? new Tensor(type, values, dims) : new Tensor(type, [values as Item], []);
}

export const float16 = maker("float16");
export const bfloat16 = maker("bfloat16");
export const float32 = maker("float32");
export const float64 = maker("float64");
export const int8 = maker("int8");
export const int16 = maker("int16");
export const int32 = maker("int32");
export const int64 = maker("int64");
export const uint8 = maker("uint8");
export const uint32 = maker("uint32");
export const uint64 = maker("uint64");
export const bool = maker("bool");
export const string = maker("string");

/** A tensor of 8 bits or fewer to an element, from its stored bytes. */
export function stored(type: DataType, bytes: readonly number[], dims?: Dims): Tensor {
  return new Tensor(type, Uint8Array.from(bytes), dims);
}

/** The float32 values 1, 2, 3 and so on. */
export function ramp(...dims: number[]): Tensor {
  return generate("float32", dims, (index) => index + 1);
}

export function filled(value: number, ...dims: number[]): Tensor {
  return generate("float32", dims, () => value);
}

/** Every uint8 in a scrambled order, for packed and quantised operands. */
export function bytes(...dims: number[]): Tensor {
  return generate("uint8", dims, (index) => (11 + 37 * index) % 256);
}

/** Eighths from -1 to 1 in a scrambled order, for operands that are too large to write out. */
export function mixed(...dims: number[]): Tensor {
  const start = dims.reduce((sum, size) => sum + size, 0);
  return generate("float32", dims, (index) => (((start + 7 * index) % 17) - 8) / 8);
}

export function sequence(...items: [SpecValue, ...SpecValue[]]): Container {
  return { type: `sequence<${items[0].type}>`, value: items.map(hostValueOf) };
}

export function emptySequence(itemType: ValueType): Container {
  return { type: `sequence<${itemType}>`, value: [] };
}

/** An optional that holds a value. */
export function some(item: SpecValue): Container {
  return { type: `optional<${item.type}>`, value: hostValueOf(item) };
}

/** An empty optional. */
export function none(itemType: ValueType): Container {
  return { type: `optional<${itemType}>`, value: null };
}
