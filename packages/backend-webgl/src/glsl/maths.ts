// GLSL's own functions are undefined for many arguments, and may be coarse: its sine need be right
// to only 11 bits. These are right to a few float32 steps on any GPU.

import { series } from "@sardonyx/core/internal";

export const EXPONENTIALS = /* glsl */ `
const float LN_2 = 0.6931471806;
const float LOG2_E = 1.442695041;

// exp(x) - 1, for x within ±0.35.
float smallExpm1(float x) {
  return x + x * x * ${series("exp", "x")};
}

float exponential(float x) {
  float bounded = clamp(x, -110.0, 89.0);
  float doublings = floor(bounded * LOG2_E + 0.5);
  // The first part of ln 2 has so few bits that its product is exact.
  float rest = settled(bounded - doublings * 0.693359375) + doublings * 2.12194440e-4;
  return isNan(x) ? x : x > 88.72284 ? INFINITE : scaled(1.0 + smallExpm1(rest), int(doublings));
}

float exponentialLessOne(float x) {
  return less(magnitude(x), 0.35) ? smallExpm1(x) : exponential(x) - 1.0;
}

// log(1 + x), for x from -0.3 to 0.42.
float smallLog1p(float x) {
  float s = x / (2.0 + x);
  float square = s * s;
  return s * ${series("twiceAtanh", "square")};
}

// A finite x above 0 is 2^result.x * e^result.y, with the second within ±0.35.
vec2 logarithmParts(float x) {
  uint bits = floatBitsToUint(float(significandOf(x)));
  uint exponent = (bits - 0x3f3504f3u) >> 23;
  float nearOne = uintBitsToFloat(bits - (exponent << 23));
  return vec2(int(exponent) + exponentOf(x) - 23, smallLog1p(nearOne - 1.0));
}

float logarithm(float x) {
  vec2 parts = logarithmParts(x);
  if (isZero(x)) return negate(INFINITE);
  if (isNegative(x)) return NOT_A_NUMBER;
  return isFinite(x) ? parts.x * LN_2 + parts.y : x;
}

float logarithmOfOnePlus(float x) {
  return less(magnitude(x), 0.29) ? smallLog1p(x) : logarithm(1.0 + x);
}

float positivePower(float x, float y) {
  bool grows = (x > 1.0) == (y > 0.0);
  if (isZero(x) || isInfinite(x) || isInfinite(y)) return grows ? INFINITE : 0.0;
  // Repeated squaring is exact for the usual small powers.
  if (y == floor(y) && abs(y) <= 16.0) {
    float result = 1.0;
    float factor = y < 0.0 ? divide(1.0, x) : x;
    for (int rest = int(abs(y)); rest > 0; rest >>= 1) {
      if ((rest & 1) == 1) result *= factor;
      factor *= factor;
    }
    return result;
  }
  vec2 parts = logarithmParts(x);
  float doublings = floor(y * (parts.x + parts.y * LOG2_E) + 0.5);
  if (abs(doublings) > 200.0) return grows ? INFINITE : 0.0;
  // The high half of y has an exact product with the exponent of x.
  float high = uintBitsToFloat(floatBitsToUint(y) & 0xfffff000u);
  float fraction = settled(high * parts.x - doublings) + settled(y - high) * parts.x;
  float rest = fraction * LN_2 + y * parts.y;
  return scaled(exponential(rest), int(doublings));
}

// IEEE 754's pow.
float power(float x, float y) {
  if (isZero(y) || same(x, 1.0)) return 1.0;
  if (isNan(x) || isNan(y)) return NOT_A_NUMBER;
  bool isWhole = !mayHaveFraction(y) || y == floor(y);
  if (!isWhole && isNegative(x) && isFinite(x)) return NOT_A_NUMBER;
  float result = x == -1.0 ? 1.0 : positivePower(magnitude(x), y);
  bool isOdd = isWhole && exponentOf(y) < 24 && (int(y) & 1) == 1;
  return isOdd ? withSignOf(result, x) : result;
}

float sigmoid(float x) {
  float small = exponential(-abs(x));
  return isNan(x) ? x : (x < 0.0 ? small : 1.0) / (1.0 + small);
}

float softplus(float x) {
  return isNan(x) ? x : max(x, 0.0) + logarithmOfOnePlus(exponential(-abs(x)));
}

float hyperbolicTangent(float x) {
  float t = exponentialLessOne(-2.0 * abs(x));
  return isNan(x) ? x : withSignOf(abs(x) > 10.0 ? 1.0 : t / (t + 2.0), x);
}

float hyperbolicCosine(float x) {
  float root = exponential(0.5 * magnitude(x));
  return settled(0.5 * root) * root + 0.5 * exponential(-abs(x));
}

float hyperbolicSine(float x) {
  float t = exponentialLessOne(magnitude(x));
  return withSignOf(less(magnitude(x), 10.0) ? 0.5 * (t + t / (t + 1.0)) : hyperbolicCosine(x), x);
}

float areaSine(float x) {
  float a = magnitude(x);
  if (!less(a, 1e9)) return withSignOf(logarithm(a) + LN_2, x);
  return withSignOf(logarithmOfOnePlus(a + a * a / (1.0 + sqrt(1.0 + a * a))), x);
}

float areaCosine(float x) {
  if (less(x, 1.0)) return NOT_A_NUMBER;
  float excess = settled(x - 1.0);
  return less(x, 1e9) ? logarithmOfOnePlus(excess + sqrt(excess * (x + 1.0))) : logarithm(x) + LN_2;
}

float areaTangent(float x) {
  float a = magnitude(x);
  if (less(1.0, a)) return NOT_A_NUMBER;
  return withSignOf(0.5 * logarithmOfOnePlus(divide(2.0 * a, 1.0 - a)), x);
}

// 1 - erf(x), which keeps its precision where it is tiny.
float complementaryError(float x) {
  float z = min(abs(x), 12.0);
  float t = 1.0 / (1.0 + 0.5 * z);
  float tail = t * exponential(${series("erfc", "t")} - z * z);
  return isNan(x) ? x : x < 0.0 ? 2.0 - tail : tail;
}

float errorFunction(float x) {
  float square = x * x;
  float series = 1.128379167 * x * ${series("erf", "square")};
  return less(magnitude(x), 0.5) ? series : withSignOf(1.0 - complementaryError(magnitude(x)), x);
}
`;

