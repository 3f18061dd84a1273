// Float arithmetic and conversions. A driver may assume that no float is NaN, so special values are
// told by their bits.

export const FLOATS = /* glsl */ `
#define INFINITE uintBitsToFloat(0x7f800000u | opaqueZero)
#define NOT_A_NUMBER uintBitsToFloat(0x7fc00000u | opaqueZero)

// A driver may regroup sums and products, and GLSL ES 3.00 has no "precise". It cannot regroup
// through this.
float settled(float x) { return uintBitsToFloat(floatBitsToUint(x) | opaqueZero); }
// Nor can it tell that this equals settled(x), and make 0 of their difference where x is NaN.
float settledApart(float x) { return uintBitsToFloat(floatBitsToUint(x) ^ opaqueZero); }

uint magnitudeBits(float x) { return floatBitsToUint(x) & 0x7fffffffu; }
uint signBit(float x) { return floatBitsToUint(x) & 0x80000000u; }
bool isNan(float x) { return magnitudeBits(x) > 0x7f800000u; }
bool isInfinite(float x) { return magnitudeBits(x) == 0x7f800000u; }
bool isFinite(float x) { return magnitudeBits(x) < 0x7f800000u; }
bool isZero(float x) { return magnitudeBits(x) == 0u; }
float withSignOf(float x, float model) {
  return uintBitsToFloat(magnitudeBits(x) | signBit(model));
}

// The magnitude of a finite x is significandOf(x) * 2^(exponentOf(x) - 23).
int exponentOf(float x) { return max(int(magnitudeBits(x) >> 23), 1) - 127; }
uint significandOf(float x) { return magnitudeBits(x) - (uint(exponentOf(x) + 126) << 23); }

// x * 2^exponent, in two steps, since the factor alone may be out of range.
float scaled(float x, int exponent) {
  int bounded = clamp(exponent, -252, 254);
  int first = bounded >> 1;
  float partly = settled(x * intBitsToFloat((first + 127) << 23));
  return partly * intBitsToFloat((bounded - first + 127) << 23);
}

// Integers in the order of the floats. Unlike floats, they keep subnormal numbers apart on every
// GPU.
int orderOf(float x) { return int(magnitudeBits(x)) * (1 - 2 * int(signBit(x) != 0u)); }
bool isEitherNan(float a, float b) { return max(magnitudeBits(a), magnitudeBits(b)) > 0x7f800000u; }
bool less(float a, float b) { return all(bvec2(orderOf(a) < orderOf(b), !isEitherNan(a, b))); }
bool same(float a, float b) { return all(bvec2(orderOf(a) == orderOf(b), !isNan(a))); }
bool isNegative(float x) { return floatBitsToUint(x) - 0x80000001u < 0x7f800000u; }

// The smaller and the larger. As ints, the bits of floats have their order, unless both are
// negative.
vec2 sorted(float a, float b) {
  ivec2 bits = floatBitsToInt(vec2(a, b));
  vec2 pair = intBitsToFloat(ivec2(min(bits.x, bits.y), max(bits.x, bits.y)));
  vec2 inOrder = mix(pair, pair.yx, bvec2((bits.x & bits.y) < 0));
  return mix(inOrder, vec2(NOT_A_NUMBER), bvec2(isEitherNan(a, b)));
}

float smaller(float a, float b) { return sorted(a, b).x; }
float larger(float a, float b) { return sorted(a, b).y; }

float add(float a, float b) { return a + b; }
float subtract(float a, float b) { return a - b; }
float multiply(float a, float b) { return a * b; }
float negate(float x) { return uintBitsToFloat(floatBitsToUint(x) ^ 0x80000000u); }
float magnitude(float x) { return uintBitsToFloat(magnitudeBits(x)); }
float signOf(float x) { return isZero(x) || isNan(x) ? x : withSignOf(1.0, x); }
bool mayHaveFraction(float x) { return exponentOf(x) < 23; }
float nearestWhole(float x) { return mayHaveFraction(x) ? roundEven(x) : x; }
// A subnormal number that a GPU flushed would be off by a whole 1.
float wholeBelow(float x) {
  if (isNegative(x) && exponentOf(x) < 0) return -1.0;
  return mayHaveFraction(x) ? floor(x) : x;
}
float wholeAbove(float x) { return negate(wholeBelow(negate(x))); }
float squareRoot(float x) { return isNegative(x) ? NOT_A_NUMBER : isFinite(x) ? sqrt(x) : x; }

// Correctly rounded. A GPU's own quotient may be a few steps off, so that 6 / 3 truncates to 1.
float divide(float a, float b) {
  uint signs = signBit(a) ^ signBit(b);
  if (isZero(b)) {
    if (isZero(a) || isNan(a)) return NOT_A_NUMBER;
    return uintBitsToFloat(floatBitsToUint(INFINITE) | signs);
  }
  uint dividend = significandOf(a);
  uint divisor = significandOf(b);
  int doublings = int(dividend < divisor);
  int exponent = exponentOf(a) - exponentOf(b) - doublings;
  bool isSubnormal = min(dividend, divisor) < 0x800000u;
  if (!isFinite(a) || !isFinite(b) || isSubnormal || abs(exponent) > 126) return a / b;
  dividend <<= doublings;
  uint quotient = uint(float(dividend) / float(divisor) * 8388608.0);
  quotient += uint(int(round(float(int((dividend << 23) - quotient * divisor)) / float(divisor))));
  int twiceRest = 2 * int((dividend << 23) - quotient * divisor);
  quotient += uint(twiceRest > int(divisor)) - uint(-twiceRest > int(divisor));
  return uintBitsToFloat(signs | ((uint(exponent + 126) << 23) + quotient));
}

// Exact, by long division.
float truncatedRemainder(float a, float b) {
  if (!isFinite(a) || isNan(b) || isZero(b)) return NOT_A_NUMBER;
  if (magnitudeBits(a) < magnitudeBits(b)) return a;
  uint divisor = significandOf(b);
  uint rest = significandOf(a) % divisor;
  for (int bits = exponentOf(a) - exponentOf(b); bits > 0; bits -= 8) {
    rest = (rest << min(bits, 8)) % divisor;
  }
  return withSignOf(scaled(float(rest), exponentOf(b) - 23), a);
}

float flooredRemainder(float a, float b) {
  float rest = truncatedRemainder(a, b);
  return !isZero(rest) && isNegative(a) != isNegative(b) ? rest + b : rest;
}
`;

