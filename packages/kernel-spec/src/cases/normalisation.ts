import {
  BatchNormalization,
  GroupNormalization,
  InstanceNormalization,
  LayerNormalization,
} from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { filled, float16, float32, ramp } from "../tensors.ts";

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

  spec(LayerNormalization, "normalises each row", {
    attributes: { epsilon: 0 },
    inputs: [float32([1, 3, 8, 0], [2, 2]), ...scaleAndBias],
    expected: [float32([8, 19, 12, 21], [2, 2])],
  }),
  spec(LayerNormalization, "gives the mean and the inverse deviation", {
    attributes: { epsilon: 3 },
    inputs: [float32([1, 3, 7, 5], [2, 2]), ones],
    expected: [float32([-0.5, 0.5, 0.5, -0.5], [2, 2]), float32([2, 6], [2, 1]), float32([0.5, 0.5], [2, 1])],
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
  spec(InstanceNormalization, "takes no images", { inputs: [ramp(0, 2, 3), ones, ones], expected: [ramp(0, 2, 3)] }),
  spec(InstanceNormalization, "refuses the wrong number of channels", {
    inputs: [ramp(1, 3, 2), ones, ones],
    error: /one value for each channel|do not broadcast/,
  }),

  spec(GroupNormalization, "shares statistics in a group, but not scale and bias", {
    attributes: { num_groups: 2, epsilon: 3 },
    inputs: [float32([1, 1, 3, 3, 7, 5, 5, 7], [1, 4, 2]), float32([2, 4, 6, 8]), float32([10, 20, 30, 40])],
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
];
