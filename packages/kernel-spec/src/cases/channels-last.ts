import {
  MicrosoftQLinearConv,
  NhwcConv,
  NhwcFusedConv,
  NhwcMaxPool,
} from "@sardonyx/core/internal";
import { spec } from "../spec.ts";
import { bytes, float32, int32, mixed, ramp, uint8 } from "../tensors.ts";

export const channelsLastCases = [
  spec(NhwcMaxPool, "pools the middle axes", {
    attributes: { kernel_shape: [2, 2], strides: [2, 2], pads: [0, 0, 1, 0] },
    inputs: [bytes(1, 3, 4, 2)],
    expected: [uint8([125, 162, 233, 236, 165, 202, 239, 94], [1, 2, 2, 2])],
  }),
  spec(MicrosoftQLinearConv, "has its channels last", {
    attributes: { channels_last: 1 },
    inputs: [
      bytes(1, 3, 3, 2),
      float32(0.05),
      uint8(120),
      bytes(2, 2, 2, 2),
      float32([0.01, 0.02]),
      uint8([128, 128]),
      float32(0.3),
      uint8(100),
      int32([50, -70]),
    ],
    expected: [uint8([103, 154, 102, 134, 106, 4, 111, 145], [1, 2, 2, 2])],
  }),
  spec(MicrosoftQLinearConv, "has its channels first by default", {
    inputs: [
      bytes(1, 2, 3, 3),
      float32(0.05),
      uint8(120),
      bytes(2, 2, 2, 2),
      float32([0.01, 0.02]),
      uint8([128, 128]),
      float32(0.3),
      uint8(100),
      int32([50, -70]),
    ],
    expected: [uint8([121, 160, 99, 78, 78, 130, 173, 72], [1, 2, 2, 2])],
  }),
  spec(NhwcConv, "has the channels of its weights last too", {
    inputs: [mixed(1, 3, 3, 2), mixed(3, 2, 1, 2), ramp(3)],
    expected: [
      float32(
        [
          2.1875, 1.0625, 2.32812, 1.01562, 3.14062, 3.14062, 0.640625, 3.09375, 3.42188, 1.32812,
          2.51562, 1.57812, 0.953125, 0.875, 3.1875, 0.578125, 0.828125, 3.46875,
        ],
        [1, 2, 3, 3],
      ),
    ],
  }),
  spec(NhwcFusedConv, "adds before its activation", {
    attributes: { activation: "Relu" },
    inputs: [mixed(1, 3, 3, 2), mixed(3, 2, 2, 2), mixed(3), mixed(1, 2, 2, 3)],
    expected: [float32([0, 0.65625, 0, 0, 0, 0.875, 0, 0, 0.515625, 0, 0.5, 0], [1, 2, 2, 3])],
  }),
];
