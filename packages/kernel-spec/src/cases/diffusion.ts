// onnxruntime has these only for GPUs, so the values are worked out from their definitions.
import {
  BiasAdd,
  BiasSplitGelu,
  GemmFastGelu,
  GroupNorm,
  SkipGroupNorm,
} from "@sardonyx/core/internal";
import { spec } from "../spec.ts";
import { float32, mixed, ramp } from "../tensors.ts";

export const diffusionCases = [
  spec(BiasAdd, "adds a bias and a skip", {
    inputs: [mixed(1, 2, 3), ramp(3), ramp(1, 2, 3)],
    expected: [float32([1.75, 4.625, 5.375, 5.25, 6, 8.875], [1, 2, 3])],
  }),
  spec(BiasSplitGelu, "gates the first half by the second", {
    inputs: [mixed(1, 2, 4), mixed(4)],
    expected: [float32([0.0726737, 0.272603, -0, -0.0497574], [1, 2, 2])],
  }),
  spec(GemmFastGelu, "multiplies, adds and activates", {
    inputs: [mixed(2, 3), mixed(3, 2), mixed(2)],
    expected: [float32([-0.0719592, 0.107693, -0.0650751, 0.242308], [2, 2])],
  }),
  spec(GroupNorm, "has its channels last, and may end in SiLU", {
    attributes: { groups: 2, activation: 1 },
    inputs: [mixed(1, 2, 2, 4), ramp(4), mixed(4)],
    expected: [
      float32(
        [
          -0.230768, 2.91983, -0.275511, 5.33925, -0.237926, 0.260339, -0.0244611, 0.0577304,
          0.241676, -0.219681, 1.58188, -0.0298066, -0.261223, 2.44135, -0.228477, 4.43857,
        ],
        [1, 2, 2, 4],
      ),
    ],
  }),
  spec(SkipGroupNorm, "spreads its skip over the image", {
    attributes: { groups: 2, activation: 0 },
    inputs: [mixed(2, 1, 2, 4), ramp(4), mixed(4), mixed(2, 4), ramp(4)],
    expected: [
      float32(
        [
          -1.20164, 2.83076, -2.97993, 4.91151, -1.72788, 1.77829, -4.55863, 2.80658, -0.964459,
          0.684639, 2.11668, -6.08834, -1.70759, 3.40946, -1.66228, 3.14914,
        ],
        [2, 1, 2, 4],
      ),
      float32(
        [
          0.875, 3.625, 2.125, 4.875, 0.125, 2.875, 1.375, 4.125, 0.75, 1.375, 4.125, 2.625, 0,
          2.75, 3.375, 4,
        ],
        [2, 1, 2, 4],
      ),
    ],
  }),
];
