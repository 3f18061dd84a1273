import {
  ExpandDims,
  MatMulInteger16,
  MicrosoftGatherND,
  MicrosoftGridSample,
  MicrosoftPad,
  MicrosoftRange,
  MicrosoftTrilu,
  MicrosoftUnique,
  TransposeMatMul,
} from "@sardonyx/core/internal";
import { spec } from "../spec.ts";
import { float32, int16, int32, int64, mixed, ramp } from "../tensors.ts";

export const microsoftAliasCases = [
  spec(MicrosoftGatherND, "takes int32 indices", {
    inputs: [ramp(2, 3), int32([1, 2, 0, 0], [2, 2])],
    expected: [float32([6, 1])],
  }),
  spec(MicrosoftTrilu, "keeps the lower part", {
    attributes: { upper: 0 },
    inputs: [ramp(3, 3), int64(-1)],
    expected: [float32([0, 0, 0, 4, 0, 0, 7, 8, 0], [3, 3])],
  }),
  spec(TransposeMatMul, "transposes and scales", {
    attributes: { transA: 1, alpha: 0.5 },
    inputs: [mixed(3, 2), mixed(3, 4)],
    expected: [
      float32(
        [0.601562, -0.515625, -0.171875, 0.570312, -0.148438, 0.28125, -0.0859375, -0.0546875],
        [2, 4],
      ),
    ],
  }),
  spec(MicrosoftGridSample, "has the old names of the modes", {
    attributes: { mode: "bicubic", padding_mode: "border" },
    inputs: [ramp(1, 1, 3, 3), mixed(1, 2, 2, 2)],
    expected: [float32([7.9588, 6.14423, 3.88922, 4.15796], [1, 1, 2, 2])],
  }),
  spec(MicrosoftGridSample, "is bilinear by default", {
    inputs: [ramp(1, 2, 2, 3), mixed(1, 1, 3, 2)],
    expected: [float32([3.60938, 3.875, 1.71875, 8.10938, 9.875, 5.84375], [1, 2, 1, 3])],
  }),
  spec(MicrosoftPad, "takes its pads as a matrix", {
    inputs: [ramp(2, 2), int64([0, 1, 1, 0], [1, 4]), float32([9])],
    expected: [float32([9, 1, 2, 9, 3, 4, 9, 9, 9], [3, 3])],
  }),
  spec(MicrosoftRange, "steps by 1 by default", {
    inputs: [int32(2), int32(5)],
    expected: [int32([2, 3, 4])],
  }),
  spec(MicrosoftUnique, "keeps the order of first occurrence", {
    inputs: [float32([2, 1, 1, 3, 4, 3])],
    expected: [float32([2, 1, 3, 4]), int64([0, 1, 1, 2, 3, 2]), int64([1, 2, 2, 1])],
  }),
  spec(ExpandDims, "counts from the end", {
    inputs: [ramp(2, 3), int32(-1)],
    expected: [float32([1, 2, 3, 4, 5, 6], [2, 3, 1])],
  }),
  spec(MatMulInteger16, "sums in 32 bits", {
    inputs: [int16([30000, -2, 3, 4], [2, 2]), int16([300, 5], [2, 1])],
    expected: [int32([8999990, 920], [2, 1])],
  }),
];
