import { CenterCropPad, DepthToSpace, SpaceToDepth } from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { float32, int32, int64, ramp } from "../tensors.ts";

const attributes = { blocksize: 2 };

export const rearrangeCases = [
  spec(DepthToSpace, "reads depth, column, row", {
    attributes,
    inputs: [ramp(1, 8, 1, 2)],
    expected: [float32([1, 5, 2, 6, 9, 13, 10, 14, 3, 7, 4, 8, 11, 15, 12, 16], [1, 2, 2, 4])],
  }),
  spec(DepthToSpace, "reads column, row, depth", {
    attributes: { ...attributes, mode: "CRD" },
    inputs: [ramp(1, 8, 1, 2)],
    expected: [float32([1, 3, 2, 4, 5, 7, 6, 8, 9, 11, 10, 12, 13, 15, 14, 16], [1, 2, 2, 4])],
  }),
  spec(DepthToSpace, "takes an empty batch", {
    attributes,
    inputs: [ramp(0, 4, 1, 3)],
    expected: [ramp(0, 1, 2, 6)],
  }),
  spec(DepthToSpace, "refuses a partial block", {
    attributes,
    inputs: [ramp(1, 6, 1, 1)],
    error: /multiple of/,
  }),
  spec(DepthToSpace, "refuses an empty block", {
    attributes: { blocksize: 0 },
    inputs: [ramp(1, 4, 1, 1)],
    error: /blocksize/,
  }),

  spec(SpaceToDepth, "puts the place in a block before the channel", {
    attributes,
    inputs: [ramp(1, 2, 2, 4)],
    expected: [float32([1, 3, 9, 11, 2, 4, 10, 12, 5, 7, 13, 15, 6, 8, 14, 16], [1, 8, 1, 2])],
  }),
  spec(SpaceToDepth, "refuses a partial block", {
    attributes,
    inputs: [ramp(1, 1, 3, 4)],
    error: /multiple of/,
  }),

  spec(CenterCropPad, "crops and pads the odd entry at the end", {
    inputs: [ramp(1, 5), int64([4, 2])],
    expected: [float32([0, 0, 2, 3, 0, 0, 0, 0], [4, 2])],
  }),
  spec(CenterCropPad, "takes axes in any order", {
    attributes: { axes: [-1, 0] },
    inputs: [ramp(3, 2, 1), int32([2, 1])],
    expected: [float32([3, 0, 4, 0], [1, 2, 2])],
  }),
  spec(CenterCropPad, "crops to nothing", { inputs: [ramp(3), int64([0])], expected: [ramp(0)] }),
  spec(CenterCropPad, "refuses too few sizes", {
    inputs: [ramp(2, 2), int64([1])],
    error: /shape must|reshaped/,
  }),
  spec(CenterCropPad, "refuses a negative size", {
    inputs: [ramp(2), int64([-1])],
    error: /valid shape|crop more/,
  }),
];
