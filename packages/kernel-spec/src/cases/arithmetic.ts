import { Add, Div, Max, Mean, Min, Mod, Mul, Pow, Sub, Sum } from "@sardonyx/core/operators";
import { EXACT } from "../compare.ts";
import { spec } from "../spec.ts";
import {
  BIG,
  bfloat16,
  float16,
  float32,
  float64,
  INF,
  INT64_MAX,
  INT64_MIN,
  int32,
  int64,
  NAN,
  ramp,
  uint8,
  uint32,
  uint64,
} from "../tensors.ts";

export const arithmeticCases = [
  spec(Add, "broadcasts both ways", {
    inputs: [float32([10, 20], [2, 1]), ramp(3)],
    expected: [float32([11, 12, 13, 21, 22, 23], [2, 3])],
  }),
  spec(Add, "takes scalars", { inputs: [float32(1.5), float32(2)], expected: [float32(3.5)] }),
  spec(Add, "broadcasts at rank 8", {
    inputs: [ramp(2, 1, 1, 1, 1, 1, 1, 2), float32([10, 20], [2, 1, 1, 1])],
    expected: [float32([11, 12, 21, 22, 13, 14, 23, 24], [2, 1, 1, 1, 2, 1, 1, 2])],
  }),
  spec(Add, "broadcasts a size of 1 to 0", {
    inputs: [ramp(0, 1), ramp(1, 3)],
    expected: [ramp(0, 3)],
  }),
  spec(Add, "is exact above 2^53, and wraps at 64 bits", {
    inputs: [int64([BIG, INT64_MAX]), int64(1)],
    expected: [int64([BIG + 1n, INT64_MIN])],
  }),
  spec(Add, "wraps uint8", {
    inputs: [uint8([250, 1]), uint8([10, 2])],
    expected: [uint8([4, 3])],
  }),
  spec(Add, "rounds float16 to even, and overflows to infinity", {
    inputs: [float16([2048, 2050, 65504]), float16([1, 1, 32])],
    expected: [float16([2048, 2052, INF])],
  }),
  spec(Add, "keeps the precision of float64", {
    inputs: [float64([1]), float64([2 ** -40])],
    expected: [float64([1 + 2 ** -40])],
    tolerance: EXACT,
  }),
  spec(Add, "refuses shapes that do not broadcast", {
    inputs: [ramp(2), ramp(3)],
    error: /do not broadcast/,
  }),

  spec(Sub, "broadcasts its first input", {
    inputs: [float32(1), ramp(5)],
    expected: [float32([0, -1, -2, -3, -4])],
  }),
  spec(Sub, "gives NaN for infinity less itself", {
    inputs: [float32([INF, 1]), float32([INF, INF])],
    expected: [float32([NAN, -INF])],
  }),
  spec(Sub, "wraps uint32", {
    inputs: [uint32([0]), uint32([1])],
    expected: [uint32([2 ** 32 - 1])],
  }),

  spec(Mul, "scales each channel", {
    inputs: [ramp(1, 2, 1, 2), float32([2, -1], [2, 1, 1])],
    expected: [float32([2, 4, -3, -4], [1, 2, 1, 2])],
  }),
  spec(Mul, "gives NaN for zero times infinity", {
    inputs: [float32([INF, NAN, 2]), float32(0)],
    expected: [float32([NAN, NAN, 0])],
  }),
  spec(Mul, "keeps the low bits of an int32 product", {
    inputs: [int32([2 ** 31 - 1, -3]), int32([2 ** 31 - 1, 4])],
    expected: [int32([1, -12])],
  }),
  spec(Mul, "is exact above 2^53", {
    inputs: [int64([BIG + 1n]), int64([-3])],
    expected: [int64([-3n * BIG - 3n])],
  }),
  spec(Mul, "takes bfloat16", {
    inputs: [bfloat16([1.5, 3]), bfloat16([2, -0.5])],
    expected: [bfloat16([3, -1.5])],
  }),

  spec(Div, "follows IEEE 754 at zero", {
    inputs: [float32([1, -1, 0, 3]), float32([0, 0, 0, 4])],
    expected: [float32([INF, -INF, NAN, 0.75])],
  }),
  spec(Div, "truncates integers towards zero", {
    inputs: [int32([7, -7, 7, -7]), int32([2, 2, -2, -2])],
    expected: [int32([3, -3, -3, 3])],
  }),
  spec(Div, "is exact above 2^53", {
    inputs: [int64([2n * BIG + 3n]), int64([2])],
    expected: [int64([BIG + 1n])],
  }),
  spec(Div, "gives 0 for an integer divided by 0, and wraps the one quotient that overflows", {
    inputs: [int64([5, INT64_MIN]), int64([0, -1])],
    expected: [int64([0, INT64_MIN])],
  }),
  spec(Div, "does the same for int32", {
    inputs: [int32([5, -(2 ** 31)]), int32([0, -1])],
    expected: [int32([0, -(2 ** 31)])],
  }),

  spec(Mod, "takes the sign of the divisor", {
    inputs: [int32([7, -7, 7, -7, -6]), int32([3, 3, -3, -3, 3])],
    expected: [int32([1, 2, -2, -1, 0])],
  }),
  spec(Mod, "takes the sign of the dividend with fmod", {
    attributes: { fmod: 1 },
    inputs: [float32([5.5, -5.5, 1, 1]), float32([-2, 2, 0, INF])],
    expected: [float32([1.5, -1.5, NAN, 1])],
  }),
  spec(Mod, "is exact above 2^53", {
    inputs: [int64([BIG + 1n, -BIG - 1n]), int64(4)],
    expected: [int64([1, 3])],
  }),

  spec(Pow, "takes negative bases only to whole powers", {
    inputs: [float32([-2, -2, -2, 4, 2]), float32([2, 3, 0.5, 0.5, -2])],
    expected: [float32([4, -8, NAN, 2, 0.25])],
  }),
  spec(Pow, "follows IEEE 754 at 0, 1 and infinity", {
    inputs: [float32([1, -1, NAN, 0, 0]), float32([NAN, INF, 0, 0, -1])],
    expected: [float32([1, 1, 1, 1, INF])],
  }),
  spec(Pow, "squares", {
    inputs: [float32([-3, 0.5]), float32(2)],
    expected: [float32([9, 0.25])],
  }),
  spec(Pow, "keeps the axes of a one-element exponent", {
    inputs: [float32([-3, 2]), float32([3], [1, 1])],
    expected: [float32([-27, 8], [1, 2])],
  }),
  spec(Pow, "takes an exponent of another type", {
    inputs: [float32([1.5]), int64([2])],
    expected: [float32([2.25])],
  }),
  spec(Pow, "is exact above 2^53", {
    inputs: [int64([3]), int64([39])],
    expected: [int64([3n ** 39n])],
  }),
  spec(Pow, "truncates an integer to a float power", {
    inputs: [int32([10]), float32([0.5])],
    expected: [int32([3])],
  }),

  spec(Max, "broadcasts three inputs", {
    inputs: [float32([1, 5], [2, 1]), float32([0, 3]), float32(2)],
    expected: [float32([2, 3, 5, 5], [2, 2])],
  }),
  spec(Max, "takes one input", { inputs: [ramp(2)], expected: [ramp(2)] }),
  spec(Max, "keeps NaN from either side", {
    inputs: [float32([NAN, 1, -INF]), float32([1, NAN, -2])],
    expected: [float32([NAN, NAN, -2])],
  }),
  spec(Max, "compares uint64 without a sign", {
    inputs: [uint64([2n ** 63n, BIG]), uint64([1, BIG + 1n])],
    expected: [uint64([2n ** 63n, BIG + 1n])],
  }),
  spec(Min, "keeps NaN from either side", {
    inputs: [float32([NAN, 1, INF]), float32([1, NAN, 2])],
    expected: [float32([NAN, NAN, 2])],
  }),
  spec(Min, "tells int64 values apart above 2^53", {
    inputs: [int64([BIG + 1n, -BIG]), int64([BIG, -BIG - 1n])],
    expected: [int64([BIG, -BIG - 1n])],
  }),

  spec(Sum, "broadcasts three inputs", {
    inputs: [ramp(2), float32([10, 20], [2, 1]), float32(100)],
    expected: [float32([111, 112, 121, 122], [2, 2])],
  }),
  spec(Sum, "takes one input", { inputs: [ramp(2)], expected: [ramp(2)] }),
  spec(Mean, "divides by the number of inputs", {
    inputs: [float32([1, 4]), float32([2, 8]), float32(3)],
    expected: [float32([2, 5])],
  }),
  spec(Mean, "does not overflow within float16", {
    inputs: [float16([60000]), float16([60000])],
    expected: [float16([60000])],
  }),
];
