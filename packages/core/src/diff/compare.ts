import { quote } from "../errors.ts";
import { describeType } from "../graph/describe.ts";
import type { DataType } from "../tensor/data-types.ts";
import { sameDims } from "../tensor/dims.ts";
import type { Element } from "../tensor/elements.ts";
import { type HostValue, Tensor } from "../tensor/tensor.ts";
import { positionOf, valuesOf } from "../tensor/values.ts";

/**
 * A float may be off by `atol + rtol * |expected| + scale * (the largest |expected| in its
 * tensor)`.
 */
export interface Tolerance {
  readonly rtol?: number;
  readonly atol?: number;
  readonly scale?: number;
}

export interface Mismatch {
  /** For example `element [0, 2] is 5, expected 3 (1 of 6 wrong)`. */
  readonly message: string;
  /** Left out where types, shapes or lengths differ. */
  readonly elements?: {
    /** The flat index of the first that is wrong. */
    readonly first: number;
    readonly wrong: number;
    readonly total: number;
    /**
     * The largest absolute difference. It is infinite where one of the two is not a finite number.
     */
    readonly largest: number;
  };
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

function matcher(
  expected: Tensor,
  tolerance: Tolerance,
): (found: Element, wanted: Element) => boolean {
  const isSame = (found: Element, wanted: Element) => found === wanted || Object.is(found, wanted);
  const defaultRtol = DEFAULT_RTOL[expected.type];
  if (defaultRtol === undefined) return isSame;
  const { rtol = defaultRtol, atol = DEFAULT_ATOL, scale = DEFAULT_SCALE } = tolerance;
  let largest = 0;
  for (const value of valuesOf<number>(expected)) {
    if (Math.abs(value) < NEARLY_INFINITE) largest = Math.max(largest, Math.abs(value));
  }
  const isClose = (found: number, wanted: number) =>
    Number.isFinite(wanted) &&
    Math.abs(found - wanted) <= atol + scale * largest + rtol * Math.abs(wanted);
  return (found, wanted) => isSame(found, wanted) || isClose(found as number, wanted as number);
}

function countItems(count: number): string {
  return count === 1 ? "1 item" : `${count} items`;
}

function describe(value: Item | undefined): string {
  if (value instanceof Tensor) return describeType(value);
  if (Array.isArray(value)) return `a sequence of ${countItems(value.length)}`;
  if (value instanceof Map) return `a map of ${countItems(value.size)}`;
  if (value === null || value === undefined) return "nothing";
  return typeof value === "string" ? quote(value) : `${value}`;
}

function distance(found: Element, wanted: Element): number {
  if (typeof found === "string") return Number.POSITIVE_INFINITY;
  // Both are numbers, or both are bigints.
  const difference = Math.abs(Number((found as number) - (wanted as number)));
  return Number.isNaN(difference) ? Number.POSITIVE_INFINITY : difference;
}

function compareElements(
  actual: Tensor,
  expected: Tensor,
  tolerance: Tolerance,
): Mismatch | undefined {
  const matches = matcher(expected, tolerance);
  const [found, wanted] = [valuesOf(actual), valuesOf(expected)];
  const total = wanted.length;
  let first: number | undefined;
  let wrong = 0;
  let largest = 0;
  for (let index = 0; index < total; index++) {
    if (matches(found[index], wanted[index])) continue;
    first ??= index;
    wrong++;
    largest = Math.max(largest, distance(found[index], wanted[index]));
  }
  if (first === undefined) return undefined;
  const values = `is ${describe(found[first])}, expected ${describe(wanted[first])}`;
  const message = `element ${positionOf(first, expected.dims)} ${values} (${wrong} of ${total} wrong)`;
  return { message, elements: { first, wrong, total, largest } };
}

/** Maps hold bare numbers, which are compared as tensors of one. */
function asValue(item: Item | undefined): Item | undefined {
  return typeof item === "number" ? new Tensor("float64", [item], []) : item;
}

function compareItems<Key extends Element>(
  actual: ReadonlyMap<Key, Item>,
  expected: ReadonlyMap<Key, Item>,
  tolerance: Tolerance,
): Mismatch | undefined {
  for (const [key, item] of expected) {
    const mismatch = compareValues(asValue(actual.get(key)), asValue(item), tolerance);
    if (mismatch) return { ...mismatch, message: `item ${describe(key)}: ${mismatch.message}` };
  }
  return undefined;
}

/** Says where `actual` first departs from `expected`, if it does. */
export function compareValues(
  actual: Item | undefined,
  expected: Item | undefined,
  tolerance: Tolerance = {},
): Mismatch | undefined {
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
  return actual === expected
    ? undefined
    : { message: `it is ${describe(actual)}, expected ${describe(expected)}` };
}
