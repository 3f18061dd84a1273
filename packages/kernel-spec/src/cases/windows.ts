import {
  Col2Im,
  DeformConv,
  GlobalLpPool,
  LpPool,
  MaxUnpool,
} from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import { float32, float64, int64, mixed, ramp } from "../tensors.ts";

export const windowCases = [
  spec(LpPool, "takes the root of the sum of squares", {
    attributes: { kernel_shape: [2] },
    inputs: [float32([3, -4, 0, 0], [1, 1, 4])],
    expected: [float32([5, 4, 0], [1, 1, 3])],
  }),
  spec(LpPool, "pads, dilates and rounds up", {
    attributes: {
      kernel_shape: [2, 2],
      p: 3,
      strides: [2, 2],
      dilations: [1, 2],
      pads: [1, 0, 0, 0],
      ceil_mode: 1,
    },
    inputs: [mixed(1, 1, 4, 5)],
    expected: [float32([0.375, 0.375, 0.7285596, 0.3275927, 0.7800314, 0.375], [1, 1, 3, 2])],
  }),
  spec(LpPool, "refuses an order of 0", {
    attributes: { kernel_shape: [2], p: 0 },
    inputs: [ramp(1, 1, 2)],
    error: /p is 0/,
  }),
  spec(GlobalLpPool, "sums magnitudes in each channel", {
    attributes: { p: 1 },
    inputs: [mixed(1, 2, 2, 2)],
    expected: [float32([1.75, 2.125], [1, 2, 1, 1])],
  }),
  spec(GlobalLpPool, "does not overflow", {
    inputs: [float64([3e200, 4e200], [1, 1, 2])],
    expected: [float64([5e200], [1, 1, 1])],
  }),

  spec(MaxUnpool, "counts indices through all channels", {
    attributes: { kernel_shape: [2], strides: [2] },
    inputs: [float32([5, -6], [1, 2, 1]), int64([1, 2], [1, 2, 1])],
    expected: [float32([0, 5, -6, 0], [1, 2, 2])],
  }),
  spec(MaxUnpool, "counts indices in the given shape", {
    attributes: { kernel_shape: [2], strides: [2] },
    inputs: [float32([5, -6], [1, 2, 1]), int64([1, 4], [1, 2, 1]), int64([1, 2, 3])],
    expected: [float32([0, 5, 0, 0, -6, 0], [1, 2, 3])],
  }),
  spec(MaxUnpool, "refuses an index out of range", {
    attributes: { kernel_shape: [2] },
    inputs: [float32([5, -6], [1, 2, 1]), int64([1, 4], [1, 2, 1])],
    error: /index 4 is out of range/,
  }),

  spec(Col2Im, "adds blocks where they overlap", {
    inputs: [ramp(1, 4, 4), int64([3, 3]), int64([2, 2])],
    expected: [float32([1, 7, 6, 12, 34, 22, 11, 27, 16], [1, 1, 3, 3])],
  }),
  spec(Col2Im, "strides, dilates and drops the padding", {
    attributes: { strides: [2, 2], dilations: [1, 2], pads: [0, 1, 0, 1] },
    inputs: [ramp(1, 4, 2), int64([2, 3]), int64([1, 2])],
    expected: [float32([0, 5, 0, 0, 0, 0, 0, 13, 0, 0, 0, 0], [1, 2, 2, 3])],
  }),
  spec(Col2Im, "keeps int64 exact", {
    inputs: [int64([1, 1152921504606846976n, 1, 2], [1, 2, 2]), int64([1, 3]), int64([1, 2])],
    expected: [int64([1, 1152921504606846977n, 2], [1, 1, 1, 3])],
  }),
  spec(Col2Im, "refuses the wrong number of blocks", {
    inputs: [ramp(1, 4, 3), int64([3, 3]), int64([2, 2])],
    error: /has 3 blocks/,
  }),

  spec(DeformConv, "reads between pixels, and zeros outside", {
    inputs: [ramp(1, 1, 3, 3), mixed(1, 1, 2, 2), mixed(1, 8, 2, 2)],
    expected: [float32([1.003906, -2.648438, 2.390625, -3.863281], [1, 1, 2, 2])],
  }),
  spec(DeformConv, "has groups, offset groups, a bias and a mask", {
    attributes: {
      group: 2,
      offset_group: 3,
      pads: [0, 1, 0, 1],
      strides: [1, 2],
      dilations: [1, 2],
    },
    inputs: [mixed(1, 6, 2, 3), mixed(2, 3, 1, 2), mixed(1, 12, 2, 2), ramp(2), mixed(1, 6, 2, 2)],
    expected: [
      float32(
        [1.081299, 0.8460999, 1.204102, 1.171173, 2.589722, 1.912109, 2.038574, 1.854004],
        [1, 2, 2, 2],
      ),
    ],
  }),
  spec(DeformConv, "takes one spatial axis", {
    inputs: [
      float32([2, 4, 8], [1, 1, 3]),
      float32([1, 10], [1, 1, 2]),
      float32([0.5, 0, 0, 0.5], [1, 2, 2]),
    ],
    expected: [float32([43, 44], [1, 1, 2])],
  }),
  spec(DeformConv, "refuses offsets of the wrong shape", {
    inputs: [ramp(1, 1, 3, 3), mixed(1, 1, 2, 2), mixed(1, 4, 2, 2)],
    error: /offset must have shape/,
  }),
];
