import { type HostValue, SardonyxError, Tensor } from "@sardonyx/core";
import { cast, describeType, elementsOf, isFloat, sameDims } from "@sardonyx/core/plugin";

/** A float may be off by `absolute + relative * |expected|`. */
export interface Tolerance {
  readonly absolute: number;
  readonly relative: number;
}

export const EXACT: Tolerance = { absolute: 0, relative: 0 };
const FLOAT32_TOLERANCE: Tolerance = { absolute: 1e-6, relative: 1e-5 };

/** Narrower floats are exact, since every backend computes them in float32 and rounds once. */
const DEFAULT_TOLERANCES: Readonly<Record<string, Tolerance | undefined>> = {
  float32: FLOAT32_TOLERANCE,
  float64: { absolute: 0, relative: 1e-13 },
};

function isClose(actual: number, expected: number, { absolute, relative }: Tolerance): boolean {
  if (!Number.isFinite(expected)) return Object.is(actual, expected);
  return Math.abs(actual - expected) <= absolute + relative * Math.abs(expected);
}

function findInTensor(actual: Tensor, expected: Tensor, tolerance?: Tolerance): string | undefined {
  const { type, dims } = expected;
  if (actual.type !== type || !sameDims(actual.dims, dims)) {
    return `it is ${describeType(actual)}, not ${describeType(expected)}`;
  }
  const allowed = tolerance ?? DEFAULT_TOLERANCES[type] ?? EXACT;
  const [got, wanted] = [actual, expected].map((tensor) =>
    elementsOf(isFloat(type) ? cast(tensor, "float64") : tensor),
  );
  for (let index = 0; index < wanted.length; index++) {
    if (got[index] === wanted[index]) continue;
    if (isFloat(type) && isClose(got[index] as number, wanted[index] as number, allowed)) continue;
    return `element ${index} of ${describeType(expected)} is ${got[index]}, not ${wanted[index]}`;
  }
  return undefined;
}

type Contents = HostValue | number | bigint | string;

function outline(value: Contents): string {
  if (value instanceof Tensor) return describeType(value);
  if (Array.isArray(value)) return `a sequence of ${value.length}`;
  if (value instanceof Map) return `a map of ${value.size}`;
  return value === null ? "an empty optional" : `the ${typeof value} ${value}`;
}

/**
 * Describes the first way in which a value is not the expected one. NaN equals NaN, and -0 equals
 * 0. The numbers in a map have the tolerance of float32.
 */
export function findDifference(
  actual: Contents,
  expected: Contents,
  tolerance?: Tolerance,
): string | undefined {
  if (actual instanceof Tensor && expected instanceof Tensor) {
    return findInTensor(actual, expected, tolerance);
  }
  const areNumbers = typeof actual === "number" && typeof expected === "number";
  if (areNumbers && isClose(actual, expected, tolerance ?? FLOAT32_TOLERANCE)) return undefined;
  if (outline(actual) !== outline(expected)) {
    return `it is ${outline(actual)}, not ${outline(expected)}`;
  }
  if (!Array.isArray(expected) && !(expected instanceof Map)) return undefined;
  const items = new Map<unknown, Contents>((actual as typeof expected).entries());
  for (const [key, wanted] of expected.entries()) {
    const item = items.get(key);
    const difference =
      item === undefined ? "it is missing" : findDifference(item, wanted, tolerance);
    if (difference) return `at ${key}, ${difference}`;
  }
  return undefined;
}

/** Whether an error is a backend's refusal, which is no wrong answer. */
export function isUnsupported(error: unknown): error is SardonyxError {
  return error instanceof SardonyxError && error.code === "UNSUPPORTED_MODEL";
}
