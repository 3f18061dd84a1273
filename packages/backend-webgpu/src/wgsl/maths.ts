// WGSL's own functions are undefined for many arguments, and may be coarse: its sine need be right
// to only 11 bits. These are right to a few float32 steps on any GPU.

import { series } from "@sardonyx/core/internal";

export const exponentials = () => /* wgsl */ `
const LN_2 = 0.6931471806;
const LOG2_E = 1.442695041;

fn smallExpm1(x: f32) -> f32 { return x + x * x * ${series("exp", "x")}; }
fn exponential(x: f32) -> f32 {
  let bounded = clamp(x, -110.0, 89.0);
  let doublings = floor(bounded * LOG2_E + 0.5);
  // The first part of ln 2 has so few bits that its product is exact.
  let rest = settled(bounded - doublings * 0.693359375) + doublings * 2.12194440e-4;
  let raised = scaled(1.0 + smallExpm1(rest), i32(doublings));
  return unlessNan(x, select(raised, infinity(), x > 88.72284));
}
fn exponentialLessOne(x: f32) -> f32 {
  return select(exponential(x) - 1.0, smallExpm1(x), isWithin(x, 0.35));
}
fn isWithin(x: f32, bound: f32) -> bool { return magnitudeBits(x) < bitcast<u32>(bound); }

// log(1 + x), for x from -0.3 to 0.42.
fn smallLog1p(x: f32) -> f32 {
  let s = x / (2.0 + x);
  let square = s * s;
  return s * ${series("twiceAtanh", "square")};
}

// A finite x above 0 is 2^result.x * e^result.y, with the second within 0.35 of zero.
fn logarithmParts(x: f32) -> vec2f {
  let bits = bitcast<u32>(f32(significandOf(x)));
  let exponent = (bits - 0x3f3504f3u) >> 23u;
  let nearOne = bitcast<f32>(bits - (exponent << 23u));
  return vec2f(f32(i32(exponent) + exponentOf(x) - 23), smallLog1p(nearOne - 1.0));
}
fn logarithm(x: f32) -> f32 {
  if (isZero(x)) { return opaque(0xff800000u); }
  if (isNegative_f32(x)) { return notANumber(); }
  let parts = logarithmParts(x);
  return select(x, parts.x * LN_2 + parts.y, isBounded(x));
}
fn logarithmOfOnePlus(x: f32) -> f32 {
  return select(logarithm(1.0 + x), smallLog1p(x), isWithin(x, 0.29));
}

fn positivePower(x: f32, y: f32) -> f32 {
  let limit = select(0.0, infinity(), (x > 1.0) == (y > 0.0));
  if (isZero(x) || isInfinite(x) || isInfinite(y)) { return limit; }
  // Repeated squaring is exact for the usual small powers.
  if (y == floor(y) && abs(y) <= 16.0) {
    var result = 1.0;
    var factor = x;
    if (y < 0.0) { factor = divide_f32(1.0, x); }
    for (var rest = u32(abs(y)); rest > 0u; rest >>= 1u) {
      if ((rest & 1u) == 1u) { result *= factor; }
      factor *= factor;
    }
    return result;
  }
  let parts = logarithmParts(x);
  let doublings = floor(y * (parts.x + parts.y * LOG2_E) + 0.5);
  if (abs(doublings) > 200.0) { return limit; }
  // The high half of y has an exact product with the exponent of x.
  let high = bitcast<f32>(bitcast<u32>(y) & 0xfffff000u);
  let fraction = settled(high * parts.x - doublings) + settled(y - high) * parts.x;
  let rest = fraction * LN_2 + y * parts.y;
  return scaled(exponential(rest), i32(doublings));
}

// IEEE 754's pow.
fn power(x: f32, y: f32) -> f32 {
  if (isZero(y) || same_f32(x, 1.0)) { return 1.0; }
  let isWhole = !mayHaveFraction(y) || y == floor(y);
  if (isEitherNan(x, y) || (!isWhole && isNegative_f32(x) && isBounded(x))) { return notANumber(); }
  let result = select(positivePower(magnitude_f32(x), y), 1.0, x == -1.0);
  return select(result, withSignOf(result, x), isWhole && exponentOf(y) < 24 && (i32(y) & 1) == 1);
}

fn sigmoid(x: f32) -> f32 {
  let small = exponential(-abs(x));
  return unlessNan(x, select(1.0, small, x < 0.0) / (1.0 + small));
}
fn softplus(x: f32) -> f32 {
  return unlessNan(x, max(x, 0.0) + logarithmOfOnePlus(exponential(-abs(x))));
}
fn hyperbolicTangent(x: f32) -> f32 {
  let t = exponentialLessOne(-2.0 * abs(x));
  return unlessNan(x, withSignOf(select(t / (t + 2.0), 1.0, abs(x) > 10.0), x));
}
fn hyperbolicCosine(x: f32) -> f32 {
  let root = exponential(0.5 * magnitude_f32(x));
  return settled(0.5 * root) * root + 0.5 * exponential(-abs(x));
}
fn hyperbolicSine(x: f32) -> f32 {
  let t = exponentialLessOne(magnitude_f32(x));
  return withSignOf(select(hyperbolicCosine(x), 0.5 * (t + t / (t + 1.0)), isWithin(x, 10.0)), x);
}
fn areaSine(x: f32) -> f32 {
  let a = magnitude_f32(x);
  if (!isWithin(a, 1e9)) { return withSignOf(logarithm(a) + LN_2, x); }
  return withSignOf(logarithmOfOnePlus(a + a * a / (1.0 + sqrt(1.0 + a * a))), x);
}
fn areaCosine(x: f32) -> f32 {
  if (less_f32(x, 1.0)) { return notANumber(); }
  if (!isWithin(x, 1e9)) { return logarithm(x) + LN_2; }
  let excess = settled(x - 1.0);
  return logarithmOfOnePlus(excess + squareRoot(excess * (x + 1.0)));
}
fn areaTangent(x: f32) -> f32 {
  let a = magnitude_f32(x);
  if (less_f32(1.0, a)) { return notANumber(); }
  return withSignOf(0.5 * logarithmOfOnePlus(divide_f32(2.0 * a, 1.0 - a)), x);
}

// 1 - erf(x), which keeps its precision where it is tiny.
fn complementaryError(x: f32) -> f32 {
  let z = min(abs(x), 12.0);
  let t = 1.0 / (1.0 + 0.5 * z);
  let tail = t * exponential(${series("erfc", "t")} - z * z);
  return unlessNan(x, select(tail, 2.0 - tail, x < 0.0));
}
fn errorFunction(x: f32) -> f32 {
  if (!isWithin(x, 0.5)) { return withSignOf(1.0 - complementaryError(magnitude_f32(x)), x); }
  let square = x * x;
  return 1.128379167 * x * ${series("erf", "square")};
}
`;

