// Joins, splits and compares tensors along their first axis.

import { Tensor } from "@sardonyx/core";
import { bytesOf, cast, DATA_TYPES, elementsOf, fromBytes, isFloat, sameDims, sizeOf } from "@sardonyx/core/plugin";
import { joinBytes } from "../bytes.ts";

/** The parts have one type, and differ in the first size only. */
export function joinRows(parts: readonly Tensor[]): Tensor {
  const { type, dims } = parts[0];
  const joinedDims = [parts.reduce((rows, part) => rows + part.dims[0], 0), ...dims.slice(1)];
  if (type !== "string") return fromBytes(type, joinBytes(parts.map(bytesOf)), joinedDims);
  const strings = parts.flatMap((part) => part.data as string[]);
  return new Tensor(type, strings, joinedDims);
}

/** Numbers are viewed where they are, without a copy. */
export function takeRows({ type, data, dims }: Tensor, first: number, count: number): Tensor {
  const [start, end] = [first * sizeOf(dims, 1), (first + count) * sizeOf(dims, 1)];
  const taken = Array.isArray(data) ? data.slice(start, end) : data.subarray(start, end);
  return new Tensor(type, taken, [count, ...dims.slice(1)]);
}

export function areIdentical(a: Tensor, b: Tensor): boolean {
  if (!sameDims(a.dims, b.dims)) return false;
  const [left, right] = [elementsOf(a), elementsOf(b)];
  for (let index = 0; index < a.size; index++) if (!Object.is(left[index], right[index])) return false;
  return true;
}

/** A kernel may sum in another order for more rows, so floats may differ by a small part of the largest. */
export function agreeButForRounding(a: Tensor, b: Tensor): boolean {
  if (!isFloat(a.type) || !sameDims(a.dims, b.dims)) return areIdentical(a, b);
  const [left, right] = [a, b].map((tensor) => cast(tensor, "float64").data as Float64Array);
  const largest = left.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0);
  const tolerance = largest * (DATA_TYPES[a.type].bits < 32 ? 2 ** -7 : 1e-5);
  return left.every((value, index) => Object.is(value, right[index]) || Math.abs(value - right[index]) <= tolerance);
}
