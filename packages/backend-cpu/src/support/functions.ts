// Functions that Math lacks, to about the precision of float64.

export function larger(a: bigint, b: bigint): bigint {
  return a > b ? a : b;
}

export function smaller(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}

export function clamp(x: number, min: number, max: number): number {
  return Math.min(Math.max(x, min), max);
}

export function sigmoid(x: number): number {
  const small = Math.exp(-Math.abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

export function hardSigmoid(x: number, alpha: number, beta: number): number {
  return clamp(alpha * x + beta, 0, 1);
}

export function leakyRelu(x: number, alpha: number): number {
  return x < 0 ? alpha * x : x;
}

export function elu(x: number, alpha: number): number {
  return x < 0 ? alpha * Math.expm1(x) : x;
}

export function softplus(x: number): number {
  return Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
}

/** Below this the series converges quickly, and above it the continued fraction does. */
const ERF_TAIL = 2;
const FRACTION_TERMS = 64;

/** The series of erf whose terms all have one sign, so that nothing cancels. */
function erfBySeries(x: number): number {
  let sum = x;
  for (let term = x, odd = 3; Math.abs(term) > Math.abs(sum) * Number.EPSILON; odd += 2) {
    term *= (2 * x * x) / odd;
    sum += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

/** Laplace's continued fraction. */
function erfcByFraction(x: number): number {
  let denominator = x;
  for (let term = FRACTION_TERMS; term > 0; term--) denominator = x + term / 2 / denominator;
  return Math.exp(-x * x) / Math.sqrt(Math.PI) / denominator;
}

export function erf(x: number): number {
  return Math.abs(x) < ERF_TAIL ? erfBySeries(x) : Math.sign(x) * (1 - erfcByFraction(Math.abs(x)));
}

/** One minus erf, which keeps its precision where it is tiny. */
export function erfc(x: number): number {
  return x < ERF_TAIL ? 1 - erf(x) : erfcByFraction(x);
}
