import {
  ConstantOfShape,
  Dropout,
  Flatten,
  Identity,
  Range,
  Reshape,
  Shape,
  Size,
  Squeeze,
  Unsqueeze,
} from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { BIG, bool, filled, float16, float32, int32, int64, ramp, string } from "../tensors.ts";

export const shapeCases = [
  spec(Shape, "lists the sizes", { inputs: [ramp(2, 0, 3)], expected: [int64([2, 0, 3])] }),
  spec(Shape, "is empty for a scalar", { inputs: [float32(1)], expected: [int64([])] }),
  spec(Shape, "clamps start and end", {
    attributes: { start: -2, end: 9 },
    inputs: [ramp(1, 2, 3)],
    expected: [int64([2, 3])],
  }),
  spec(Size, "counts the elements", { inputs: [ramp(2, 3)], expected: [int64(6)] }),
  spec(Size, "is 1 for a scalar", { inputs: [float32(0)], expected: [int64(1)] }),
  spec(Identity, "returns its input", { inputs: [ramp(2, 2)], expected: [ramp(2, 2)] }),
  spec(Identity, "returns strings", { inputs: [string(["a", ""])], expected: [string(["a", ""])] }),

  spec(Reshape, "copies a 0 and infers a -1", {
    inputs: [ramp(2, 3, 2), int64([0, -1])],
    expected: [ramp(2, 6)],
  }),
  spec(Reshape, "makes a scalar", { inputs: [ramp(1, 1), int64([])], expected: [float32(1)] }),
  spec(Reshape, "goes to rank 8", {
    inputs: [ramp(4), int64([1, 2, 1, 1, 1, 1, -1, 1])],
    expected: [ramp(1, 2, 1, 1, 1, 1, 2, 1)],
  }),
  spec(Reshape, "means 0 by 0 with allowzero", {
    attributes: { allowzero: 1 },
    inputs: [ramp(0, 3), int64([3, 0])],
    expected: [ramp(3, 0)],
  }),
  spec(Reshape, "infers a size beside an empty batch", {
    inputs: [ramp(0, 2, 3), int64([0, -1])],
    expected: [ramp(0, 6)],
  }),
  spec(Reshape, "refuses another number of elements", {
    inputs: [ramp(2, 3), int64([4, -1])],
    error: /cannot be reshaped/,
  }),
  spec(Flatten, "keeps the first axis by default", {
    inputs: [ramp(2, 3, 2)],
    expected: [ramp(2, 6)],
  }),
  spec(Flatten, "takes axis 0", {
    attributes: { axis: 0 },
    inputs: [ramp(2, 3)],
    expected: [ramp(1, 6)],
  }),
  spec(Flatten, "takes a negative axis", {
    attributes: { axis: -1 },
    inputs: [ramp(2, 3, 2)],
    expected: [ramp(6, 2)],
  }),
  spec(Squeeze, "removes every axis of size 1 by default", {
    inputs: [ramp(1, 2, 1)],
    expected: [ramp(2)],
  }),
  spec(Squeeze, "takes a negative axis", {
    inputs: [ramp(1, 2, 1), int64([-1])],
    expected: [ramp(1, 2)],
  }),
  spec(Squeeze, "refuses a longer axis", {
    inputs: [ramp(1, 2), int64([1])],
    error: /must have size 1/,
  }),
  spec(Unsqueeze, "counts axes in the result, in any order", {
    inputs: [ramp(2, 3), int64([-1, 0, 2])],
    expected: [ramp(1, 2, 1, 3, 1)],
  }),
  spec(Unsqueeze, "takes a scalar", {
    inputs: [int64(BIG + 1n), int64([0])],
    expected: [int64([BIG + 1n])],
  }),

  spec(ConstantOfShape, "gives float32 zeros by default", {
    inputs: [int64([2, 3])],
    expected: [filled(0, 2, 3)],
  }),
  spec(ConstantOfShape, "makes a scalar of the value's type", {
    attributes: { value: int64([BIG + 1n]) },
    inputs: [int64([])],
    expected: [int64(BIG + 1n)],
  }),
  spec(ConstantOfShape, "takes float16", {
    attributes: { value: float16([1.5]) },
    inputs: [int64([2])],
    expected: [float16([1.5, 1.5])],
  }),
  spec(ConstantOfShape, "makes an empty tensor", {
    inputs: [int64([2, 0])],
    expected: [ramp(2, 0)],
  }),
  spec(ConstantOfShape, "refuses a negative size", {
    inputs: [int64([-2])],
    error: /not a valid shape/,
  }),
  spec(Range, "leaves out its limit", {
    inputs: [float32(1), float32(2), float32(0.25)],
    expected: [float32([1, 1.25, 1.5, 1.75])],
  }),
  spec(Range, "counts down", {
    inputs: [int32(10), int32(3), int32(-3)],
    expected: [int32([10, 7, 4])],
  }),
  spec(Range, "is empty if it steps away", {
    inputs: [int64(3), int64(1), int64(1)],
    expected: [int64([])],
  }),
  spec(Range, "is exact above 2^53", {
    inputs: [int64(BIG), int64(BIG + 2n), int64(1)],
    expected: [int64([BIG, BIG + 1n])],
  }),
  spec(Range, "refuses a step of 0", {
    inputs: [int64(0), int64(1), int64(0)],
    error: /must not be 0/,
  }),

  spec(Dropout, "changes nothing in inference", {
    inputs: [ramp(3), float32(0.9)],
    expected: [ramp(3), bool([1, 1, 1])],
  }),
  spec(Dropout, "changes nothing with training mode off", {
    inputs: [ramp(3), float32(0.9), bool(0)],
    expected: [ramp(3)],
  }),
  spec(Dropout, "keeps everything in training at a ratio of 0", {
    attributes: { seed: 1 },
    inputs: [ramp(3), float32(0), bool(1)],
    expected: [ramp(3), bool([1, 1, 1])],
  }),
];
