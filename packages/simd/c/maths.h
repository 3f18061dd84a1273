// Vector maths, accurate to a few float32 roundings. The polynomials are minimax fits on the ranges
// given.
#pragma once
#include "vector.h"

#define LOG2_E 1.44269504f
// Adding this rounds a small float to a whole number, which then stands in the low bits of the sum.
#define ROUNDER 0x1.8p23f

// The coefficients come highest first.
#define POLYNOMIAL(x, ...) \
  polynomial(x, (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float))

INLINE Floats polynomial(Floats x, const float *coefficients, int count) {
  Floats sum = constant(coefficients[0]);
  UNROLLED for (int i = 1; i < count; i++) sum = mul_add(sum, x, constant(coefficients[i]));
  return sum;
}

INLINE Floats clamp(Floats x, Floats low, Floats high) { return at_most(at_least(x, low), high); }
// A clamp in which NaN becomes `low`, as it does in a quantiser.
INLINE Floats saturate(Floats x, Floats low, Floats high) {
  return at_most(at_least(low, x), high);
}
INLINE Floats with_sign_of(Floats magnitude, Floats x) {
  return (Floats)((Ints)magnitude | ((Ints)x & (Ints)constant(-0.0f)));
}

// 2^x on [-0.5, 0.5].
INLINE Floats exp2_of_fraction(Floats x) {
  return POLYNOMIAL(x, 0.00132647319f, 0.0096715233f, 0.0555073383f, 0.240222419f, 0.693146977f,
                    1.0f);
}

// 2^x for x up to 128. It is 0 where it would be subnormal.
INLINE Floats exp2_bounded(Floats x) {
  x = at_least(x, constant(-127.0f));
  Floats rounder = constant(ROUNDER + 127.0f), rounded = x + rounder;
  Floats power = (Floats)((Ints)rounded << 23);
  return exp2_of_fraction(x - (rounded - rounder)) * power;
}

// It multiplies in two halves, so that the ends of the range come out right.
INLINE Floats times_power_of_two(Floats x, Ints exponent) {
  Ints half = exponent >> 1, one = (Ints)constant(1.0f);
  return x * (Floats)((half << 23) + one) * (Floats)(((exponent - half) << 23) + one);
}

INLINE Floats exponential(Floats x) {
  x = clamp(x, constant(-104.0f), constant(89.0f));
  Floats rounder = constant(ROUNDER), rounded = mul_add(x, constant(LOG2_E), rounder);
  Floats whole = rounded - rounder;
  // ln 2 in two parts, of which the first multiplies exactly.
  Floats rest =
      mul_add(whole, constant(2.12194440e-4f), mul_add(whole, constant(-0.693359375f), x));
  return times_power_of_two(exp2_of_fraction(rest * constant(LOG2_E)),
                            (Ints)rounded - (Ints)rounder);
}

// ln(1 + x) on [-0.5, 1], as 2 atanh(x / (2 + x)).
INLINE Floats log_one_plus(Floats x) {
  Floats s = x / (x + constant(2.0f));
  return (s + s) * POLYNOMIAL(s * s, 0.140124737f, 0.139995254f, 0.20010852f, 0.333332065f, 1.0f);
}

INLINE Floats logarithm(Floats x) {
  Ints is_subnormal = x < 0x1p-126f;
  Ints bits = (Ints)choose(is_subnormal, x * 0x1p24f, x);
  // Counted from sqrt(1/2), so that the significand lies around 1.
  Ints exponent = (bits - 0x3f3504f3) >> 23;
  Floats significand = (Floats)(bits - (exponent << 23));
  Floats whole = __builtin_convertvector(exponent - (is_subnormal & 24), Floats);
  Floats result = mul_add(whole, splat(0.693147181f), log_one_plus(significand - 1.0f));
  result = choose(x == 0.0f, splat(-INF), choose(x == INF, x, result));
  return (Floats)((Ints)result | ~(x >= 0.0f));
}

// 1 + 2^x, which may be infinite.
INLINE Floats one_plus_exp2(Floats x) {
  return exp2_bounded(at_most(x, constant(128.0f))) + constant(1.0f);
}

INLINE Floats sigmoid(Floats x) { return constant(1.0f) / one_plus_exp2(x * constant(-LOG2_E)); }
INLINE Floats swish(Floats x, Floats alpha) { return x / one_plus_exp2(x * (alpha * -LOG2_E)); }
INLINE Floats softplus(Floats x) {
  return at_least(x, splat(0.0f)) + log_one_plus(exponential(-absolute(x)));
}

INLINE Floats hyperbolic_tangent(Floats x) {
  Floats magnitude = absolute(x);
  Floats near_zero =
      magnitude * POLYNOMIAL(x * x, -0.0477936639f, 0.132776189f, -0.333318819f, 1.0f);
  Floats far = constant(1.0f) - constant(2.0f) / one_plus_exp2(magnitude * constant(2.0f * LOG2_E));
  return with_sign_of(choose(magnitude < constant(0.4f), near_zero, far), x);
}

#define NORMAL_TAIL_END 14.0f

// The chance that a standard normal variable exceeds x, within 2e-7, on [0, NORMAL_TAIL_END]. It is
// 0 at the end.
INLINE Floats normal_tail(Floats x) {
  return exp2_bounded(POLYNOMIAL(x, 2.38634783e-5f, -6.89353766e-4f, 7.82353306e-3f, -0.0530276936f,
                                 -0.459041506f, -1.15112185f, -1.0f));
}

INLINE Floats error_function(Floats x) {
  Floats magnitude = absolute(x);
  Floats near_zero = magnitude * POLYNOMIAL(x * x, 0.00451231226f, -0.0266469579f, 0.112809912f,
                                            -0.376125126f, 1.12837916f);
  Floats tail = normal_tail(at_most(magnitude * constant(1.41421356f), constant(NORMAL_TAIL_END)));
  return with_sign_of(choose(magnitude < constant(0.6f), near_zero, constant(1.0f) - (tail + tail)),
                      x);
}

INLINE Floats gelu(Floats x) {
  Floats magnitude = at_most(absolute(x), constant(NORMAL_TAIL_END));
  return at_least(x, splat(0.0f)) - magnitude * normal_tail(magnitude);
}

// (1 + tanh(u)) / 2 is sigmoid(2u).
INLINE Floats gelu_tanh(Floats x) {
  const float factor = -2.0f * 0.797884561f * LOG2_E;
  return x / one_plus_exp2(x * POLYNOMIAL(x * x, 0.044715f * factor, factor));
}
