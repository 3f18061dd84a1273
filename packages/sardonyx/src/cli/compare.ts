import { type DataType, type HostValue, Tensor } from "@sardonyx/core";
import { describeType, type Element, quote, sameDims } from "@sardonyx/core/plugin";
import { plural } from "./format.ts";
import { positionOf, valuesOf } from "./values.ts";

/** A float may be off by `atol + rtol * |expected| + scale * (the largest |expected| in its tensor)`. */
export interface Tolerance {
  readonly rtol?: number;
  readonly atol?: number;
  readonly scale?: number;
}

type Item = HostValue | Element;

/** The other types must match exactly. */
const DEFAULT_RTOL: Partial<Record<DataType, number>> = {
  float64: 1e-3,
  float32: 1e-3,
  float16: 4e-3,
  bfloat16: 2 ** -6,
};
const DEFAULT_ATOL = 1e-7;
const DEFAULT_SCALE = 1e-5;
/** Masks use such values for infinity, and they would let any other element pass. */
const NEARLY_INFINITE = 1e30;

function matcher(expected: Tensor, tolerance: Tolerance): (found: Element, wanted: Element) => boolean {
  const isSame = (found: Element, wanted: Element) => found === wanted || Object.is(found, wanted);
  const defaultRtol = DEFAULT_RTOL[expected.type];
  if (defaultRtol === undefined) return isSame;
  const { rtol = defaultRtol, atol = DEFAULT_ATOL, scale = DEFAULT_SCALE } = tolerance;
  let largest = 0;
  for (const value of valuesOf<number>(expected)) {
    if (Math.abs(value) < NEARLY_INFINITE) largest = Math.max(largest, Math.abs(value));
  }
  const isClose = (found: number, wanted: number) =>
    Number.isFinite(wanted) && Math.abs(found - wanted) <= atol + scale * largest + rtol * Math.abs(wanted);
  return (found, wanted) => isSame(found, wanted) || isClose(found as number, wanted as number);
}

function describe(value: Item | undefined): string {
  if (value instanceof Tensor) return describeType(value);
  if (Array.isArray(value)) return `a sequence of ${plural(value.length, "item")}`;
  if (value instanceof Map) return `a map of ${plural(value.size, "item")}`;
  if (value === null || value === undefined) return "nothing";
  return typeof value === "string" ? quote(value) : `${value}`;
}

function compareElements(actual: Tensor, expected: Tensor, tolerance: Tolerance): string | undefined {
  const matches = matcher(expected, tolerance);
  const [found, wanted] = [valuesOf(actual), valuesOf(expected)];
  let first: number | undefined;
  let count = 0;
  for (let index = 0; index < wanted.length; index++) {
    if (matches(found[index], wanted[index])) continue;
    first ??= index;
    count++;
  }
  if (first === undefined) return undefined;
  const values = `is ${describe(found[first])}, expected ${describe(wanted[first])}`;
  return `element ${positionOf(first, expected.dims)} ${values} (${count} of ${wanted.length} wrong)`;
}

/** Maps hold bare numbers, which are compared as tensors of one. */
function asValue(item: Item | undefined): Item | undefined {
  return typeof item === "number" ? new Tensor("float64", [item], []) : item;
}

function compareItems<Key extends Element>(
  actual: ReadonlyMap<Key, Item>,
  expected: ReadonlyMap<Key, Item>,
  tolerance: Tolerance,
): string | undefined {
  for (const [key, item] of expected) {
    const difference = compare(asValue(actual.get(key)), asValue(item), tolerance);
    if (difference) return `item ${describe(key)}: ${difference}`;
  }
  return undefined;
}

/** Says where `actual` first departs from `expected`, if it does. */
export function compare(
  actual: Item | undefined,
  expected: Item | undefined,
  tolerance: Tolerance,
): string | undefined {
  if (actual instanceof Tensor && expected instanceof Tensor) {
    const isAlike = actual.type === expected.type && sameDims(actual.dims, expected.dims);
    if (isAlike) return compareElements(actual, expected, tolerance);
  }
  if (Array.isArray(actual) && Array.isArray(expected) && actual.length === expected.length) {
    return compareItems(new Map(actual.entries()), new Map(expected.entries()), tolerance);
  }
  if (actual instanceof Map && expected instanceof Map && actual.size === expected.size) {
    return compareItems(actual, expected, tolerance);
  }
  return actual === expected ? undefined : `it is ${describe(actual)}, expected ${describe(expected)}`;
}