export const CONVERSIONS = /* glsl */ `
// Drops 1 to 31 low bits, and rounds to even.
uint roundOff(uint bits, int count) {
  uint kept = bits >> count;
  return kept + uint((bits << (32 - count)) > 0x80000000u - (kept & 1u));
}

// GLSL does not say how its own conversion rounds.
float toFloat(uvec2 a) {
  if (a.y == 0u && a.x <= 0x1000000u) return float(a.x);
  int exponent = 63;
  for (int by = 32; by > 0; by >>= 1) {
    if ((a.y >> (32 - by)) != 0u) continue;
    a = shiftLeft(a, by);
    exponent -= by;
  }
  return uintBitsToFloat((uint(exponent + 126) << 23) + roundOff(a.y | uint(a.x != 0u), 8));
}

float toFloat(ivec2 a) { return (isNegative(a) ? -1.0 : 1.0) * toFloat(uvec2(magnitude(a))); }
float toFloat(int a) { return toFloat(widen(a)); }
float toFloat(uint a) { return toFloat(widen(a)); }
float toFloat(float x) { return x; }

// These truncate and saturate, and make 0 of NaN.
uvec2 toUint64(float x) {
  if (isNan(x) || signBit(x) != 0u) return uvec2(0);
  int exponent = exponentOf(x);
  uvec2 digits = uvec2(significandOf(x), 0);
  if (exponent >= 64) return ~uvec2(0);
  return shiftLeft(digits, exponent - 23) | shiftRight(digits, 23 - exponent);
}

ivec2 toInt64(float x) {
  uvec2 whole = toUint64(magnitude(x));
  if (signBit(x) != 0u) return ivec2(negate(smaller(whole, uvec2(0, 0x80000000u))));
  return ivec2(smaller(whole, uvec2(0xffffffffu, 0x7fffffffu)));
}

uint toUint32(float x) { return smaller(toUint64(x), uvec2(0xffffffffu, 0)).x; }
int toInt32(float x) {
  return larger(smaller(toInt64(x), widen(0x7fffffff)), widen(~0x7fffffff)).x;
}

float fromFloat16(uint bits) {
  uint rest = bits & 0x7fffu;
  uint normal = (rest << 13) + (rest < 0x7c00u ? 0x38000000u : 0x70000000u);
  uint subnormal = floatBitsToUint(float(rest) * 5.9604644775390625e-8);
  return uintBitsToFloat(((bits & 0x8000u) << 16) | (rest < 0x400u ? subnormal : normal));
}

// packHalf2x16 may truncate, and may flush subnormal numbers.
uint toFloat16(float x) {
  if (isNan(x)) return 0x7e00u;
  int exponent = exponentOf(x);
  uint digits = roundOff(significandOf(x), clamp(-1 - exponent, 13, 31));
  return (signBit(x) >> 16) | min((uint(max(exponent + 14, 0)) << 10) + digits, 0x7c00u);
}

float fromBfloat16(uint bits) { return uintBitsToFloat(bits << 16); }
uint toBfloat16(float x) { return isNan(x) ? 0x7fc0u : roundOff(floatBitsToUint(x), 16); }
`;
