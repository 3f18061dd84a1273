import {
  BatchNormalization,
  GroupNormalization,
  InstanceNormalization,
  LayerNormalization,
  LpNormalization,
  LRN,
  MeanVarianceNormalization,
} from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { filled, float16, float32, mixed, ramp } from "../tensors.ts";

const scaleAndBias = [float32([2, -1]), float32([10, 20])];
const ones = filled(1, 2);

export const normalisationCases = [
  spec(BatchNormalization, "uses each channel's statistics", {
    attributes: { epsilon: 1 },
    inputs: [ramp(1, 2, 1, 2), ...scaleAndBias, float32([1, 0]), float32([3, 15])],
    expected: [float32([10, 11, 19.25, 19], [1, 2, 1, 2])],
  }),
  spec(BatchNormalization, "takes a matrix, and has an epsilon of 1e-5", {
    inputs: [ramp(1, 2), ones, filled(0, 2), filled(0, 2), filled(9e-5, 2)],
    expected: [float32([100, 200], [1, 2])],
  }),
  spec(BatchNormalization, "takes float16 with float32 statistics", {
    attributes: { epsilon: 0 },
    inputs: [float16([3, 5], [1, 2]), ...scaleAndBias, ones, filled(4, 2)],
    expected: [float16([12, 18], [1, 2])],
  }),
  spec(BatchNormalization, "uses and blends the batch's statistics in training", {
    attributes: { training_mode: 1, epsilon: 0, momentum: 0.75 },
    inputs: [float32([1, 0, 3, 8], [2, 2, 1]), ...scaleAndBias, filled(0, 2), ones],
    expected: [float32([8, 21, 12, 19], [2, 2, 1]), float32([0.5, 1]), float32([1, 4.75])],
  }),
  spec(BatchNormalization, "refuses the wrong number of channels", {
    inputs: [ramp(1, 3), ...scaleAndBias, ones, ones],
    error: /one value for each channel|do not broadcast/,
  }),

  spec(LayerNormalization, "refuses an axis of -2^31 at once", {
    attributes: { axis: -(2 ** 31) },
    inputs: [ramp(2, 2), ones],
    error: /2147483648/,
    outputs: 3,
  }),
  spec(LayerNormalization, "normalises each row", {
    attributes: { epsilon: 0 },
    inputs: [float32([1, 3, 8, 0], [2, 2]), ...scaleAndBias],
    expected: [float32([8, 19, 12, 21], [2, 2])],
  }),
  spec(LayerNormalization, "gives the mean and the inverse deviation", {
    attributes: { epsilon: 3 },
    inputs: [float32([1, 3, 7, 5], [2, 2]), ones],
    expected: [
      float32([-0.5, 0.5, 0.5, -0.5], [2, 2]),
      float32([2, 6], [2, 1]),
      float32([0.5, 0.5], [2, 1]),
    ],
  }),
  spec(LayerNormalization, "normalises every axis from its own on, and broadcasts the scale", {
    attributes: { axis: 1, epsilon: 0 },
    inputs: [float32([0, 0, 4, 4], [1, 2, 2]), ramp(2)],
    expected: [float32([-1, -2, 1, 2], [1, 2, 2])],
  }),
  spec(LayerNormalization, "is not swamped by a large mean", {
    attributes: { epsilon: 0 },
    inputs: [float32([100001, 99999], [1, 2]), ones],
    expected: [float32([1, -1], [1, 2])],
  }),
  spec(LayerNormalization, "gives the bias for a constant row", {
    inputs: [filled(5, 1, 2), ...scaleAndBias],
    expected: [float32([10, 20], [1, 2])],
  }),
  spec(LayerNormalization, "does not overflow within float16", {
    inputs: [float16([1000, -1000]), float16([1, 1])],
    expected: [float16([1, -1])],
  }),
  spec(LayerNormalization, "takes no rows", { inputs: [ramp(0, 2), ones], expected: [ramp(0, 2)] }),

  spec(InstanceNormalization, "normalises each channel of each image", {
    attributes: { epsilon: 0 },
    inputs: [float32([1, 3, 8, 0, 100001, 99999, -4, 4], [2, 2, 1, 2]), ...scaleAndBias],
    expected: [float32([8, 12, 19, 21, 12, 8, 21, 19], [2, 2, 1, 2])],
  }),
  spec(InstanceNormalization, "gives the bias for a single position", {
    inputs: [ramp(1, 2, 1), ...scaleAndBias],
    expected: [float32([10, 20], [1, 2, 1])],
  }),
  spec(InstanceNormalization, "takes no images", {
    inputs: [ramp(0, 2, 3), ones, ones],
    expected: [ramp(0, 2, 3)],
  }),
  spec(InstanceNormalization, "refuses the wrong number of channels", {
    inputs: [ramp(1, 3, 2), ones, ones],
    error: /one value for each channel|do not broadcast/,
  }),

  spec(GroupNormalization, "shares statistics in a group, but not scale and bias", {
    attributes: { num_groups: 2, epsilon: 3 },
    inputs: [
      float32([1, 1, 3, 3, 7, 5, 5, 7], [1, 4, 2]),
      float32([2, 4, 6, 8]),
      float32([10, 20, 30, 40]),
    ],
    expected: [float32([9, 9, 22, 22, 33, 27, 36, 44], [1, 4, 2])],
  }),
  spec(GroupNormalization, "takes a matrix", {
    attributes: { num_groups: 1, epsilon: 0 },
    inputs: [float32([1, 3, 8, 0], [2, 2]), ...scaleAndBias],
    expected: [float32([8, 19, 12, 21], [2, 2])],
  }),
  spec(GroupNormalization, "takes empty images", {
    attributes: { num_groups: 2 },
    inputs: [ramp(1, 2, 0), ones, ones],
    expected: [ramp(1, 2, 0)],
  }),
  spec(GroupNormalization, "refuses groups that do not divide the channels", {
    attributes: { num_groups: 3 },
    inputs: [ramp(1, 2, 2), ones, ones],
    error: /does not divide|cannot be reshaped/,
  }),

  spec(LRN, "divides by the squares of neighbouring channels", {
    attributes: { size: 3, alpha: 0.5, beta: 0.75, bias: 2 },
    inputs: [ramp(1, 4, 1, 2)],
    expected: [
      float32(
        [0.3773952, 0.5698768, 0.6407096, 0.6475775, 0.6299278, 0.6044456, 0.9502494, 0.8908198],
        [1, 4, 1, 2],
      ),
    ],
  }),
  spec(LRN, "reaches further up than down for an even size", {
    attributes: { size: 2, alpha: 2, beta: 1 },
    inputs: [float32([1, 2, 3], [1, 3])],
    expected: [float32([0.1666667, 0.1428571, 0.3], [1, 3])],
  }),
  spec(LRN, "takes a window far wider than the channels", {
    attributes: { size: 1073741824, alpha: 1073741824, beta: 1 },
    inputs: [float32([1, 2], [1, 2, 1])],
    expected: [float32([0.1666667, 0.3333333], [1, 2, 1])],
  }),
  spec(LRN, "refuses an empty window", {
    attributes: { size: 0 },
    inputs: [ramp(1, 2, 1)],
    error: /size is 0/,
  }),

  spec(LpNormalization, "leaves a row of zeros as it is", {
    inputs: [float32([3, -4, 0, 0], [2, 2])],
    expected: [float32([0.6, -0.8, 0, 0], [2, 2])],
  }),
  spec(LpNormalization, "sums magnitudes along an axis", {
    attributes: { p: 1, axis: 0 },
    inputs: [float32([1, -3, 3, 1], [2, 2])],
    expected: [float32([0.25, -0.75, 0.75, 0.25], [2, 2])],
  }),
  spec(LpNormalization, "neither overflows nor vanishes", {
    inputs: [float32([3e30, 4e30, 3e-30, 4e-30], [2, 2])],
    expected: [float32([0.6, 0.8, 0.6, 0.8], [2, 2])],
  }),
  spec(LpNormalization, "refuses other orders", {
    attributes: { p: 3 },
    inputs: [ramp(2)],
    error: /p is 3/,
  }),

  spec(MeanVarianceNormalization, "normalises each channel over the batch", {
    inputs: [mixed(2, 2, 1, 2)],
    expected: [
      float32(
        [-0.1084652, 1.410048, -1.057188, 0.5007734, -1.410048, 0.1084652, 1.391037, -0.8346223],
        [2, 2, 1, 2],
      ),
    ],
  }),
  spec(MeanVarianceNormalization, "is not swamped by a large mean", {
    attributes: { axes: [-1] },
    inputs: [float32([100001, 99999, 5, 5], [2, 2])],
    expected: [float32([1, -1, 0, 0], [2, 2])],
  }),
];
