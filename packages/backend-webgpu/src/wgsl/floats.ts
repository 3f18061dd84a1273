// Float arithmetic and conversions. WGSL lets a compiler assume that no float is NaN or infinite,
// so those are told by their bits.

export const FLOATS = /* wgsl */ `
// The uniform is 0. A compiler can neither fold nor regroup through it.
fn opaque(bits: u32) -> f32 { return bitcast<f32>(bits | u.opaqueZero); }
fn settled(x: f32) -> f32 { return opaque(bitcast<u32>(x)); }
// It cannot tell that this is the same as settled(x) either.
fn settledApart(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ u.opaqueZero); }
fn infinity() -> f32 { return opaque(0x7f800000u); }
fn notANumber() -> f32 { return opaque(0x7fc00000u); }

fn magnitudeBits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }
fn signBit(x: f32) -> u32 { return bitcast<u32>(x) & 0x80000000u; }
fn isNan_f32(x: f32) -> bool { return magnitudeBits(x) > 0x7f800000u; }
fn isEitherNan(a: f32, b: f32) -> bool {
  return max(magnitudeBits(a), magnitudeBits(b)) > 0x7f800000u;
}
fn isInfinite(x: f32) -> bool { return magnitudeBits(x) == 0x7f800000u; }
fn isBounded(x: f32) -> bool { return magnitudeBits(x) < 0x7f800000u; }
fn isZero(x: f32) -> bool { return magnitudeBits(x) == 0u; }
fn isNegative_f32(x: f32) -> bool { return bitcast<u32>(x) - 0x80000001u < 0x7f800000u; }
fn withSignOf(x: f32, model: f32) -> f32 { return bitcast<f32>(magnitudeBits(x) | signBit(model)); }
fn unlessNan(x: f32, result: f32) -> f32 { return select(result, x, isNan_f32(x)); }

// The magnitude of a finite x is significandOf(x) * 2^(exponentOf(x) - 23).
fn exponentOf(x: f32) -> i32 { return max(i32(magnitudeBits(x) >> 23u), 1) - 127; }
fn significandOf(x: f32) -> u32 { return magnitudeBits(x) - (u32(exponentOf(x) + 126) << 23u); }

// In two steps, since 2^exponent alone may be out of range.
fn scaled(x: f32, exponent: i32) -> f32 {
  let bounded = clamp(exponent, -252, 254);
  let first = bounded >> 1u;
  let partly = settled(x * bitcast<f32>((first + 127) << 23u));
  return partly * bitcast<f32>((bounded - first + 127) << 23u);
}

// Integers in the order of the floats. They keep subnormal numbers apart, which a GPU may flush.
fn orderOf(x: f32) -> i32 { return i32(magnitudeBits(x)) * select(1, -1, signBit(x) != 0u); }
fn less_f32(a: f32, b: f32) -> bool { return orderOf(a) < orderOf(b) && !isEitherNan(a, b); }
fn same_f32(a: f32, b: f32) -> bool { return orderOf(a) == orderOf(b) && !isNan_f32(a); }

// The smaller and the larger. As integers, the bits of floats have their order, unless both are
// negative.
fn sorted(a: f32, b: f32) -> vec2f {
  let bits = bitcast<vec2i>(vec2f(a, b));
  let pair = vec2i(min(bits.x, bits.y), max(bits.x, bits.y));
  let inOrder = select(pair, pair.yx, (bits.x & bits.y) < 0);
  return bitcast<vec2f>(select(inOrder, vec2i(0x7fc00000), isEitherNan(a, b)));
}
fn smaller_f32(a: f32, b: f32) -> f32 { return sorted(a, b).x; }
fn larger_f32(a: f32, b: f32) -> f32 { return sorted(a, b).y; }

fn add_f32(a: f32, b: f32) -> f32 { return a + b; }
fn subtract_f32(a: f32, b: f32) -> f32 { return a - b; }
fn multiply_f32(a: f32, b: f32) -> f32 { return a * b; }
fn negate_f32(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ 0x80000000u); }
fn magnitude_f32(x: f32) -> f32 { return bitcast<f32>(magnitudeBits(x)); }
fn signOf_f32(x: f32) -> f32 { return select(withSignOf(1.0, x), x, isZero(x) || isNan_f32(x)); }
fn mayHaveFraction(x: f32) -> bool { return exponentOf(x) < 23; }
fn nearestWhole(x: f32) -> f32 { return select(x, round(x), mayHaveFraction(x)); }
// A subnormal number that a GPU flushed would be off by a whole 1.
fn wholeBelow(x: f32) -> f32 {
  let floored = select(x, floor(x), mayHaveFraction(x));
  return select(floored, -1.0, isNegative_f32(x) && exponentOf(x) < 0);
}
fn wholeAbove(x: f32) -> f32 { return negate_f32(wholeBelow(negate_f32(x))); }
fn squareRoot(x: f32) -> f32 {
  return select(select(x, sqrt(x), isBounded(x) && !isZero(x)), notANumber(), isNegative_f32(x));
}

// Correctly rounded. A GPU's own quotient may be a few steps off, so that 6 / 3 truncates to 1.
fn divide_f32(a: f32, b: f32) -> f32 {
  let signs = signBit(a) ^ signBit(b);
  if (isZero(b)) {
    return select(opaque(0x7f800000u | signs), notANumber(), isZero(a) || isNan_f32(a));
  }
  let divisor = significandOf(b);
  let doublings = u32(significandOf(a) < divisor);
  let exponent = exponentOf(a) - exponentOf(b) - i32(doublings);
  let areNormal = isBounded(a) && isBounded(b) && min(significandOf(a), divisor) >= 0x800000u;
  if (!areNormal || abs(exponent) > 126) { return a / b; }
  let dividend = significandOf(a) << doublings;
  var quotient = u32(f32(dividend) / f32(divisor) * 8388608.0);
  quotient += u32(i32(round(f32(i32((dividend << 23u) - quotient * divisor)) / f32(divisor))));
  let twiceRest = 2 * i32((dividend << 23u) - quotient * divisor);
  quotient += u32(twiceRest > i32(divisor)) - u32(-twiceRest > i32(divisor));
  return bitcast<f32>(signs | ((u32(exponent + 126) << 23u) + quotient));
}

// Exact, by long division.
fn truncatedRemainder_f32(a: f32, b: f32) -> f32 {
  if (!isBounded(a) || isNan_f32(b) || isZero(b)) { return notANumber(); }
  if (magnitudeBits(a) < magnitudeBits(b)) { return a; }
  let divisor = significandOf(b);
  var rest = significandOf(a) % divisor;
  for (var bits = exponentOf(a) - exponentOf(b); bits > 0; bits -= 8) {
    rest = (rest << u32(min(bits, 8))) % divisor;
  }
  return withSignOf(scaled(f32(rest), exponentOf(b) - 23), a);
}
fn flooredRemainder_f32(a: f32, b: f32) -> f32 {
  let rest = truncatedRemainder_f32(a, b);
  return select(rest, rest + b, !isZero(rest) && isNegative_f32(a) != isNegative_f32(b));
}

// The level that a quotient takes among the integers within the limits. NaN takes the least.
fn quantised(quotient: f32, zero: f32, limits: vec2f) -> f32 {
  let level = nearestWhole(quotient) + zero;
  return select(limits.x, min(level, limits.y), less_f32(limits.x, level));
}

// DynamicQuantizeLinear's scale and zero point, for a range that includes 0.
fn dynamicScale(least: f32, greatest: f32) -> vec2f {
  let scale = select(divide_f32(greatest - least, 255.0), 1.0, same_f32(least, greatest));
  return vec2f(scale, quantised(divide_f32(-least, scale), 0.0, vec2f(0, 255)));
}
`;

