import { MaxRoiPool, NonMaxSuppression, RoiAlign } from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import { float32, int64, mixed, ramp } from "../tensors.ts";

const images = mixed(2, 1, 4, 5);
const regions = float32([0.5, 0, 3.25, 2.5, -3, 1, 2, 9], [2, 4]);
const boxes = float32([0, 0, 2, 2, 2, 1, 0, 0, 0, 5, 2, 7, 0, 0, 2, 2], [1, 4, 4]);
const scores = float32([0.75, 0.5, 0.25, 0.75, 0, 0.25, 1, 0.5], [1, 2, 4]);

export const detectionCases = [
  spec(MaxRoiPool, "rounds corners, and gives 0 for a bin outside", {
    attributes: { pooled_shape: [2, 2], spatial_scale: 0.5 },
    inputs: [images, float32([1, 1, 0, 7, 5, 0, 6, 2, 16, 4], [2, 5])],
    expected: [float32([0.75, 0.375, 1, 0.625, -0.125, 0, 0, 0], [2, 1, 2, 2])],
  }),
  spec(MaxRoiPool, "refuses an image out of range", {
    attributes: { pooled_shape: [1, 1] },
    inputs: [images, float32([2, 0, 0, 1, 1], [1, 5])],
    error: /batch index 2/,
  }),

  spec(RoiAlign, "adapts its samples to each region", {
    attributes: { output_height: 2, output_width: 2 },
    inputs: [images, regions, int64([1, 0])],
    expected: [
      float32([0.04864502, 0.2753906, -0.3515625, 0.4199219, 0, 0.2847222, 0, 0], [2, 1, 2, 2]),
    ],
  }),
  spec(RoiAlign, "scales, and leaves out the shift", {
    attributes: {
      output_height: 2,
      output_width: 2,
      sampling_ratio: 2,
      spatial_scale: 0.5,
      coordinate_transformation_mode: "output_half_pixel",
    },
    inputs: [images, regions, int64([1, 0])],
    expected: [
      float32(
        [0.02709961, 0.03515625, -0.3938599, 0.1132812, 0.34375, 0.21875, 0.4375, 0.40625],
        [2, 1, 2, 2],
      ),
    ],
  }),
  spec(RoiAlign, "takes the largest weighted pixel", {
    attributes: { output_height: 2, output_width: 2, mode: "max" },
    inputs: [images, regions, int64([1, 0])],
    expected: [float32([0.65625, 0.4492188, 0.02197266, 0.5053711, 0, 0.875, 0, 0], [2, 1, 2, 2])],
  }),
  spec(RoiAlign, "takes a region far larger than the image", {
    inputs: [
      images,
      float32([-1000000000, -1000000000, 1000000000, 1000000000], [1, 4]),
      int64([0]),
    ],
    expected: [float32([0], [1, 1, 1, 1])],
  }),
  spec(RoiAlign, "takes no regions", {
    inputs: [images, ramp(0, 4), int64([])],
    expected: [ramp(0, 1, 1, 1)],
  }),
  spec(RoiAlign, "refuses an image out of range", {
    inputs: [images, regions, int64([0, -1])],
    error: /batch index -1/,
  }),

  spec(NonMaxSuppression, "suppresses within each class, and prefers the first of equals", {
    inputs: [boxes, scores, int64([9]), float32([0.25])],
    expected: [int64([0, 0, 0, 0, 0, 2, 0, 1, 2, 0, 1, 3], [4, 3])],
  }),
  spec(NonMaxSuppression, "keeps an overlap that equals the threshold", {
    inputs: [boxes, scores, int64([9]), float32([0.5])],
    expected: [int64([0, 0, 0, 0, 0, 1, 0, 0, 2, 0, 1, 2, 0, 1, 3, 0, 1, 1], [6, 3])],
  }),
  spec(NonMaxSuppression, "stops at the count, and at the score threshold", {
    inputs: [boxes, scores, int64([2]), float32([1]), float32([0.5])],
    expected: [int64([0, 0, 0, 0, 0, 3, 0, 1, 2], [3, 3])],
  }),
  spec(NonMaxSuppression, "takes centres and sizes, for each image", {
    attributes: { center_point_box: 1 },
    inputs: [
      float32([1, 1, 2, 2, 3, 1, 2, 2, 1, 1, 2, 2, 1.5, 1, 2, 2], [2, 2, 4]),
      ramp(2, 1, 2),
      int64([9]),
    ],
    expected: [int64([0, 0, 1, 0, 0, 0, 1, 0, 1], [3, 3])],
  }),
  spec(NonMaxSuppression, "selects nothing without a count", {
    inputs: [boxes, scores],
    expected: [int64([], [0, 3])],
  }),
  spec(NonMaxSuppression, "refuses an overlap above 1", {
    inputs: [boxes, scores, int64([1]), float32([2])],
    error: /iou_threshold 2/,
  }),
];
