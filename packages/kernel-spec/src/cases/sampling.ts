import { AffineGrid, GridSample } from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import { float32, INF, int64, mixed, ramp, uint8 } from "../tensors.ts";

const image = ramp(1, 1, 2, 3);
const grid = float32([-1, -1, 0.25, 0.5, 1.5, -0.25, -2.75, 3], [1, 1, 4, 2]);

export const samplingCases = [
  spec(GridSample, "blends with zeros outside", {
    inputs: [image, grid],
    expected: [float32([0.25, 5.375, 0, 0], [1, 1, 1, 4])],
  }),
  spec(GridSample, "aligns corners", {
    attributes: { align_corners: 1 },
    inputs: [image, grid],
    expected: [float32([1, 4.5, 2.0625, 0], [1, 1, 1, 4])],
  }),
  spec(GridSample, "repeats the border", {
    attributes: { padding_mode: "border" },
    inputs: [image, grid],
    expected: [float32([1, 5.375, 3.75, 4], [1, 1, 1, 4])],
  }),
  spec(GridSample, "reflects at the edges", {
    attributes: { padding_mode: "reflection" },
    inputs: [image, grid],
    expected: [float32([1, 5.375, 3.5, 3], [1, 1, 1, 4])],
  }),
  spec(GridSample, "reflects at the centres of aligned corners", {
    attributes: { padding_mode: "reflection", align_corners: 1 },
    inputs: [image, grid],
    expected: [float32([1, 4.5, 3.625, 2.75], [1, 1, 1, 4])],
  }),
  spec(GridSample, "is cubic", {
    attributes: { mode: "cubic" },
    inputs: [image, grid],
    expected: [float32([0.0625, 5.865723, -0.4437103, 0], [1, 1, 1, 4])],
    tolerance: { absolute: 1e-5, relative: 1e-5 },
  }),
  spec(GridSample, "is cubic at the border", {
    attributes: { mode: "cubic", padding_mode: "border" },
    inputs: [image, grid],
    expected: [float32([0.625, 5.470215, 3.679688, 4], [1, 1, 1, 4])],
    tolerance: { absolute: 1e-5, relative: 1e-5 },
  }),
  spec(GridSample, "takes volumes, and a grid for each image", {
    inputs: [ramp(2, 2, 2, 2, 2), mixed(2, 1, 1, 2, 3)],
    expected: [
      float32(
        [2.3125, 3.828125, 6.3125, 9.953125, 8.15625, 11.71875, 11.15625, 16.71875],
        [2, 2, 1, 1, 2],
      ),
    ],
  }),
  spec(GridSample, "rounds halves to even, and keeps int64 exact", {
    attributes: { mode: "nearest" },
    inputs: [
      int64(
        [1152921504606846977n, 1152921504606846978n, 1152921504606846979n, 1152921504606846980n],
        [1, 1, 4],
      ),
      float32([-0.5, 0, 0.5, 2], [1, 4, 1]),
    ],
    expected: [
      int64([1152921504606846977n, 1152921504606846979n, 1152921504606846979n, 0], [1, 1, 4]),
    ],
  }),
  spec(GridSample, "blends integers as floats", {
    inputs: [uint8([10, 21], [1, 1, 2]), float32([0], [1, 1, 1])],
    expected: [uint8([15], [1, 1, 1])],
  }),
  spec(GridSample, "reaches the border from infinity", {
    attributes: { padding_mode: "border" },
    inputs: [ramp(1, 1, 3), float32([-INF, INF], [1, 2, 1])],
    expected: [float32([1, 3], [1, 1, 2])],
  }),
  spec(GridSample, "refuses a grid of the wrong rank", {
    inputs: [image, ramp(1, 1, 1, 3)],
    error: /grid must have shape/,
  }),

  spec(AffineGrid, "maps the centres of pixels", {
    inputs: [ramp(1, 2, 3), int64([1, 1, 2, 3])],
    expected: [
      float32(
        [
          1.333333, 0.833333, 2, 3.5, 2.666667, 6.166667, 3.333333, 5.833333, 4, 8.5, 4.666667,
          11.16667,
        ],
        [1, 2, 3, 2],
      ),
    ],
  }),
  spec(AffineGrid, "aligns the corners of a volume", {
    attributes: { align_corners: 1 },
    inputs: [mixed(1, 3, 4), int64([1, 1, 2, 2, 2])],
    expected: [
      float32(
        [
          0, -0.625, -1.25, 0, -2.125, 0, 1.75, -0.375, -2.5, 1.75, -1.875, -1.25, -0.75, 1.375,
          -0.75, -0.75, -0.125, 0.5, 1, 1.625, -2, 1, 0.125, -0.75,
        ],
        [1, 2, 2, 2, 3],
      ),
    ],
  }),
  spec(AffineGrid, "refuses a matrix of the wrong size", {
    inputs: [ramp(1, 3, 4), int64([1, 1, 2, 2])],
    error: /theta must have shape/,
  }),
];