export const CONVERSIONS = /* wgsl */ `
// Drops 1 to 31 low bits, and rounds to even.
fn roundOff(bits: u32, count: u32) -> u32 {
  let kept = bits >> count;
  return kept + u32((bits << (32u - count)) > 0x80000000u - (kept & 1u));
}

// WGSL lets its own conversion round either way.
fn toFloat_u64(a: vec2u) -> f32 {
  if (a.y == 0u && a.x <= 0x1000000u) { return f32(a.x); }
  let spare = select(countLeadingZeros(a.y), 32u + countLeadingZeros(a.x), a.y == 0u);
  let top = shiftLeft_u64(a, i32(spare));
  return bitcast<f32>(((189u - spare) << 23u) + roundOff(top.y | u32(top.x != 0u), 8u));
}
fn toFloat_i64(a: vec2u) -> f32 {
  return withSignOf(toFloat_u64(magnitude_i64(a)), bitcast<f32>(a.y & 0x80000000u));
}
fn toFloat_f32(x: f32) -> f32 { return x; }

// These truncate and saturate, and make 0 of NaN.
fn toUint64(x: f32) -> vec2u {
  if (isNan_f32(x) || signBit(x) != 0u) { return vec2u(); }
  let exponent = exponentOf(x);
  let digits = vec2u(significandOf(x), 0);
  let shifted = shiftLeft_u64(digits, exponent - 23) | shiftRight_u64(digits, 23 - exponent);
  return select(shifted, ~vec2u(), exponent >= 64);
}
fn toInt64(x: f32) -> vec2u {
  let whole = toUint64(magnitude_f32(x));
  if (signBit(x) != 0u) { return negate_u64(smaller_u64(whole, vec2u(0, 0x80000000u))); }
  return smaller_u64(whole, vec2u(0xffffffffu, 0x7fffffffu));
}
fn toUint32(x: f32) -> u32 { return smaller_u64(toUint64(x), vec2u(0xffffffffu, 0)).x; }
fn toInt32(x: f32) -> i32 {
  let capped = smaller_i64(toInt64(x), vec2u(0x7fffffffu, 0));
  return i32(larger_i64(capped, vec2u(0x80000000u, 0xffffffffu)).x);
}

fn fromFloat16(bits: u32) -> f32 {
  let rest = bits & 0x7fffu;
  let normal = (rest << 13u) + select(0x70000000u, 0x38000000u, rest < 0x7c00u);
  let subnormal = bitcast<u32>(f32(rest) * 5.9604644775390625e-8);
  return bitcast<f32>(((bits & 0x8000u) << 16u) | select(normal, subnormal, rest < 0x400u));
}

// pack2x16float may truncate, and is undefined beyond the range.
fn toFloat16(x: f32) -> u32 {
  if (isNan_f32(x)) { return 0x7e00u; }
  let exponent = exponentOf(x);
  let digits = roundOff(significandOf(x), u32(clamp(-1 - exponent, 13, 31)));
  return (signBit(x) >> 16u) | min((u32(max(exponent + 14, 0)) << 10u) + digits, 0x7c00u);
}
fn fromBfloat16(bits: u32) -> f32 { return bitcast<f32>(bits << 16u); }
fn toBfloat16(x: f32) -> u32 {
  return select(roundOff(bitcast<u32>(x), 16u), 0x7fc0u, isNan_f32(x));
}
`;
