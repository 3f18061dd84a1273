import { TopK, Trilu } from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import {
  BIG,
  bool,
  float32,
  INF,
  INT64_MAX,
  INT64_MIN,
  int64,
  NAN,
  ramp,
  string,
  uint8,
} from "../tensors.ts";

export const selectionCases = [
  spec(TopK, "takes the largest of each row, and the first of equal ones", {
    inputs: [float32([1, 3, 2, 3, 5, 5, 5, 5], [2, 4]), int64([2])],
    expected: [float32([3, 3, 5, 5], [2, 2]), int64([1, 3, 0, 1], [2, 2])],
  }),
  spec(TopK, "takes the smallest along the first axis", {
    attributes: { axis: -2, largest: 0 },
    inputs: [uint8([9, 1, 4, 255, 4, 0], [3, 2]), int64([2])],
    expected: [uint8([4, 0, 4, 1], [2, 2]), int64([1, 2, 2, 0], [2, 2])],
  }),
  spec(TopK, "finds the best at both ends of a long row", {
    inputs: [float32([8, 1, 2, 3, 4, 5, 6, 7, 7, 0, 9]), int64([3])],
    expected: [float32([9, 8, 7]), int64([10, 0, 7])],
  }),
  spec(TopK, "ranks NaN above infinity", {
    inputs: [float32([1, INF, NAN, -INF]), int64([4])],
    expected: [float32([NAN, INF, 1, -INF]), int64([2, 1, 0, 3])],
  }),
  spec(TopK, "tells int64 values apart above 2^53", {
    inputs: [int64([BIG, BIG + 1n]), int64([1])],
    expected: [int64([BIG + 1n]), int64([1])],
  }),
  spec(TopK, "takes none", {
    inputs: [ramp(2, 3), int64([0])],
    expected: [ramp(2, 0), int64([], [2, 0])],
  }),
  spec(TopK, "refuses more than the axis has", { inputs: [ramp(3), int64([4])], error: /K is 4/ }),
  spec(TopK, "refuses a negative K", { inputs: [ramp(3), int64([-1])], error: /K is -1/ }),

  spec(Trilu, "keeps the upper triangle of each matrix", {
    inputs: [ramp(2, 2, 3)],
    expected: [float32([1, 2, 3, 0, 5, 6, 7, 8, 9, 0, 11, 12], [2, 2, 3])],
  }),
  spec(Trilu, "keeps what is below a lower diagonal", {
    attributes: { upper: 0 },
    inputs: [ramp(3, 2), int64(-1)],
    expected: [float32([0, 0, 3, 0, 5, 6], [3, 2])],
  }),
  spec(Trilu, "zeroes infinities and NaN", {
    inputs: [float32([-INF, -INF, NAN, INF], [2, 2]), int64(1)],
    expected: [float32([0, -INF, 0, 0], [2, 2])],
  }),
  spec(Trilu, "keeps all for the least k", {
    inputs: [ramp(2, 2), int64(INT64_MIN)],
    expected: [ramp(2, 2)],
  }),
  spec(Trilu, "keeps nothing for the greatest k", {
    inputs: [bool([1, 1, 1, 1], [2, 2]), int64(INT64_MAX)],
    expected: [bool([0, 0, 0, 0], [2, 2])],
  }),
  spec(Trilu, "blanks strings", {
    inputs: [string(["a", "b"], [2, 1])],
    expected: [string(["a", ""], [2, 1])],
  }),
  spec(Trilu, "takes an empty matrix", { inputs: [ramp(0, 3)], expected: [ramp(0, 3)] }),
  spec(Trilu, "refuses a vector", { inputs: [ramp(3)], error: /two axes/ }),
];
