import {
  CDist,
  ConvTransposeWithDynamicPads,
  CropAndResize,
  DynamicTimeWarping,
  Inverse,
  UnfoldTensor,
} from "@sardonyx/core/internal";
import { spec } from "../spec.ts";
import { filled, float32, float64, int32, int64, mixed, ramp } from "../tensors.ts";

export const converterCases = [
  spec(CDist, "gives squares by default", {
    attributes: { metric: "sqeuclidean" },
    inputs: [mixed(2, 3), mixed(4, 3)],
    expected: [
      float32([0.1875, 3.01562, 3.89062, 3.34375, 0.1875, 3.64062, 3.01562, 3.09375], [2, 4]),
    ],
  }),
  spec(CDist, "gives 0 for equal rows", {
    attributes: { metric: "euclidean" },
    inputs: [float64([1, 2, 3, 4], [2, 2]), float64([1, 2, 4, 6], [2, 2])],
    expected: [float64([0.0, 5.0, 2.8284271247461903, 2.23606797749979], [2, 2])],
  }),
  spec(ConvTransposeWithDynamicPads, "crops by its pads", {
    attributes: { strides: [2, 2] },
    inputs: [ramp(1, 1, 2, 2), mixed(1, 1, 3, 3), int64([1, 0, 1, 1]), float32([1])],
    expected: [
      float32([1.5, 0.25, 2.125, -0.5, 2, 3.375, 2.5, 4, 2.5, -1.25, 3.375, -2], [1, 1, 3, 4]),
    ],
  }),
  spec(UnfoldTensor, "puts each window on a new last axis", {
    attributes: { dim: 0, size: 3, step: 2 },
    inputs: [ramp(5, 2)],
    expected: [float32([1, 3, 5, 2, 4, 6, 5, 7, 9, 6, 8, 10], [2, 2, 3])],
  }),
  spec(Inverse, "inverts each matrix, with pivoting", {
    inputs: [float32([0, 2, 4, 1, 2, 0, 1, 8], [2, 2, 2])],
    expected: [float32([-0.125, 0.25, 0.5, 0, 0.5, 0, -0.0625, 0.125], [2, 2, 2])],
  }),
  spec(CropAndResize, "blends, flips and extrapolates", {
    attributes: { extrapolation_value: -1.0 },
    inputs: [
      ramp(2, 1, 3, 4),
      float32([0.1, 0.2, 0.9, 1, 1, 0.5, 0, 1.5], [2, 4]),
      int32([1, 0]),
      int32([2, 3]),
    ],
    expected: [float32([14.4, 15.6, 16.8, 20.8, 22, 23.2, 10.5, 12, -1, 2.5, 4, -1], [2, 1, 2, 3])],
  }),
  spec(CropAndResize, "takes the pixel nearest to the centre", {
    attributes: { mode: "nearest" },
    inputs: [ramp(1, 2, 3, 4), float32([0, 0, 0.5, 1], [1, 4]), int32([0]), int32([1, 1])],
    expected: [float32([7, 19], [1, 2, 1, 1])],
  }),
  spec(DynamicTimeWarping, "finds the cheapest path", {
    inputs: [mixed(4, 6)],
    expected: [int32([0, 0, 0, 1, 2, 3, 0, 1, 2, 3, 4, 5], [2, 6])],
  }),
  spec(DynamicTimeWarping, "breaks ties as onnxruntime does", {
    inputs: [filled(0, 1, 3, 3)],
    expected: [int32([0, 1, 2, 2, 2, 0, 0, 0, 1, 2], [2, 5])],
  }),
];
