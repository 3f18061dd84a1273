import { Det, EyeLike, OneHot, ReverseSequence } from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import {
  BIG,
  bool,
  float16,
  float32,
  float64,
  int32,
  int64,
  NAN,
  ramp,
  string,
} from "../tensors.ts";

export const structureCases = [
  spec(Det, "takes a stack, with a zero pivot, a singular matrix and NaN", {
    inputs: [float32([1, 2, 3, 4, 0, 2, 3, 0, 0, 1, 0, 2, 0, 1, NAN, 1], [4, 2, 2])],
    expected: [float32([-2, -6, 0, NAN])],
  }),
  spec(Det, "is precise past a tiny pivot", {
    inputs: [float64([1e-20, 1, 1, 1, 1, 0, 1, 0, 1], [3, 3])],
    expected: [float64(-2)],
  }),
  spec(Det, "is 1 for an empty matrix", { inputs: [ramp(0, 0)], expected: [float32(1)] }),
  spec(Det, "refuses an oblong matrix", { inputs: [ramp(2, 3)], error: /square/ }),

  spec(EyeLike, "keeps the input's type", {
    inputs: [float16([5, 5, 5, 5], [2, 2])],
    expected: [float16([1, 0, 0, 1], [2, 2])],
  }),
  spec(EyeLike, "fills a lower diagonal in another type", {
    attributes: { dtype: "int64", k: -1 },
    inputs: [ramp(3, 2)],
    expected: [int64([0, 0, 1, 0, 0, 1], [3, 2])],
  }),
  spec(EyeLike, "refuses a vector", { inputs: [ramp(3)], error: /matrix/ }),

  spec(OneHot, "counts negative indices from the end, and ignores those out of range", {
    inputs: [int64([1, -2, 2, -3, BIG]), int64(2), bool([0, 1])],
    expected: [bool([0, 1, 1, 0, 0, 0, 0, 0, 0, 0], [5, 2])],
  }),
  spec(OneHot, "truncates floats, and adds the first axis", {
    attributes: { axis: 0 },
    inputs: [float32([2.9, -0.5]), float16([3.5]), string(["off", "on"])],
    expected: [string(["off", "on", "off", "off", "on", "off"], [3, 2])],
  }),
  spec(OneHot, "takes a scalar", {
    inputs: [int32(1), int32(3), int32([7, 9])],
    expected: [int32([7, 9, 7])],
  }),
  spec(OneHot, "refuses a negative depth", {
    inputs: [int32(1), int32(-1), ramp(2)],
    error: /depth must be/,
  }),
  spec(OneHot, "refuses one value", {
    inputs: [int32(1), int32(3), ramp(1)],
    error: /values must/,
  }),

  spec(ReverseSequence, "reverses the start of each column", {
    inputs: [ramp(3, 3), int64([3, 2, 0])],
    expected: [float32([7, 5, 3, 4, 2, 6, 1, 8, 9], [3, 3])],
  }),
  spec(ReverseSequence, "moves whole steps, with the batch first", {
    attributes: { batch_axis: 0, time_axis: 1 },
    inputs: [ramp(2, 2, 2), int64([1, 2])],
    expected: [float32([1, 2, 3, 4, 7, 8, 5, 6], [2, 2, 2])],
  }),
  spec(ReverseSequence, "refuses a length beyond the axis", {
    inputs: [ramp(2, 1), int64([3])],
    error: /length is 3|index 3 is out of range/,
  }),
];
