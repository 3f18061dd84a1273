import type { GraphNode } from "@sardonyx/core";
import { Conv, ConvTranspose } from "@sardonyx/core/operators";
import type { Operator } from "@sardonyx/core/plugin";
import { type SpecCase, spec } from "../spec.ts";
import { filled, float16, float32, float64, mixed, NAN, ramp } from "../tensors.ts";

/** Each digit of a result shows what one tap read. */
const digits = float32([10, 1], [1, 1, 2]);

/** Slides `digits` over 1, 2, 3 and so on. */
function slides(
  operator: Operator,
  title: string,
  attributes: GraphNode["attributes"],
  size: number,
  expected: number[],
): SpecCase {
  return spec(operator, title, {
    attributes,
    inputs: [ramp(1, 1, size), digits],
    expected: [float32(expected, [1, 1, expected.length])],
  });
}

export const convolutionCases = [
  slides(Conv, "does not flip its kernel", {}, 4, [12, 23, 34]),
  slides(Conv, "pads each side by its own amount", { pads: [2, 1] }, 2, [0, 1, 12, 20]),
  slides(Conv, "strides and dilates", { strides: [2], dilations: [3] }, 7, [14, 36]),
  slides(
    Conv,
    "pads the end for SAME_UPPER",
    { auto_pad: "SAME_UPPER", strides: [2] },
    5,
    [12, 34, 50],
  ),
  slides(
    Conv,
    "pads the start for SAME_LOWER",
    { auto_pad: "SAME_LOWER", strides: [2] },
    5,
    [1, 23, 45],
  ),
  slides(Conv, "does not pad for VALID", { auto_pad: "VALID", strides: [2] }, 5, [12, 34]),
  spec(Conv, "refuses a padding whose positions pass int32", {
    attributes: { pads: [0, 2 ** 31 - 1], strides: [2 ** 31 - 1] },
    inputs: [ramp(1, 1, 3), digits],
    error: /spans 2147483650 positions/,
  }),
  ...[Conv, ConvTranspose].map((operator) =>
    spec(operator, "refuses a dilation whose positions pass int32", {
      attributes: { auto_pad: "SAME_LOWER", dilations: [2 ** 31 - 1] },
      inputs: [ramp(1, 1, 3), ramp(1, 1, 5)],
      error: /spans 8589934591 positions/,
    }),
  ),
  spec(Conv, "pads a picture", {
    attributes: { pads: [1, 1, 1, 1], kernel_shape: [3, 3] },
    inputs: [ramp(1, 1, 3, 3), filled(1, 1, 1, 3, 3)],
    expected: [float32([12, 21, 16, 27, 45, 33, 24, 39, 28], [1, 1, 3, 3])],
  }),
  spec(Conv, "mixes the channels of each image, and adds a bias", {
    inputs: [ramp(2, 2, 1, 2), float32([1, 10, -1, 0], [2, 2, 1, 1]), float32([100, 0.5])],
    expected: [float32([131, 142, -0.5, -1.5, 175, 186, -4.5, -5.5], [2, 2, 1, 2])],
  }),
  spec(Conv, "keeps groups apart", {
    attributes: { group: 2 },
    inputs: [float32([1, 2, NAN, 4], [1, 4, 1, 1]), ramp(4, 2, 1, 1)],
    expected: [float32([5, 11, NAN, NAN], [1, 4, 1, 1])],
  }),
  spec(Conv, "is depthwise with a multiplier", {
    attributes: { group: 2, pads: [0, 1, 1, 0], strides: [1, 2] },
    inputs: [mixed(1, 2, 2, 3), mixed(4, 1, 2, 2), ramp(4)],
    expected: [
      float32(
        [
          1.3125, 1, 1.5, 1.03125, 1.9375, 2.09375, 2.125, 2.5, 3.046875, 3.46875, 3.3125, 3.6875,
          4.5625, 3.953125, 3.453125, 3.125,
        ],
        [1, 4, 2, 2],
      ),
    ],
  }),
  spec(Conv, "treats each of three axes by its own attributes", {
    attributes: { pads: [1, 0, 0, 0, 0, 1], strides: [2, 1, 1], dilations: [1, 2, 1] },
    inputs: [mixed(1, 2, 3, 3, 2), mixed(2, 2, 2, 2, 2)],
    expected: [
      float32(
        [-0.890625, 0.1875, -2.578125, 1.484375, 1.484375, -1.21875, 2.6875, -0.9375],
        [1, 2, 2, 1, 2],
      ),
    ],
  }),
  spec(Conv, "takes an empty batch", {
    inputs: [ramp(0, 1, 3), digits],
    expected: [ramp(0, 1, 2)],
  }),
  spec(Conv, "gives the bias where there are no input channels", {
    inputs: [ramp(1, 0, 2), ramp(1, 0, 1), float32([3])],
    expected: [filled(3, 1, 1, 2)],
  }),
  spec(Conv, "does not accumulate in float16", {
    inputs: [float16([2048, 1, 1], [1, 1, 3]), float16([1, 1, 1], [1, 1, 3])],
    expected: [float16([2050], [1, 1, 1])],
  }),
  spec(Conv, "keeps the precision of float64", {
    inputs: [float64([1, 2 ** -40], [1, 1, 2]), float64([1, 1], [1, 1, 2])],
    expected: [float64([1 + 2 ** -40], [1, 1, 1])],
  }),
  spec(Conv, "refuses the wrong number of channels", {
    inputs: [ramp(1, 2, 3), digits],
    error: /has 2 channels/,
  }),
  spec(Conv, "refuses an input smaller than its kernel", {
    inputs: [ramp(1, 1, 1), digits],
    error: /does not fit/,
  }),

  slides(ConvTranspose, "adds where windows overlap", {}, 3, [10, 21, 32, 3]),
  slides(ConvTranspose, "leaves gaps between strides", { strides: [3] }, 2, [10, 1, 0, 20, 2]),
  slides(ConvTranspose, "dilates", { dilations: [2] }, 3, [10, 20, 31, 2, 3]),
  slides(ConvTranspose, "crops its pads", { strides: [2], pads: [1, 2] }, 3, [1, 20, 2]),
  slides(
    ConvTranspose,
    "adds output_padding at the end",
    { strides: [2], output_padding: [1] },
    2,
    [10, 1, 20, 2, 0],
  ),
  slides(
    ConvTranspose,
    "crops the start to fit output_shape",
    { output_shape: [3] },
    3,
    [21, 32, 3],
  ),
  slides(
    ConvTranspose,
    "crops the end for SAME_UPPER",
    { auto_pad: "SAME_UPPER" },
    3,
    [10, 21, 32],
  ),
  slides(
    ConvTranspose,
    "multiplies the size by the stride for SAME_UPPER",
    { auto_pad: "SAME_UPPER", strides: [3] },
    2,
    [10, 1, 0, 20, 2, 0],
  ),
  slides(
    ConvTranspose,
    "crops the start for SAME_LOWER",
    { auto_pad: "SAME_LOWER" },
    3,
    [21, 32, 3],
  ),
  spec(ConvTranspose, "gives each group its own weights and biases", {
    attributes: { group: 2, strides: [1, 2] },
    inputs: [mixed(2, 4, 1, 2), mixed(4, 2, 1, 2), ramp(4)],
    expected: [
      float32(
        [
          1.171875, 1.0625, 0.734375, 2.15625, 2.21875, 2.109375, 1.125, 2.546875, 2.53125, 2.4375,
          3.1875, 2.765625, 4.140625, 4.046875, 4.140625, 3.71875, 0.859375, 1.84375, 1.484375,
          0.28125, 1.4375, 2.421875, 3, 1.796875, 3, 2.671875, 3.65625, 3, 4.140625, 3.8125,
          4.140625, 3.484375,
        ],
        [2, 4, 1, 4],
      ),
    ],
  }),
  spec(ConvTranspose, "treats each of three axes by its own attributes", {
    attributes: { strides: [2, 1, 1], pads: [1, 0, 0, 0, 1, 0], dilations: [1, 1, 2] },
    inputs: [mixed(1, 2, 2, 2, 1), mixed(2, 1, 2, 2, 2)],
    expected: [
      float32(
        [
          0, 0, -0.65625, -0.265625, 0, -0.046875, 0.703125, 0, -0.875, 0.34375, 0, -0.484375,
          0.234375, 0, 0.78125, -0.3125, 0, 0.453125,
        ],
        [1, 1, 3, 2, 3],
      ),
    ],
  }),
  spec(ConvTranspose, "takes an empty batch", {
    inputs: [ramp(0, 1, 3), digits],
    expected: [ramp(0, 1, 4)],
  }),
];
