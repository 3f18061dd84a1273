import { QAttention, QEmbedLayerNormalization, QLinearReduceMean } from "@sardonyx/core/internal";
import { spec } from "../spec.ts";
import { bytes, float32, int8, int32, mixed, uint8 } from "../tensors.ts";

export const quantisedLayerCases = [
  spec(QAttention, "masks by length, with a scale for each column", {
    attributes: { num_heads: 2 },
    inputs: [
      bytes(2, 2, 2),
      bytes(2, 6),
      mixed(6),
      float32(0.01),
      float32([0.01, 0.02, 0.01, 0.005, 0.01, 0.02]),
      int32([2, 1]),
      uint8(128),
      uint8(120),
    ],
    expected: [
      float32([-1.34109, -1.8932, -1.34294, -1.76853, -0.8451, 0.9174, -0.8451, 0.9174], [2, 2, 2]),
    ],
  }),
  spec(QAttention, "extends its cache", {
    attributes: { num_heads: 1, unidirectional: 1 },
    inputs: [
      bytes(1, 2, 2),
      int8([1, -2, 3, 40, -50, 6, 70, 8, -9, 10, 11, -120], [2, 6]),
      mixed(6),
      float32(0.01),
      float32(0.02),
      undefined,
      uint8(100),
      int8(0),
      mixed(2, 1, 1, 1, 2),
    ],
    expected: [
      float32([-0.376857, 0.661499, -0.534921, 0.180798], [1, 2, 2]),
      float32(
        [
          -0.125, 0.75, -0.5848, -0.566, -0.6736, 0.174, -0.5, 0.375, -0.2244, 1.0162, -0.8016,
          -0.671,
        ],
        [2, 1, 1, 3, 2],
      ),
    ],
  }),
  spec(QEmbedLayerNormalization, "sums three tables, and counts the words", {
    attributes: { epsilon: 1e-5 },
    inputs: [
      int32([2, 0, 1], [1, 3]),
      int32([0, 1, 1], [1, 3]),
      bytes(3, 4),
      bytes(4, 4),
      bytes(2, 4),
      bytes(4),
      bytes(4),
      int32([1, 1, 0], [1, 3]),
      float32(0.01),
      float32(0.02),
      float32(0.03),
      float32(0.01),
      float32(0.005),
      uint8(128),
      uint8(100),
      uint8(90),
      uint8(5),
      uint8(60),
    ],
    expected: [
      float32(
        [
          -0.325498, -0.252302, 0.482771, 1.87972, -0.246977, 0.167767, 0.998864, -1.54922,
          -0.260599, 0.15052, 1.11632, -1.40843,
        ],
        [1, 3, 4],
      ),
      int32([2]),
    ],
  }),
  spec(QLinearReduceMean, "requantises the mean", {
    attributes: { axes: [1], keepdims: 0 },
    inputs: [bytes(2, 3), float32(0.5), uint8(10), float32(0.45), uint8(3)],
    expected: [uint8([45, 169])],
  }),
];
