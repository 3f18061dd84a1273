import {
  DynamicQuantizeMatMul,
  MatMulBnb4,
  MatMulIntegerToFloat,
} from "@sardonyx/core/extra-operators";
import {
  ConvInteger,
  MatMulInteger,
  MatMulNBits,
  QLinearConv,
  QLinearMatMul,
} from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { bytes, float32, int8, int32, mixed, ramp, uint8 } from "../tensors.ts";

export const quantisedProductCases = [
  spec(MatMulInteger, "takes full-range bytes of both signs", {
    inputs: [uint8([255, 255, 0, 1], [2, 2]), int8([-128, 127, -128, 127], [2, 2])],
    expected: [int32([-65280, 64770, -128, 127], [2, 2])],
  }),
  spec(MatMulInteger, "has a zero point for each column", {
    inputs: [bytes(2, 1, 3), bytes(3, 2), uint8(9), uint8([1, 200])],
    expected: [int32([15304, -3650, 43276, -29624], [2, 1, 2])],
  }),
  spec(MatMulInteger, "has a zero point for each row", {
    inputs: [uint8([1, 2, 3, 4], [2, 2]), uint8([1, 0, 1, 1], [2, 2]), uint8([1, 4])],
    expected: [int32([1, 1, -1, 0], [2, 2])],
  }),
  spec(MatMulInteger, "sums exactly beyond 2^24", {
    inputs: [bytes(1501), bytes(1501)],
    expected: [int32(32590363)],
  }),
  spec(MatMulInteger, "gives zeros for no depth", {
    inputs: [bytes(1, 0), bytes(0, 2)],
    expected: [int32([0, 0], [1, 2])],
  }),
  spec(MatMulInteger, "refuses zero points that fit no column", {
    inputs: [bytes(1, 2), bytes(2, 2), undefined, bytes(3)],
    error: /does not broadcast/,
  }),

  spec(QLinearMatMul, "has a scale for each column, and saturates", {
    inputs: [
      bytes(2, 3),
      float32(0.1),
      uint8(100),
      bytes(3, 2),
      float32([0.01, 0.5]),
      uint8([7, 9]),
      float32(0.5),
      uint8(118),
    ],
    expected: [uint8([105, 0, 157, 255], [2, 2])],
  }),
  spec(QLinearMatMul, "rounds halves to even", {
    inputs: [
      int8([1, 3, -5], [3, 1]),
      float32(1),
      int8(0),
      int8([1], [1, 1]),
      float32(1),
      int8(0),
      float32(2),
      int8(1),
    ],
    expected: [int8([1, 3, -1], [3, 1])],
  }),

  spec(ConvInteger, "pads with the zero point", {
    attributes: { pads: [1, 0, 0, 1] },
    inputs: [bytes(1, 1, 2, 2), bytes(1, 1, 2, 2), uint8(10), uint8(3)],
    expected: [int32([4604, 3116, 21196, 9488], [1, 1, 2, 2])],
  }),
  spec(ConvInteger, "has a zero point for each filter", {
    attributes: { group: 2 },
    inputs: [uint8([1, 2, 3, 4], [1, 2, 2]), int8([5, -5], [2, 1, 1]), undefined, int8([1, 2])],
    expected: [int32([4, 8, -21, -28], [1, 2, 2])],
  }),
  spec(QLinearConv, "has a scale and a bias for each filter", {
    attributes: { strides: [1, 2] },
    inputs: [
      bytes(1, 1, 3, 3),
      float32(0.1),
      uint8(128),
      bytes(2, 1, 2, 2),
      float32([0.01, 0.02]),
      uint8([99, 99]),
      float32(0.25),
      uint8(100),
      int32([900, -900]),
    ],
    expected: [uint8([164, 83, 0, 255], [1, 2, 2, 1])],
  }),

  spec(MatMulNBits, "has a short last block, and zero points of 8 by default", {
    attributes: { K: 20, N: 2, block_size: 16 },
    inputs: [mixed(2, 20), bytes(2, 2, 8), ramp(2, 2)],
    expected: [float32([0.125, -77.5, -3, 7], [2, 2])],
  }),
  spec(MatMulNBits, "takes packed zero points and a bias", {
    attributes: { K: 48, N: 2, block_size: 16 },
    inputs: [mixed(48), bytes(2, 3, 8), mixed(6), bytes(2, 2), undefined, ramp(2)],
    expected: [float32([-3.04688, -13.6094])],
  }),
  spec(MatMulNBits, "takes float zero points", {
    attributes: { K: 32, N: 2, block_size: 16 },
    inputs: [mixed(1, 32), bytes(2, 2, 8), ramp(2, 2), mixed(2, 2)],
    expected: [float32([-16.25, 92.6719], [1, 2])],
  }),
  spec(MatMulNBits, "takes 2 bits", {
    attributes: { K: 32, N: 2, block_size: 16, bits: 2 },
    inputs: [mixed(1, 32), bytes(2, 2, 4), ramp(2, 2), bytes(2, 1)],
    expected: [float32([9.75, 18.25], [1, 2])],
  }),
  spec(MatMulNBits, "takes 8 bits", {
    attributes: { K: 32, N: 2, block_size: 32, bits: 8 },
    inputs: [mixed(1, 32), bytes(2, 1, 32), ramp(2, 1)],
    expected: [float32([-353.5, 133], [1, 2])],
  }),
  spec(MatMulNBits, "finds blocks by g_idx", {
    attributes: { K: 32, N: 1, block_size: 16 },
    inputs: [
      mixed(1, 32),
      bytes(1, 2, 8),
      ramp(1, 2),
      undefined,
      int32([
        1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1,
        0,
      ]),
    ],
    expected: [float32([-2.5], [1, 1])],
  }),
  spec(MatMulNBits, "refuses a block that does not exist", {
    attributes: { K: 2, N: 1, block_size: 16 },
    inputs: [mixed(1, 2), bytes(1, 1, 8), ramp(1), undefined, int32([0, 1])],
    error: /g_idx must be/,
  }),
  spec(MatMulNBits, "refuses too few weights", {
    attributes: { K: 16, N: 1, block_size: 16 },
    inputs: [mixed(1, 16), bytes(1, 1, 4), ramp(1)],
    error: /B must have/,
  }),

  spec(MatMulBnb4, "decodes FP4", {
    attributes: { K: 7, N: 3, block_size: 16, quant_type: 0 },
    inputs: [mixed(1, 7), bytes(11), ramp(2)],
    expected: [float32([-1.3125, -0.353516, -0.145833], [1, 3])],
  }),
  spec(MatMulBnb4, "decodes NF4", {
    attributes: { K: 16, N: 2, block_size: 16, quant_type: 1 },
    inputs: [mixed(1, 16), bytes(16), ramp(2)],
    expected: [float32([1.14875, -4.10055], [1, 2])],
  }),
  spec(MatMulIntegerToFloat, "scales the sums and adds a bias", {
    inputs: [bytes(2, 3), bytes(3, 2), float32(0.5), ramp(2), uint8(3), uint8([1, 2]), ramp(2)],
    expected: [float32([8409, 21678, 22395, 61638], [2, 2])],
  }),
  spec(DynamicQuantizeMatMul, "quantises its first input", {
    inputs: [mixed(2, 3), bytes(3, 2), ramp(2), undefined, ramp(2)],
    expected: [float32([-79.5069, -205.227, 48.2431, 161.49], [2, 2])],
  }),
];
