// Integer arithmetic that wraps, for 32 and 64 bits. A division by zero gives 0, as on every
// backend.

const narrow = (T: string) => /* wgsl */ `
fn add_${T}(a: ${T}, b: ${T}) -> ${T} { return a + b; }
fn negate_${T}(a: ${T}) -> ${T} { return 0 - a; }
fn multiply_${T}(a: ${T}, b: ${T}) -> ${T} { return a * b; }
fn less_${T}(a: ${T}, b: ${T}) -> bool { return a < b; }
fn same_${T}(a: ${T}, b: ${T}) -> bool { return a == b; }
fn isNegative_${T}(a: ${T}) -> bool { return a < 0; }
fn widen_${T}(a: ${T}) -> vec2u { return vec2u(bitcast<u32>(a), select(0u, 0xffffffffu, a < 0)); }
fn toFloat_${T}(a: ${T}) -> f32 { return toFloat_i64(widen_${T}(a)); }
`;

const wide = (K: string) => /* wgsl */ `
fn add_${K}(a: vec2u, b: vec2u) -> vec2u {
  let low = a.x + b.x;
  return vec2u(low, a.y + b.y + u32(low < a.x));
}
fn negate_${K}(a: vec2u) -> vec2u { return add_${K}(~a, vec2u(1, 0)); }
fn multiply_${K}(a: vec2u, b: vec2u) -> vec2u {
  let parts = vec2u(a.x & 0xffffu, a.x >> 16u).xxyy * vec2u(b.x & 0xffffu, b.x >> 16u).xyxy;
  let carry = ((parts.x >> 16u) + (parts.y & 0xffffu) + (parts.z & 0xffffu)) >> 16u;
  let overflow = parts.w + (parts.y >> 16u) + (parts.z >> 16u) + carry;
  return vec2u(a.x * b.x, overflow + a.x * b.y + a.y * b.x);
}
fn same_${K}(a: vec2u, b: vec2u) -> bool { return all(a == b); }
fn widen_${K}(a: vec2u) -> vec2u { return a; }
`;

/**
 * WGSL shifts by the remainder of 32. Here a shift by the width or more gives 0, and so does a
 * negative one.
 */
const UNSIGNED = /* wgsl */ `
fn shiftLeft_u32(a: u32, by: i32) -> u32 { return select(0u, a << u32(by), u32(by) < 32u); }
fn shiftRight_u32(a: u32, by: i32) -> u32 { return select(0u, a >> u32(by), u32(by) < 32u); }
fn shiftLeft_u64(a: vec2u, by: i32) -> vec2u {
  let carried = shiftRight_u32(a.x, 32 - by) | shiftLeft_u32(a.x, by - 32);
  return vec2u(shiftLeft_u32(a.x, by), shiftLeft_u32(a.y, by) | carried);
}
fn shiftRight_u64(a: vec2u, by: i32) -> vec2u {
  let carried = shiftLeft_u32(a.y, 32 - by) | shiftRight_u32(a.y, by - 32);
  return vec2u(shiftRight_u32(a.x, by) | carried, shiftRight_u32(a.y, by));
}
fn less_u64(a: vec2u, b: vec2u) -> bool { return a.y < b.y || (a.y == b.y && a.x < b.x); }
fn isNegative_u64(a: vec2u) -> bool { return false; }
fn divide_u32(a: u32, b: u32) -> u32 { return select(a / b, 0u, b == 0u); }
fn divide_u64(a: vec2u, b: vec2u) -> vec2u {
  if (all(b == vec2u())) { return b; }
  if ((a.y | b.y) == 0u) { return vec2u(a.x / b.x, 0); }
  var rest = a;
  var quotient = vec2u();
  for (var bit = 63; bit >= 0; bit--) {
    if (less_u64(shiftRight_u64(rest, bit), b)) { continue; }
    rest = subtract_u64(rest, shiftLeft_u64(b, bit));
    quotient |= shiftLeft_u64(vec2u(1, 0), bit);
  }
  return quotient;
}
`;

const SIGNED = /* wgsl */ `
fn less_i64(a: vec2u, b: vec2u) -> bool {
  return less_u64(a ^ vec2u(0, 0x80000000u), b ^ vec2u(0, 0x80000000u));
}
fn isNegative_i64(a: vec2u) -> bool { return a.y >= 0x80000000u; }
fn divide_i32(a: i32, b: i32) -> i32 { return select(a / b, 0, b == 0); }
fn divide_i64(a: vec2u, b: vec2u) -> vec2u {
  let quotient = divide_u64(magnitude_i64(a), magnitude_i64(b));
  return select(negate_i64(quotient), quotient, isNegative_i64(a) == isNegative_i64(b));
}
`;

/** In `wholePower`, a negative exponent truncates, as a division would. */
const derived = (K: string, T: string, one: string) => /* wgsl */ `
fn subtract_${K}(a: ${T}, b: ${T}) -> ${T} { return add_${K}(a, negate_${K}(b)); }
fn magnitude_${K}(a: ${T}) -> ${T} { return select(a, negate_${K}(a), isNegative_${K}(a)); }
fn signOf_${K}(a: ${T}) -> ${T} {
  return select(select(${one}, negate_${K}(${one}), isNegative_${K}(a)), a, same_${K}(a, ${T}()));
}
fn larger_${K}(a: ${T}, b: ${T}) -> ${T} { return select(a, b, less_${K}(a, b)); }
fn smaller_${K}(a: ${T}, b: ${T}) -> ${T} { return select(a, b, less_${K}(b, a)); }
fn isNan_${K}(a: ${T}) -> bool { return false; }
fn truncatedRemainder_${K}(a: ${T}, b: ${T}) -> ${T} {
  return select(subtract_${K}(a, multiply_${K}(divide_${K}(a, b), b)), b, same_${K}(b, ${T}()));
}
fn flooredRemainder_${K}(a: ${T}, b: ${T}) -> ${T} {
  let rest = truncatedRemainder_${K}(a, b);
  let signsDiffer = isNegative_${K}(a) != isNegative_${K}(b);
  return select(rest, add_${K}(rest, b), !same_${K}(rest, ${T}()) && signsDiffer);
}
fn wholePower_${K}(base: ${T}, exponent: vec2u, isInverse: bool) -> ${T} {
  if (isInverse && !same_${K}(magnitude_${K}(base), ${one})) { return ${T}(); }
  var result = ${one};
  var factor = base;
  for (var rest = exponent; any(rest != vec2u()); rest = shiftRight_u64(rest, 1)) {
    if ((rest.x & 1u) == 1u) { result = multiply_${K}(result, factor); }
    factor = multiply_${K}(factor, factor);
  }
  return result;
}
`;

export function integerLibrary(): string {
  return [
    UNSIGNED,
    SIGNED,
    ...["i32", "u32"].map((kind) => narrow(kind) + derived(kind, kind, `${kind}(1)`)),
    ...["i64", "u64"].map((kind) => wide(kind) + derived(kind, "vec2u", "vec2u(1, 0)")),
  ].join("");
}
