import type { Elements } from "@sardonyx/core/plugin";

type Numbers = Elements<number>;

export function sumOf(values: Numbers, term: (value: number) => number = (value) => value): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += term(values[index]);
  return sum;
}

export function meanOf(values: Numbers): number {
  return sumOf(values) / values.length;
}

/** Folds values from the left. */
export function fold<E extends number | bigint, R>(
  values: Elements<E>,
  first: R,
  step: (sofar: R, value: E) => R,
): R {
  let result = first;
  for (let index = 0; index < values.length; index++) result = step(result, values[index]);
  return result;
}

/** NaN if any value is. */
export function maxOf(values: Numbers): number {
  return fold(values, Number.NEGATIVE_INFINITY, Math.max);
}

/**
 * The mean, and the variance of the population. Two passes keep a large mean from swamping the
 * variance.
 */
export function momentsOf(values: Numbers): { mean: number; variance: number } {
  const mean = meanOf(values);
  return {
    mean,
    variance: sumOf(values, (value) => (value - mean) * (value - mean)) / values.length,
  };
}

/** Whether a value takes the place of the largest so far. The first NaN beats everything. */
export function isNewMax<E extends number | bigint>(value: E, best: E): boolean {
  return value > best || (Number.isNaN(value) && !Number.isNaN(best));
}
