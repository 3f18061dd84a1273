import { BitCast } from "@sardonyx/core/extra-operators";
import { BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor } from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import {
  BIG,
  float16,
  float32,
  float64,
  INT64_MIN,
  int8,
  int16,
  int32,
  int64,
  stored,
  uint8,
  uint32,
  uint64,
} from "../tensors.ts";

export const bitsCases = [
  spec(BitwiseAnd, "broadcasts, in two's complement", {
    inputs: [int8([-1, 12], [2, 1]), int8([10, -128])],
    expected: [int8([10, -128, 8, 0], [2, 2])],
  }),
  spec(BitwiseOr, "keeps the top bit of uint32", {
    inputs: [uint32([2 ** 31, 5]), uint32(3)],
    expected: [uint32([2 ** 31 + 3, 7])],
  }),
  spec(BitwiseXor, "keeps int64 exact", {
    inputs: [int64([BIG + 1n, -1]), int64([3, BIG])],
    expected: [int64([BIG + 2n, -BIG - 1n])],
  }),
  spec(BitwiseNot, "flips signed bits", { inputs: [int32([0, -5])], expected: [int32([-1, 4])] }),
  spec(BitwiseNot, "flips all 64 bits", {
    inputs: [uint64(1)],
    expected: [uint64(2n ** 64n - 2n)],
  }),

  spec(BitShift, "drops the bits that leave on the left", {
    attributes: { direction: "LEFT" },
    inputs: [uint8(129), uint8([0, 1, 8, 32])],
    expected: [uint8([129, 2, 0, 0])],
  }),
  spec(BitShift, "brings in zeros from the left", {
    attributes: { direction: "RIGHT" },
    inputs: [uint32(2 ** 31), uint32([1, 31, 32])],
    expected: [uint32([2 ** 30, 1, 0])],
  }),
  spec(BitShift, "takes a huge amount", {
    attributes: { direction: "LEFT" },
    inputs: [uint64(1), uint64([60, BIG])],
    expected: [uint64([BIG, 0])],
  }),

  spec(BitCast, "gives the bits of a float", {
    attributes: { to: "int32" },
    inputs: [float32([1, -2])],
    expected: [int32([0x3f800000, -0x40000000])],
  }),
  spec(BitCast, "reads float16 in its own width", {
    attributes: { to: "int16" },
    inputs: [float16(1)],
    expected: [int16(0x3c00)],
  }),
  spec(BitCast, "keeps the sign of zero", {
    attributes: { to: "int64" },
    inputs: [float64([-0])],
    expected: [int64([INT64_MIN])],
  }),
  spec(BitCast, "takes packed types", {
    attributes: { to: "int4" },
    inputs: [stored("uint4", [0xf1, 0x08], [3])],
    expected: [stored("int4", [0xf1, 0x08], [3])],
  }),
  spec(BitCast, "refuses another width", {
    attributes: { to: "int64" },
    inputs: [float32([1, 2])],
    error: /width/,
  }),
];