export const trigonometry = () => /* wgsl */ `
const HALF_PI = 1.570796327;

// 32 binary digits of 2 / pi. They are counted from 32 places before the point.
fn twoOverPiFrom(bit: i32) -> u32 {
  var digits =
    array(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u);
  return shiftLeft_u64(vec2u(digits[bit / 32 + 1], digits[bit / 32]), bit % 32).y;
}

// Whole quarter turns are taken off in integers, which is exact at any size, and which no compiler
// reorders.
fn sineAndCosine(x: f32) -> vec2f {
  if (!isBounded(x)) { return vec2f(notANumber()); }
  var angle = abs(x);
  var quarters = 0u;
  if (angle > 0.5 * HALF_PI) {
    let bit = exponentOf(x) + 7;
    let factor = vec2u(twoOverPiFrom(bit + 32), twoOverPiFrom(bit));
    let turns = multiply_u64(vec2u(significandOf(x), 0), factor);
    quarters = (turns.y + 0x20000000u) >> 30u;
    let beyond = f32(i32(turns.y - (quarters << 30u))) + f32(turns.x) / 4294967296.0;
    angle = beyond * (HALF_PI / 1073741824.0);
  }
  let square = angle * angle;
  var pair = vec2f(angle * ${series("sin", "square")}, ${series("cos", "square")});
  if ((quarters & 1u) != 0u) { pair = vec2f(pair.y, -pair.x); }
  if ((quarters & 2u) != 0u) { pair = -pair; }
  return vec2f(select(-pair.x, pair.x, signBit(x) == 0u), pair.y);
}
fn sine(x: f32) -> f32 { return sineAndCosine(x).x; }
fn cosine(x: f32) -> f32 { return sineAndCosine(x).y; }
fn tangent(x: f32) -> f32 {
  let pair = sineAndCosine(x);
  return pair.x / pair.y;
}

fn arcTangent(x: f32) -> f32 {
  let a = min(abs(x), 1e18);
  // It is measured from the nearest eighth of a turn.
  let eighths = f32(a > 2.414213562) + f32(a > 0.414213562);
  let t = select((a - eighths) / (1.0 + a * eighths), -1.0 / a, eighths == 2.0);
  let square = t * t;
  return unlessNan(x, withSignOf(0.5 * HALF_PI * eighths + t * ${series("atan", "square")}, x));
}
fn arcSine(x: f32) -> f32 { return arcTangent(divide_f32(x, squareRoot((1.0 - x) * (1.0 + x)))); }
fn arcCosine(x: f32) -> f32 { return 2.0 * arcTangent(squareRoot(divide_f32(1.0 - x, 1.0 + x))); }
`;
