// Integer arithmetic that wraps, as overloads for int, uint, ivec2 (int64) and uvec2 (uint64), with
// the low word first. It is done unsigned, since GLSL leaves `/` and `%` of negative numbers
// undefined, and Metal signed overflow too.

const UNSIGNED = /* glsl */ `
uint add(uint a, uint b) { return a + b; }
uint negate(uint a) { return 0u - a; }
uint multiply(uint a, uint b) { return a * b; }
bool less(uint a, uint b) { return a < b; }
bool isNegative(uint a) { return false; }
uint divide(uint a, uint b) { return b == 0u ? 0u : a / max(b, 1u); }

uvec2 add(uvec2 a, uvec2 b) {
  uint low = a.x + b.x;
  return uvec2(low, a.y + b.y + uint(low < a.x));
}

uvec2 negate(uvec2 a) { return add(~a, uvec2(1, 0)); }

uvec2 multiply(uvec2 a, uvec2 b) {
  uvec4 parts = uvec2(a.x & 0xffffu, a.x >> 16).xxyy * uvec2(b.x & 0xffffu, b.x >> 16).xyxy;
  uint carry = ((parts.x >> 16) + (parts.y & 0xffffu) + (parts.z & 0xffffu)) >> 16;
  uint overflow = parts.w + (parts.y >> 16) + (parts.z >> 16) + carry;
  return uvec2(a.x * b.x, overflow + a.x * b.y + a.y * b.x);
}

bool less(uvec2 a, uvec2 b) { return a.y < b.y || (a.y == b.y && a.x < b.x); }
bool isNegative(uvec2 a) { return false; }

// A shift by a word's width or more is undefined in GLSL. Here it gives 0, and so does a negative
// one.
uint shiftLeft(uint a, int by) { return uint(by) < 32u ? a << (by & 31) : 0u; }
uint shiftRight(uint a, int by) { return uint(by) < 32u ? a >> (by & 31) : 0u; }

uvec2 shiftLeft(uvec2 a, int by) {
  uint high = shiftLeft(a.y, by) | shiftRight(a.x, 32 - by) | shiftLeft(a.x, by - 32);
  return uvec2(shiftLeft(a.x, by), high);
}

uvec2 shiftRight(uvec2 a, int by) {
  uint low = shiftRight(a.x, by) | shiftLeft(a.y, 32 - by) | shiftRight(a.y, by - 32);
  return uvec2(low, shiftRight(a.y, by));
}

uvec2 divide(uvec2 a, uvec2 b) {
  if (b == uvec2(0)) return b;
  if ((a.y | b.y) == 0u) return uvec2(divide(a.x, b.x), 0);
  uvec2 quotient = uvec2(0);
  for (int bit = 63; bit >= 0; bit--) {
    if (less(shiftRight(a, bit), b)) continue;
    a = add(a, negate(shiftLeft(b, bit)));
    quotient |= shiftLeft(uvec2(1, 0), bit);
  }
  return quotient;
}

ivec2 widen(int a) { return ivec2(a, a < 0 ? -1 : 0); }
ivec2 widen(ivec2 a) { return a; }
uvec2 widen(uint a) { return uvec2(a, 0); }
uvec2 widen(uvec2 a) { return a; }

bool less(int a, int b) { return a < b; }
bool less(ivec2 a, ivec2 b) { return a.y < b.y || (a.y == b.y && uint(a.x) < uint(b.x)); }
bool isNegative(int a) { return a < 0; }
bool isNegative(ivec2 a) { return a.y < 0; }
`;

const signed = (T: string, U: string) => /* glsl */ `
${T} add(${T} a, ${T} b) { return ${T}(add(${U}(a), ${U}(b))); }
${T} negate(${T} a) { return ${T}(negate(${U}(a))); }
${T} multiply(${T} a, ${T} b) { return ${T}(multiply(${U}(a), ${U}(b))); }

${T} divide(${T} a, ${T} b) {
  ${U} dividend = ${U}(isNegative(a) ? negate(a) : a);
  ${U} divisor = ${U}(isNegative(b) ? negate(b) : b);
  ${T} quotient = ${T}(divide(dividend, divisor));
  return isNegative(a) == isNegative(b) ? quotient : negate(quotient);
}
`;

const derived = (T: string, one: string) => /* glsl */ `
${T} subtract(${T} a, ${T} b) { return add(a, negate(b)); }
${T} magnitude(${T} a) { return isNegative(a) ? negate(a) : a; }
${T} signOf(${T} a) { return a == ${T}(0) ? a : isNegative(a) ? negate(${one}) : ${one}; }
${T} larger(${T} a, ${T} b) { return less(a, b) ? b : a; }
${T} smaller(${T} a, ${T} b) { return less(b, a) ? b : a; }
bool same(${T} a, ${T} b) { return a == b; }
bool isNan(${T} a) { return false; }
${T} truncatedRemainder(${T} a, ${T} b) {
  return b == ${T}(0) ? b : subtract(a, multiply(divide(a, b), b));
}

${T} flooredRemainder(${T} a, ${T} b) {
  ${T} rest = truncatedRemainder(a, b);
  return rest != ${T}(0) && isNegative(a) != isNegative(b) ? add(rest, b) : rest;
}

// A negative exponent truncates, as a division would.
${T} wholePower(${T} base, uvec2 exponent, bool isInverse) {
  if (isInverse && magnitude(base) != ${one}) return ${T}(0);
  ${T} result = ${one};
  for (; exponent != uvec2(0); exponent = shiftRight(exponent, 1)) {
    if ((exponent.x & 1u) == 1u) result = multiply(result, base);
    base = multiply(base, base);
  }
  return result;
}
`;

export const INTEGERS = [
  UNSIGNED,
  signed("int", "uint"),
  signed("ivec2", "uvec2"),
  derived("int", "1"),
  derived("uint", "1u"),
  derived("ivec2", "ivec2(1, 0)"),
  derived("uvec2", "uvec2(1, 0)"),
].join("");
