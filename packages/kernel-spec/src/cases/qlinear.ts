import * as extra from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import { bool, bytes, float32, int8, int32, uint8 } from "../tensors.ts";

export const qLinearCases = [
  spec(extra.QLinearAdd, "broadcasts and saturates", {
    inputs: [
      bytes(2, 3),
      float32(0.11),
      uint8(100),
      bytes(3),
      float32(0.23),
      uint8(60),
      float32(0.09),
      uint8(140),
    ],
    expected: [uint8([0, 46, 186, 42, 181, 255], [2, 3])],
  }),
  spec(extra.QLinearAdd, "keeps int8 without zero points", {
    inputs: [
      int8([-128, -41, -3, 0, 29, 127]),
      float32(0.11),
      undefined,
      int8([7]),
      float32(0.23),
      undefined,
      float32(0.13),
      undefined,
    ],
    expected: [int8([-96, -22, 10, 12, 37, 120])],
  }),
  spec(extra.QLinearMul, "broadcasts", {
    inputs: [
      bytes(2, 3),
      float32(0.11),
      uint8(100),
      bytes(2, 1),
      float32(0.023),
      uint8(30),
      float32(0.07),
      uint8(140),
    ],
    expected: [uint8([201, 176, 150, 154, 178, 202], [2, 3])],
  }),
  spec(extra.QLinearSigmoid, "takes int8", {
    inputs: [
      int8([-128, -41, -3, 0, 29, 127]),
      float32(0.05),
      int8(3),
      float32(1 / 256),
      int8(-128),
    ],
    expected: [int8([-128, -102, -19, -10, 73, 127])],
  }),
  spec(extra.QLinearLeakyRelu, "scales what is below the zero point", {
    attributes: { alpha: 0.3 },
    inputs: [bytes(7), float32(0.031), uint8(120), float32(0.023), uint8(110)],
    expected: [uint8([66, 81, 96, 113, 163, 212, 255])],
  }),
  spec(extra.QLinearSoftmax, "works along one axis", {
    attributes: { axis: 1, opset: 13 },
    inputs: [bytes(1, 2, 3), float32(0.02), uint8(120), float32(1 / 256), uint8(0)],
    expected: [uint8([25, 25, 25, 231, 231, 231], [1, 2, 3])],
  }),
  spec(extra.QLinearSoftmax, "works on all later axes for an old opset", {
    attributes: { axis: 1, opset: 11 },
    inputs: [bytes(1, 2, 3), float32(0.02), uint8(120), float32(1 / 256), uint8(0)],
    expected: [uint8([3, 7, 15, 31, 65, 135], [1, 2, 3])],
  }),
  spec(extra.QLinearGlobalAveragePool, "averages each channel", {
    inputs: [bytes(1, 2, 2, 3), float32(0.031), uint8(120), float32(0.023), uint8(110)],
    expected: [uint8([88, 99], [1, 2, 1, 1])],
  }),
  spec(extra.QLinearGlobalAveragePool, "takes channels last", {
    attributes: { channels_last: 1 },
    inputs: [bytes(1, 2, 2, 3), float32(0.031), uint8(120), float32(0.023), uint8(110)],
    expected: [uint8([101, 65, 115], [1, 1, 1, 3])],
  }),
  spec(extra.QLinearAveragePool, "pads with the zero point", {
    attributes: { kernel_shape: [2, 2], pads: [1, 0, 0, 0], count_include_pad: 1 },
    inputs: [bytes(1, 1, 2, 3), float32(0.031), uint8(120), float32(0.023), uint8(110)],
    expected: [uint8([49, 74, 63, 113], [1, 1, 2, 2])],
  }),
  spec(extra.QLinearAveragePool, "takes channels last", {
    attributes: { kernel_shape: [1, 2], channels_last: 1 },
    inputs: [bytes(1, 2, 3, 2), float32(0.031), uint8(120), float32(0.023), uint8(110)],
    expected: [uint8([13, 63, 113, 163, 140, 17, 67, 117], [1, 2, 2, 2])],
  }),
  spec(extra.QLinearConcat, "brings its inputs to one scale", {
    attributes: { axis: -1 },
    inputs: [
      float32(0.07),
      uint8(90),
      bytes(2, 1),
      float32(0.07),
      uint8(90),
      bytes(2, 2),
      float32(0.11),
      uint8(70),
    ],
    expected: [uint8([11, 0, 55, 48, 114, 172], [2, 3])],
  }),
  spec(extra.QLinearWhere, "brings both sides to one scale", {
    inputs: [
      bool([1, 0, 1]),
      bytes(3),
      float32(0.11),
      uint8(70),
      bytes(2, 3),
      float32(0.05),
      uint8(9),
      float32(0.07),
      uint8(120),
    ],
    expected: [uint8([27, 148, 144, 27, 227, 144], [2, 3])],
  }),
  spec(extra.QGemm, "has a scale for each column, and a whole bias", {
    attributes: { transB: 1, alpha: 0.5 },
    inputs: [
      bytes(2, 3),
      float32(0.11),
      uint8(100),
      int8([5, -7, 90, -128, 3, 127], [2, 3]),
      float32([0.02, 0.007]),
      int8([0, 0]),
      int32([1000, -3000]),
      float32(0.13),
      uint8(128),
    ],
    expected: [uint8([124, 147, 207, 147], [2, 2])],
  }),
  spec(extra.QGemm, "gives floats without a scale of the result", {
    attributes: { transA: 1 },
    inputs: [bytes(3, 2), float32(0.5), uint8(100), bytes(3, 1), float32(0.25), uint8(7)],
    expected: [float32([453.875, 1022.75], [2, 1])],
  }),
  spec(extra.QLinearConcat, "refuses a tensor without its zero point", {
    attributes: { axis: 0 },
    inputs: [float32(1), uint8(0), bytes(2), float32(1)],
    error: /a scale and a zero point/,
  }),
];
