import { Concat, Expand, Slice, Split, Tile, Transpose } from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import {
  BIG,
  bool,
  float32,
  INT64_MAX,
  INT64_MIN,
  int32,
  int64,
  ramp,
  stored,
  string,
  uint8,
} from "../tensors.ts";

export const movementCases = [
  spec(Transpose, "reverses the axes by default", {
    inputs: [ramp(2, 3)],
    expected: [float32([1, 4, 2, 5, 3, 6], [3, 2])],
  }),
  spec(Transpose, "takes output axis i from input axis perm[i]", {
    attributes: { perm: [2, 0, 1] },
    inputs: [ramp(2, 2, 3)],
    expected: [float32([1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12], [3, 2, 2])],
  }),
  spec(Transpose, "takes rank 8", {
    inputs: [ramp(2, 1, 1, 2, 1, 1, 1, 2)],
    expected: [float32([1, 5, 3, 7, 2, 6, 4, 8], [2, 1, 1, 1, 2, 1, 1, 2])],
  }),
  spec(Transpose, "takes a scalar", { inputs: [float32(3)], expected: [float32(3)] }),
  spec(Transpose, "takes an empty tensor", { inputs: [ramp(0, 3)], expected: [ramp(3, 0)] }),
  spec(Transpose, "moves bytes", {
    inputs: [uint8([1, 2, 3, 255], [2, 2])],
    expected: [uint8([1, 3, 2, 255], [2, 2])],
  }),
  spec(Transpose, "moves packed elements", {
    inputs: [stored("uint4", [0x21, 0x43], [2, 2])],
    expected: [stored("uint4", [0x31, 0x42], [2, 2])],
  }),

  spec(Slice, "takes the first axes by default", {
    inputs: [ramp(3, 3), int64([1, 0]), int64([3, -1])],
    expected: [float32([4, 5, 7, 8], [2, 2])],
  }),
  spec(Slice, "steps along a negative axis, with int32 bounds", {
    inputs: [ramp(2, 5), int32([0]), int32([1000]), int32([-1]), int32([2])],
    expected: [float32([1, 3, 5, 6, 8, 10], [2, 3])],
  }),
  spec(Slice, "reverses between the limits of int64", {
    inputs: [ramp(5), int64([INT64_MAX]), int64([INT64_MIN]), undefined, int64([-2])],
    expected: [float32([5, 3, 1])],
  }),
  spec(Slice, "is empty if it starts after its end", {
    inputs: [ramp(3, 2), int64([2]), int64([1])],
    expected: [ramp(0, 2)],
  }),
  spec(Slice, "reverses an empty axis", {
    inputs: [ramp(0, 2), int64([-1]), int64([INT64_MIN]), int64([0]), int64([-1])],
    expected: [ramp(0, 2)],
  }),
  spec(Slice, "refuses a step of 0", {
    inputs: [ramp(3), int64([0]), int64([3]), int64([0]), int64([0])],
    error: /must not be 0/,
  }),

  spec(Concat, "joins along a negative axis, skipping an empty input", {
    attributes: { axis: -1 },
    inputs: [ramp(2, 2), ramp(2, 0), float32([8, 9], [2, 1])],
    expected: [float32([1, 2, 8, 3, 4, 9], [2, 3])],
  }),
  spec(Concat, "keeps int64 exact", {
    attributes: { axis: 0 },
    inputs: [int64([BIG + 1n]), int64([-1, 2])],
    expected: [int64([BIG + 1n, -1, 2])],
  }),
  spec(Concat, "joins strings", {
    attributes: { axis: 0 },
    inputs: [string(["a"]), string(["b"])],
    expected: [string(["a", "b"])],
  }),
  spec(Concat, "refuses sizes that differ on another axis", {
    attributes: { axis: 0 },
    inputs: [ramp(1, 2), ramp(1, 3)],
    error: /same sizes/,
  }),
  spec(Split, "makes the last part smaller", {
    attributes: { num_outputs: 3 },
    inputs: [ramp(5)],
    expected: [float32([1, 2]), float32([3, 4]), float32([5])],
  }),
  spec(Split, "takes sizes, of which one is 0", {
    attributes: { axis: -1 },
    inputs: [ramp(2, 3), int64([1, 0, 2])],
    expected: [float32([1, 4], [2, 1]), ramp(2, 0), float32([2, 3, 5, 6], [2, 2])],
  }),
  spec(Split, "refuses sizes that do not add up", {
    inputs: [ramp(3), int64([2])],
    error: /add up to 2/,
  }),

  spec(Expand, "broadcasts both ways", {
    inputs: [ramp(2, 1), int64([2, 1, 2])],
    expected: [float32([1, 1, 2, 2, 1, 1, 2, 2], [2, 2, 2])],
  }),
  spec(Expand, "keeps axes that the shape lacks", {
    inputs: [ramp(2, 2), int64([1])],
    expected: [ramp(2, 2)],
  }),
  spec(Expand, "expands to nothing", {
    inputs: [ramp(1, 2), int64([0, 1])],
    expected: [ramp(0, 2)],
  }),
  spec(Expand, "takes bool", { inputs: [bool(1), int64([3])], expected: [bool([1, 1, 1])] }),
  spec(Tile, "repeats whole axes", {
    inputs: [ramp(2, 2), int64([2, 2])],
    expected: [float32([1, 2, 1, 2, 3, 4, 3, 4, 1, 2, 1, 2, 3, 4, 3, 4], [4, 4])],
  }),
  spec(Tile, "takes rank 8", {
    inputs: [ramp(1, 1, 1, 2, 1, 1, 1, 1), int64([2, 1, 1, 1, 1, 1, 1, 2])],
    expected: [float32([1, 1, 2, 2, 1, 1, 2, 2], [2, 1, 1, 2, 1, 1, 1, 2])],
  }),
  spec(Tile, "repeats no times", { inputs: [ramp(2, 2), int64([0, 1])], expected: [ramp(0, 2)] }),
];
