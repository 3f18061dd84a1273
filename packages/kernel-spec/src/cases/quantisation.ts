import {
  GatherBlockQuantized,
  MicrosoftDequantizeLinear,
  MicrosoftQuantizeLinear,
} from "@sardonyx/core/extra-operators";
import { DequantizeLinear, DynamicQuantizeLinear, QuantizeLinear } from "@sardonyx/core/operators";
import { EXACT } from "../compare.ts";
import { spec } from "../spec.ts";
import {
  bytes,
  filled,
  float16,
  float32,
  INF,
  int8,
  int16,
  int32,
  int64,
  NAN,
  ramp,
  stored,
  uint8,
} from "../tensors.ts";

export const quantisationCases = [
  spec(QuantizeLinear, "rounds halves to even before it adds the zero point, and saturates", {
    inputs: [float32([1, 3, 5, -1, 1000, -INF]), float32(2), uint8(1)],
    expected: [uint8([1, 3, 3, 1, 255, 0])],
  }),
  spec(QuantizeLinear, "gives NaN the lowest level", {
    inputs: [float32([NAN, -NAN, 1]), float32(1), int16(5)],
    expected: [int16([-32768, -32768, 6])],
  }),
  spec(QuantizeLinear, "keeps an attention mask whose calibrated scale is infinite", {
    inputs: [float32([3, -INF]), float32(INF), int8(0)],
    expected: [int8([0, -128])],
  }),
  spec(QuantizeLinear, "divides in float32", {
    inputs: [float32([0.35, 0.45, 0.55, 0.75]), float32(0.1)],
    expected: [uint8([4, 4, 6, 8])],
  }),
  spec(QuantizeLinear, "has a scale for each entry of an axis", {
    attributes: { axis: -2 },
    inputs: [ramp(2, 2), float32([0.5, -1]), int16([300, 0])],
    expected: [int16([302, 304, -3, -4], [2, 2])],
  }),
  spec(QuantizeLinear, "has a scale for each block, of which the last is short", {
    attributes: { block_size: 2, output_dtype: 3 },
    inputs: [ramp(2, 3), float32([1, 0.5, 0.25, 2], [2, 2])],
    expected: [int8([1, 2, 6, 16, 20, 3], [2, 3])],
  }),
  spec(QuantizeLinear, "packs int4", {
    attributes: { output_dtype: 22 },
    inputs: [float32([-9, -1, 9]), float32(1)],
    expected: [stored("int4", [0xf8, 0x07], [3])],
  }),
  spec(QuantizeLinear, "packs uint2", {
    attributes: { output_dtype: 25 },
    inputs: [float32([-1, 1, 2, 9]), float32(1)],
    expected: [stored("uint2", [0b11100100], [4])],
  }),
  spec(QuantizeLinear, "saturates float8", {
    attributes: { output_dtype: 17 },
    inputs: [float32([3, 1e6]), float32(2)],
    expected: [stored("float8e4m3fn", [0x3c, 0x7e])],
  }),
  spec(QuantizeLinear, "overflows float8 if asked to", {
    attributes: { output_dtype: 19, saturate: 0 },
    inputs: [float32([1e6]), float32(2)],
    expected: [stored("float8e5m2", [0x7c])],
  }),
  spec(QuantizeLinear, "divides in the precision that it is given", {
    attributes: { output_dtype: 5, precision: 10 },
    inputs: [float32([2049, 4099]), float32(1)],
    expected: [int16([2048, 4100])],
  }),
  spec(QuantizeLinear, "takes an empty tensor", {
    inputs: [ramp(0, 2), float32([1, 2])],
    expected: [uint8([], [0, 2])],
  }),
  spec(QuantizeLinear, "refuses scales that do not fit the axis", {
    inputs: [ramp(2, 3), float32([1, 2])],
    error: /the scale must be/,
  }),

  spec(DequantizeLinear, "subtracts the zero point without wrapping", {
    inputs: [uint8([0, 128, 255]), float32(0.5), uint8(200)],
    expected: [float32([-100, -36, 27.5])],
  }),
  spec(DequantizeLinear, "takes a scalar", {
    inputs: [int32(-70000), float32(2)],
    expected: [float32(-140000)],
  }),
  spec(DequantizeLinear, "has a scale for each entry of an axis", {
    inputs: [int8([1, 2, 3, -128], [2, 2]), float32([2, 10]), int8([1, 127])],
    expected: [float32([0, -1250, 4, -2550], [2, 2])],
  }),
  spec(DequantizeLinear, "has a scale for each block of int4", {
    attributes: { axis: 0, block_size: 2 },
    inputs: [stored("int4", [0xf8, 0x07], [3]), float32([1, 2])],
    expected: [float32([-8, -1, 14])],
  }),
  spec(DequantizeLinear, "takes float4 with a power of two for a scale", {
    attributes: { output_dtype: 10 },
    inputs: [stored("float4e2m1", [0xf1], [2]), stored("float8e8m0", [129], [])],
    expected: [float16([2, -24])],
  }),
  spec(DequantizeLinear, "gives the type of its scale", {
    inputs: [int8([3]), float16(0.5)],
    expected: [float16([1.5])],
  }),

  spec(DynamicQuantizeLinear, "spans the range of its input", {
    inputs: [float32([0, 2, -3, -2.5, 1.34, 0.5])],
    expected: [uint8([153, 255, 0, 26, 221, 179]), float32(0.019607844), uint8(153)],
    tolerance: EXACT,
  }),
  spec(DynamicQuantizeLinear, "includes zero in the range", {
    inputs: [float32([-1, -2.1, -4])],
    expected: [uint8([191, 121, 0]), float32(0.015686275), uint8(255)],
    tolerance: EXACT,
  }),
  spec(DynamicQuantizeLinear, "has a scale of 1 for zeros", {
    inputs: [filled(0, 2)],
    expected: [uint8([0, 0]), float32(1), uint8(0)],
  }),

  spec(MicrosoftQuantizeLinear, "is the standard operator", {
    inputs: [float32([1, 3, 400]), float32(2), int8(-1)],
    expected: [int8([-1, 1, 127])],
  }),
  spec(MicrosoftDequantizeLinear, "is the standard operator", {
    inputs: [int16([1, 300]), float32(2), int16(-1)],
    expected: [float32([4, 602])],
  }),

  spec(GatherBlockQuantized, "unpacks bytes, around 8 by default", {
    attributes: { block_size: 16 },
    inputs: [bytes(3, 2), int64([2, -3]), ramp(3, 1)],
    expected: [float32([21, 3, -12, 12, 3, -8, -8, -5], [2, 4])],
  }),
  spec(GatherBlockQuantized, "gathers rows of whole blocks", {
    attributes: { block_size: 16 },
    inputs: [
      uint8([...Array(8).fill(0x21), ...Array(8).fill(0xf8)], [2, 8]),
      int64([1, 0]),
      float32([2, 3], [2, 1]),
    ],
    expected: [
      float32([...Array(8).fill([0, 21]).flat(), ...Array(8).fill([-14, -12]).flat()], [2, 16]),
    ],
  }),
  spec(GatherBlockQuantized, "takes packed zero points of 2 bits", {
    attributes: { block_size: 16, bits: 2 },
    inputs: [bytes(2, 5), int32(1), ramp(2, 2), uint8([0, 0b1101], [2, 1])],
    expected: [float32([-3, 0, -3, 6, 0, 3, 3, 6, 3, 6, -3, -3, 6, -3, 6, -3, -12, -4, -8, -8])],
  }),
  spec(GatherBlockQuantized, "gathers columns of int4", {
    attributes: { gather_axis: 1 },
    inputs: [stored("int4", [0xf8, 0x27], [2, 2]), int32([1]), ramp(2, 1)],
    expected: [float32([-1, 4], [2, 1])],
  }),
  spec(GatherBlockQuantized, "gives zeros for an index out of range", {
    attributes: { block_size: 16, bits: 8 },
    inputs: [bytes(2, 2), int64([2, 0]), ramp(2, 1)],
    expected: [float32([0, 0, -117, -80], [2, 2])],
  }),
  spec(GatherBlockQuantized, "refuses too few scales", {
    attributes: { block_size: 16 },
    inputs: [bytes(2, 16), int64([0]), ramp(2, 1)],
    error: /scales must have shape/,
  }),
];
