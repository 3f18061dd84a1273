// The polynomials that shaders compute their maths with, since a GPU's own functions may be coarse.
// Each list has the constant coefficient first.

const COEFFICIENTS = {
  /** (exp(x) - 1 - x) / x^2, for x within ±0.35. */
  exp: [1 / 2, 1 / 6, 1 / 24, 1 / 120, 1 / 720, 1 / 5040],
  /** log(erfc(z) / t) + z^2 in t = 1 / (1 + z / 2): the Chebyshev fit of Numerical Recipes. */
  erfc: [
    -1.26551223, 1.00002368, 0.37409196, 0.09678418, -0.18628806, 0.27886807, -1.13520398,
    1.48851587, -0.82215223, 0.17087277,
  ],
  // The rest are in the square of their argument, and an odd function is divided by that argument.
  twiceAtanh: [2, 2 / 3, 2 / 5, 2 / 7, 2 / 9],
  erf: [1, -1 / 3, 1 / 10, -1 / 42, 1 / 216, -1 / 1320],
  sin: [1, -1 / 6, 1 / 120, -1 / 5040, 1 / 362880],
  cos: [1, -1 / 2, 1 / 24, -1 / 720, 1 / 40320, -1 / 3628800],
  atan: [1, -1 / 3, 1 / 5, -1 / 7, 1 / 9, -1 / 11, 1 / 13, -1 / 15, 1 / 17],
};

/** Horner's form of a polynomial in the variable `x`, which is valid GLSL and WGSL. */
export function series(name: keyof typeof COEFFICIENTS, x: string): string {
  const terms = COEFFICIENTS[name].map((coefficient) => coefficient.toExponential(9));
  return terms.reduceRight((rest, term) => `(${term} + ${x} * ${rest})`);
}
