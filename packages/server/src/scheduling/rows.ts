// Joins, splits and compares tensors along their first axis.

import { Tensor } from "@sardonyx/core";
import { compareValues } from "@sardonyx/core/diff";
import { bytesOf, DATA_TYPES, fromBytes, sizeOf } from "@sardonyx/core/plugin";
import { joinInTurns } from "../bytes.ts";

/** The parts have one type, and differ in the first size only. */
export async function joinRows(parts: readonly Tensor[]): Promise<Tensor> {
  const { type, dims } = parts[0];
  const joinedDims = [parts.reduce((rows, part) => rows + part.dims[0], 0), ...dims.slice(1)];
  if (type !== "string") return fromBytes(type, await joinInTurns(parts.map(bytesOf)), joinedDims);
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
  return !compareValues(a, b, { rtol: 0, atol: 0, scale: 0 });
}

/**
 * A kernel may sum in another order for more rows, which moves floats by a small part of the
 * largest.
 */
export function agreeButForRounding(a: Tensor, b: Tensor): boolean {
  // A 16-bit float may then round the other way, for which the default rtol allows.
  const rtol = DATA_TYPES[a.type].bits < 32 ? undefined : 0;
  return !compareValues(a, b, { rtol, atol: 0, scale: 1e-5 });
}
