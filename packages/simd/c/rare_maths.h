// The vector functions that only elementwise chains need. They are accurate to a few float32
// roundings.
#pragma once
#include "maths.h"

#define LN_2 0.693147181f
// Beyond the first, multiples of the parts of pi are no longer exact in float32. Beyond the second,
// doubles are too coarse.
#define LARGEST_FLOAT_ANGLE 8192.0f
#define LARGEST_DOUBLE_ANGLE 0x1p24f

// The sine of an angle within a quarter turn, with the other sign where the lowest bit of
// `half_turns` is set.
INLINE Floats reduced_sine(Floats angle, Ints half_turns) {
  Floats sine = angle * POLYNOMIAL(angle * angle, 2.60016029e-6f, -1.98071541e-4f, 8.33303439e-3f,
                                   -0.166666584f, 1.0f);
  return (Floats)((Ints)sine ^ (half_turns << 31));
}

// Payne and Hanek's reduction to a few turns. A float multiplies each part of 1 / pi exactly.
INLINE double without_whole_turns(double angle) {
  static const double PARTS[] = {0x517cc1bp-28,  0x727220ap-56,  0x94fe13ap-84, 0xbe8fa9ap-112,
                                 0x6ee06dbp-140, 0x14acc9ep-168, 0x21c820fp-196};
  double half_turns = 0;
  ROLLED for (int i = 0; i < 7; i++) half_turns +=
      angle * PARTS[i] - 2 * __builtin_rint(angle * PARTS[i] / 2);
  return half_turns * 3.141592653589793;
}

OUTLINE Floats sine_of_large(Floats x, bool is_cosine) {
  WideFloats angle = __builtin_convertvector(x, WideFloats);
  if (any(absolute(x) > LARGEST_DOUBLE_ANGLE)) {
    ROLLED for (int lane = 0; lane < LANES; lane++) angle[lane] = without_whole_turns(angle[lane]);
  }
  double shift = is_cosine ? 0.5 : 0, rounder = 0x1.8p52;
  WideFloats half_turns = angle * 0.3183098861837907 + shift + rounder - rounder;
  // Pi in two parts, of which the first multiplies exactly.
  WideFloats multiple = half_turns - shift,
             rest = angle - multiple * 0x1.921fb54p1 - multiple * 1.984187159361081e-9;
  return reduced_sine(__builtin_convertvector(rest, Floats),
                      to_ints(__builtin_convertvector(half_turns, Floats)));
}

INLINE Floats sine(Floats x, bool is_cosine) {
  if (__builtin_expect(any(absolute(x) > constant(LARGEST_FLOAT_ANGLE)), 0))
    return sine_of_large(x, is_cosine);
  Floats turns = x * constant(0.318309886f), rounder = constant(ROUNDER), half = constant(0.5f);
  Floats rounded = (is_cosine ? turns + half : turns) + rounder;
  Floats multiple = is_cosine ? rounded - rounder - half : rounded - rounder;
  Floats rest = mul_add(multiple, constant(-3.140625f), x);
  rest = mul_add(multiple, constant(-9.67502593994e-4f), rest);
  return reduced_sine(mul_add(multiple, constant(-1.50995799098e-7f), rest), (Ints)rounded);
}

// It counts from the nearest of 0, pi / 4 and pi / 2.
INLINE Floats arctangent(Floats x) {
  Ints is_steep = absolute(x) > constant(2.41421356f),
       is_middle = absolute(x) > constant(0.414213562f);
  Floats magnitude = absolute(x), one = constant(1.0f);
  Floats t = choose(is_steep, -one, choose(is_middle, magnitude - one, magnitude)) /
             choose(is_steep, magnitude, choose(is_middle, magnitude + one, one));
  Floats start = choose(is_steep, constant(1.57079633f),
                        choose(is_middle, constant(0.785398163f), splat(0.0f)));
  return with_sign_of(start + t * POLYNOMIAL(t * t, 0.0805374450f, -0.138776856f, 0.199777106f,
                                             -0.333329492f, 1.0f),
                      x);
}

INLINE Floats arcsine(Floats x) { return arctangent(x / square_root((1.0f - x) * (1.0f + x))); }
INLINE Floats arccosine(Floats x) {
  return 2.0f * arctangent(square_root((1.0f - x) / (1.0f + x)));
}

// e^|x| / 2, which stays finite for longer than e^|x| does.
INLINE Floats half_exponential(Floats x) {
  Floats root = exponential(absolute(x) * 0.5f);
  return root * 0.5f * root;
}

INLINE Floats hyperbolic_sine(Floats x) {
  Floats half = half_exponential(x),
         near_zero = x * POLYNOMIAL(x * x, 1.0f / 362880, 1.0f / 5040, 1.0f / 120, 1.0f / 6, 1.0f);
  return choose(absolute(x) < 1.0f, near_zero, with_sign_of(half - 0.25f / half, x));
}

INLINE Floats hyperbolic_cosine(Floats x) {
  Floats half = half_exponential(x);
  return half + 0.25f / half;
}

// ln(1 + x). The second term makes up for the rounding of the sum.
OUTLINE Floats log_of_successor(Floats x) {
  Floats sum = x + 1.0f;
  return logarithm(sum) + choose(sum < 0x1p24f, (x - (sum - 1.0f)) / sum, splat(0.0f));
}

// ln(1 + `near`), or ln(2x) where x is so large that its square could overflow.
INLINE Floats area(Floats x, Floats near) {
  Ints is_far = x > 4096.0f;
  return log_of_successor(choose(is_far, x - 1.0f, near)) +
         choose(is_far, splat(LN_2), splat(0.0f));
}

INLINE Floats area_sine(Floats x) {
  return with_sign_of(area(absolute(x), absolute(x) + x * x / (1.0f + square_root(1.0f + x * x))),
                      x);
}
INLINE Floats area_cosine(Floats x) {
  return area(x, x - 1.0f + square_root(x - 1.0f) * square_root(x + 1.0f));
}
INLINE Floats area_tangent(Floats x) {
  return with_sign_of(0.5f * log_of_successor(2.0f * absolute(x) / (1.0f - absolute(x))), x);
}

// The C library takes whole exponents, whose powers must be exact, and the rarer cases.
OUTLINE Floats power_of_any(Floats base, Floats exponent) {
  ROLLED for (int lane = 0; lane < LANES; lane++) base[lane] =
      __builtin_powf(base[lane], exponent[lane]);
  return base;
}

OUTLINE Floats power(Floats base, Floats exponent) {
  Ints is_usual = (base >= 0x1p-126f) & (base < INF) & (absolute(exponent) <= 4.0f) &
                  (round_down(exponent) != exponent);
  if (any(~is_usual)) return power_of_any(base, exponent);
  Ints binade = ((Ints)base - 0x3f3504f3) >> 23;
  Floats bits = __builtin_convertvector(binade, Floats),
         fraction = log_one_plus((Floats)((Ints)base - (binade << 23)) - 1.0f) * LOG2_E;
  // The upper half of the exponent multiplies the binade exactly.
  Floats upper = (Floats)((Ints)exponent & -4096), exact = upper * bits,
         rest = mul_add(exponent - upper, bits, exponent * fraction);
  Floats rounded = round_to_even(exact + rest);
  return times_power_of_two(exp2_of_fraction(exact - rounded + rest),
                            to_ints(clamp(rounded, splat(-200.0f), splat(200.0f))));
}
