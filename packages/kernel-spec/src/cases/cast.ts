import type { Tensor } from "@sardonyx/core";
import { Cast, CastLike } from "@sardonyx/core/operators";
import { EXACT } from "../compare.ts";
import { type SpecCase, spec } from "../spec.ts";
import {
  BIG,
  bfloat16,
  bool,
  float16,
  float32,
  float64,
  INF,
  INT64_MAX,
  INT64_MIN,
  int8,
  int16,
  int32,
  int64,
  NAN,
  ramp,
  stored,
  string,
  uint8,
  uint32,
  uint64,
} from "../tensors.ts";

function casts(title: string, from: Tensor, to: Tensor, attributes = {}): SpecCase {
  return spec(Cast, title, {
    attributes: { to: to.type, ...attributes },
    inputs: [from],
    expected: [to],
    tolerance: EXACT,
  });
}

export const castCases = [
  casts("truncates floats towards zero", float32([1.9, -1.9, -0.5]), int32([1, -1, 0])),
  casts(
    "saturates int32, and makes NaN 0",
    float32([3e9, -INF, NAN]),
    int32([2 ** 31 - 1, -(2 ** 31), 0]),
  ),
  casts(
    "saturates int64",
    float32([2 ** 40, -2.5, 1e30, -INF, NAN]),
    int64([2 ** 40, -2, INT64_MAX, INT64_MIN, 0]),
  ),
  casts("takes floats to uint8", float32([0.9, 200.5, 255]), uint8([0, 200, 255])),
  casts(
    "keeps the low bits of an int64",
    int64([BIG + 5n, -1, 2 ** 31]),
    int32([5, -1, -(2 ** 31)]),
  ),
  casts("wraps int16 to int8", int16([200, -129]), int8([-56, 127])),
  casts("extends the sign of int8", int8([-1, 127]), int64([-1, 127])),
  casts("does not give uint8 a sign", uint8([255, 0]), float32([255, 0])),
  casts("does not give uint32 a sign", uint32([2 ** 32 - 1]), int64([2 ** 32 - 1])),
  casts("wraps int64 to uint64", int64([-1]), uint64([2n ** 64n - 1n])),
  casts(
    "rounds int64 to float32 once",
    int64([BIG + 2n ** 36n + 1n, -3]),
    float32([2 ** 60 + 2 ** 37, -3]),
  ),
  casts("makes everything but zero true", float32([0, -0, 0.1, NAN, -INF]), bool([0, 0, 1, 1, 1])),
  casts("sees the high bits of an int64 as true", int64([BIG, 256, 0]), bool([1, 1, 0])),
  casts("takes bool to 0 and 1", bool([1, 0]), float32([1, 0])),
  casts("rounds float64", float64([0.1, 1e300]), float32([0.1, INF])),
  casts("takes an empty tensor", ramp(0, 2), int64([], [0, 2])),
  casts("leaves its own type alone", ramp(2), ramp(2)),

  casts(
    "rounds to float16: ties to even, subnormals and overflow",
    float32([2049, 2051, 2 ** -24, 2 ** -25, 65519, 65520, NAN]),
    float16([2048, 2052, 2 ** -24, 0, 65504, INF, NAN]),
  ),
  casts(
    "widens float16",
    float16([2 ** -24, -65504, INF, NAN]),
    float32([2 ** -24, -65504, INF, NAN]),
  ),
  casts("rounds to bfloat16", float32([257, 259, 3.4e38, NAN]), bfloat16([256, 260, INF, NAN])),
  casts("saturates float8", float32([1, 1000, -1000]), stored("float8e4m3fn", [0x38, 0x7e, 0xfe])),
  casts("overflows float8 when told to", float32([1, 1e6]), stored("float8e5m2", [0x3c, 0x7c]), {
    saturate: 0,
  }),
  casts("widens float8", stored("float8e4m3fnuz", [0x40, 0x80, 0x01]), float32([1, NAN, 2 ** -10])),
  casts("packs int4, low half first", int8([1, -2, 7]), stored("int4", [0xe1, 0x07], [3])),
  casts("unpacks uint4", stored("uint4", [0xe1, 0x07], [3]), float32([1, 14, 7])),

  casts("writes floats", float32([0.1, -2, INF, NAN]), string(["0.1", "-2", "INF", "NaN"])),
  casts("reads floats", string(["1e-2", "-INF", "nan", "+3"]), float32([0.01, -INF, NAN, 3])),
  casts("reads int64 exactly", string([`${BIG + 1n}`]), int64([BIG + 1n])),
  spec(Cast, "refuses text that is no number", {
    attributes: { to: "float32" },
    inputs: [string(["seven"])],
    error: /"seven" is not a number/,
  }),

  spec(CastLike, "takes the type of its second input", {
    inputs: [float32([1.5, -2.5]), int32([])],
    expected: [int32([1, -2])],
  }),
  spec(CastLike, "takes float16 as a target", {
    inputs: [float32([2049]), float16(0)],
    expected: [float16([2048])],
  }),
];