export const TRIGONOMETRY = /* glsl */ `
const float HALF_PI = 1.570796327;
// The binary digits of 2 / pi, from 32 places before the point.
const uint TWO_OVER_PI[7] =
  uint[](0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u);

uint twoOverPiFrom(int bit) {
  return shiftLeft(uvec2(TWO_OVER_PI[(bit >> 5) + 1], TWO_OVER_PI[bit >> 5]), bit & 31).y;
}

// Whole quarter turns are taken off in integers, which is exact at any size, and which no compiler
// reorders.
vec2 sineAndCosine(float x) {
  if (!isFinite(x)) return vec2(NOT_A_NUMBER);
  float angle = abs(x);
  uint quarters = 0u;
  if (angle > 0.5 * HALF_PI) {
    int bit = exponentOf(x) + 7;
    uvec2 factor = uvec2(twoOverPiFrom(bit + 32), twoOverPiFrom(bit));
    uvec2 turns = multiply(uvec2(significandOf(x), 0), factor);
    quarters = (turns.y + 0x20000000u) >> 30;
    float beyond = float(int(turns.y - (quarters << 30))) + float(turns.x) / 4294967296.0;
    angle = beyond * (HALF_PI / 1073741824.0);
  }
  float square = angle * angle;
  vec2 pair = vec2(
    angle * ${series("sin", "square")},
    ${series("cos", "square")}
  );
  if ((quarters & 1u) != 0u) pair = vec2(pair.y, -pair.x);
  if ((quarters & 2u) != 0u) pair = -pair;
  return vec2(signBit(x) == 0u ? pair.x : -pair.x, pair.y);
}

float tangent(float x) {
  vec2 pair = sineAndCosine(x);
  return pair.x / pair.y;
}

float arcTangent(float x) {
  float a = min(abs(x), 1e18);
  // It is measured from the nearest eighth of a turn.
  float eighths = a > 2.414213562 ? 2.0 : a > 0.414213562 ? 1.0 : 0.0;
  float t = eighths == 2.0 ? -1.0 / a : (a - eighths) / (1.0 + a * eighths);
  float square = t * t;
  float rest = t * ${series("atan", "square")};
  return isNan(x) ? x : withSignOf(0.5 * HALF_PI * eighths + rest, x);
}

float arcSine(float x) { return arcTangent(divide(x, squareRoot((1.0 - x) * (1.0 + x)))); }
float arcCosine(float x) { return 2.0 * arcTangent(squareRoot(divide(1.0 - x, 1.0 + x))); }
`;
