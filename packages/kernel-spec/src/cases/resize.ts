import type { GraphNode } from "@sardonyx/core";
import { Resize } from "@sardonyx/core/operators";
import { type SpecCase, spec } from "../spec.ts";
import { float32, int64, mixed, ramp, uint8 } from "../tensors.ts";

/**
 * Resizes the row 1, 2, 3 and so on. A number as the target is a scale; without one, the result's
 * length is the size.
 */
function resizes(
  title: string,
  attributes: GraphNode["attributes"],
  size: number,
  expected: number[],
  scale?: number,
): SpecCase {
  const target = scale ? [float32([1, scale])] : [undefined, int64([1, expected.length])];
  return spec(Resize, title, {
    attributes,
    inputs: [ramp(1, size), undefined, ...target],
    expected: [float32(expected, [1, expected.length])],
  });
}

const nearest = (nearest_mode: string) => ({
  nearest_mode,
  coordinate_transformation_mode: "asymmetric",
});
const linear = (coordinate_transformation_mode: string) => ({
  mode: "linear",
  coordinate_transformation_mode,
});
const picture = mixed(1, 1, 2, 4);

export const resizeCases = [
  resizes("repeats the nearest entry by default", {}, 2, [1, 1, 1, 2, 2, 2], 3),
  resizes("rounds the size down", {}, 4, [1, 3], 0.6),
  resizes("rounds halves down", nearest("round_prefer_floor"), 2, [1, 1, 1, 2, 2, 2, 2, 2]),
  resizes("rounds halves up", nearest("round_prefer_ceil"), 2, [1, 1, 2, 2, 2, 2, 2, 2]),
  resizes("rounds down", nearest("floor"), 2, [1, 1, 1, 1, 2, 2, 2, 2]),
  resizes("rounds up", nearest("ceil"), 2, [1, 2, 2, 2, 2, 2, 2, 2]),
  resizes(
    "finds the exact ties of a size, and rounds them down",
    {},
    14,
    [1, 3, 4, 6, 7, 9, 11, 12, 14],
  ),
  resizes(
    "finds the exact ties of a size, and rounds them up",
    { nearest_mode: "round_prefer_ceil" },
    26,
    [2, 4, 6, 9, 11, 14, 16, 18, 21, 23, 25],
  ),
  resizes("blends by half_pixel", linear("half_pixel"), 2, [1, 1.25, 1.75, 2]),
  resizes("blends by align_corners", linear("align_corners"), 2, [1, 1.25, 1.5, 1.75, 2]),
  resizes("blends by asymmetric", linear("asymmetric"), 2, [1, 1.5, 2, 2]),
  resizes("shrinks to the middle by half_pixel", linear("half_pixel"), 4, [2.5]),
  resizes("shrinks to the start by pytorch_half_pixel", linear("pytorch_half_pixel"), 4, [1]),
  resizes("stays centred by half_pixel_symmetric", linear("half_pixel_symmetric"), 5, [2, 4], 0.5),
  resizes(
    "does not round up a whole coordinate of half_pixel_symmetric",
    { nearest_mode: "ceil", coordinate_transformation_mode: "half_pixel_symmetric" },
    3,
    [1, 2, 3, 3],
    1.5,
  ),
  resizes("uses the scale, not the ratio of the sizes", linear("half_pixel"), 5, [1.5, 3.5], 0.5),
  spec(Resize, "blends two axes", {
    attributes: linear("align_corners"),
    inputs: [ramp(1, 1, 2, 2), undefined, undefined, int64([1, 1, 3, 3])],
    expected: [float32([1, 1.5, 2, 2, 2.5, 3, 3, 3.5, 4], [1, 1, 3, 3])],
  }),
  spec(Resize, "crops, and extrapolates outside", {
    attributes: { ...linear("tf_crop_and_resize"), extrapolation_value: 9 },
    inputs: [ramp(1, 3), float32([0, 0.25, 1, 1.25]), undefined, int64([1, 3])],
    expected: [float32([1.5, 2.5, 9], [1, 3])],
  }),
  spec(Resize, "keeps the aspect ratio of the named axes", {
    attributes: { axes: [-1, -2], keep_aspect_ratio_policy: "not_larger" },
    inputs: [ramp(1, 1, 2), undefined, undefined, int64([4, 9])],
    expected: [float32([1, 1, 2, 2, 1, 1, 2, 2], [1, 2, 4])],
  }),
  spec(Resize, "takes empty tensors for what is omitted", {
    inputs: [ramp(1, 2), float32([]), float32([]), int64([1, 4])],
    expected: [float32([1, 1, 2, 2], [1, 4])],
  }),
  spec(Resize, "takes an empty batch", {
    inputs: [ramp(0, 2), undefined, float32([1, 2])],
    expected: [ramp(0, 4)],
  }),
  spec(Resize, "repeats uint8", {
    inputs: [uint8([7, 255]), undefined, float32([2])],
    expected: [uint8([7, 7, 255, 255])],
  }),
  spec(Resize, "blends uint8", {
    attributes: { mode: "linear" },
    inputs: [uint8([0, 200], [1, 2]), undefined, float32([1, 2])],
    expected: [uint8([0, 50, 150, 200], [1, 4])],
  }),
  spec(Resize, "blends by a cubic", {
    attributes: { mode: "cubic" },
    inputs: [picture, undefined, undefined, int64([1, 1, 3, 5])],
    expected: [
      float32(
        [
          0.01194792, 0.8541289, 0.2055801, -0.3569172, 0.6294665, -0.4281563, 0.276547, 0.5058594,
          0.2395158, 0.1136095, -0.8682609, -0.3010345, 0.8061391, 0.8359489, -0.4022475,
        ],
        [1, 1, 3, 5],
      ),
    ],
  }),
  spec(Resize, "blends by another cubic, without what is outside", {
    attributes: { mode: "cubic", cubic_coeff_a: -0.5, exclude_outside: 1 },
    inputs: [picture, undefined, float32([1, 1, 1, 1.5])],
    expected: [
      float32(
        [
          -0.05756555, 0.4852941, 0.7650462, -0.2650463, 0.0147059, 0.5575658, -0.8075656,
          -0.3897059, 0.295428, 0.9771416, 0.3897059, -0.3322369,
        ],
        [1, 1, 2, 6],
      ),
    ],
  }),
  spec(Resize, "widens its filter to antialias", {
    attributes: { mode: "linear", antialias: 1 },
    inputs: [mixed(1, 1, 4, 6), undefined, undefined, int64([1, 1, 2, 2])],
    expected: [float32([-0.1163195, 0.1892361, -0.078125, 0.109375], [1, 1, 2, 2])],
  }),
  spec(Resize, "refuses both scales and sizes", {
    inputs: [ramp(2), undefined, float32([2]), int64([4])],
    error: /exactly one of scales and sizes/,
  }),
];
