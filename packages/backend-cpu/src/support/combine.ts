import type { DataType } from "@sardonyx/core";
import { DATA_TYPES, type Element, isBigInteger } from "@sardonyx/core/plugin";
import { larger, smaller } from "./functions.ts";
import { compareElements } from "./order.ts";

export type Combination = "add" | "mul" | "max" | "min";
export type Combine = (a: Element, b: Element) => Element;

type Combiners<E> = Partial<Record<Combination, (a: E, b: E) => E>>;

const FLOATS: Combiners<number> = {
  add: (a, b) => a + b,
  mul: (a, b) => a * b,
  max: Math.max,
  min: Math.min,
};
const INTEGERS: Combiners<number> = { ...FLOATS, add: (a, b) => (a + b) | 0, mul: Math.imul };
const BOOLEANS: Combiners<number> = { ...FLOATS, add: Math.max };
const BIG_INTEGERS: Combiners<bigint> = {
  add: (a, b) => a + b,
  mul: (a, b) => BigInt.asIntN(64, a * b),
  max: larger,
  min: smaller,
};
const STRINGS: Combiners<string> = {
  add: (a, b) => a + b,
  max: (a, b) => (compareElements(a, b) > 0 ? a : b),
  min: (a, b) => (compareElements(a, b) < 0 ? a : b),
};

/**
 * A step of a running result. Floats keep float64's precision, and integers the low bits that
 * storing them keeps.
 */
export function combinerOf(combination: Combination, type: DataType): Combine {
  const byKind = {
    float: FLOATS,
    signed: INTEGERS,
    unsigned: INTEGERS,
    bool: BOOLEANS,
    string: STRINGS,
  };
  return (isBigInteger(type) ? BIG_INTEGERS : byKind[DATA_TYPES[type].kind])[
    combination
  ] as Combine;
}

/** A whole number as the arrays of a numeric type hold it. */
export function wholeElement(value: number, type: DataType): Element {
  return isBigInteger(type) ? BigInt(value) : value;
}
