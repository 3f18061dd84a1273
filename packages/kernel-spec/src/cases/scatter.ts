import { ScatterElements, ScatterND } from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { BIG, bool, float32, int32, int64, ramp, string, uint8 } from "../tensors.ts";

const REDUCED = { add: [1, 10, 3], mul: [1, -18, 3], max: [1, 9, 3], min: [1, -1, 3] };

export const scatterCases = [
  spec(ScatterElements, "updates along the last axis, from either end", {
    attributes: { axis: -1 },
    inputs: [ramp(2, 3), int32([-1, 0], [2, 1]), float32([8, 9], [2, 1])],
    expected: [float32([1, 2, 8, 9, 5, 6], [2, 3])],
  }),
  spec(ScatterElements, "takes indices that are smaller on the other axes", {
    inputs: [ramp(2, 3), int64([1, 0], [1, 2]), float32([8, 9], [1, 2])],
    expected: [float32([1, 9, 3, 8, 5, 6], [2, 3])],
  }),
  ...Object.entries(REDUCED).map(([reduction, result]) =>
    spec(ScatterElements, `combines repeated updates with ${reduction}`, {
      attributes: { reduction },
      inputs: [ramp(3), int64([1, 1]), float32([9, -1])],
      expected: [float32(result)],
    }),
  ),
  spec(ScatterElements, "adds booleans as Or does", {
    attributes: { reduction: "add" },
    inputs: [bool([1, 0, 0]), int64([0, 1]), bool([1, 1])],
    expected: [bool([1, 1, 0])],
  }),
  spec(ScatterElements, "refuses an index out of range", {
    inputs: [ramp(3), int64([3]), ramp(1)],
    error: /out of range/,
  }),
  spec(ScatterElements, "refuses too few updates", {
    inputs: [ramp(3), int64([0, 1]), ramp(1)],
    error: /updates/,
  }),

  spec(ScatterND, "replaces rows", {
    inputs: [ramp(3, 2), int64([-1, 0], [2, 1]), float32([7, 8, 9, 10], [2, 2])],
    expected: [float32([9, 10, 3, 4, 7, 8], [3, 2])],
  }),
  spec(ScatterND, "replaces one string", {
    inputs: [string(["a", "b"], [1, 2]), int64([0, 1]), string("c")],
    expected: [string(["a", "c"], [1, 2])],
  }),
  spec(ScatterND, "adds int64 exactly", {
    attributes: { reduction: "add" },
    inputs: [int64([BIG, 0]), int64([0, 0], [2, 1]), int64([1, 2])],
    expected: [int64([BIG + 3n, 0])],
  }),
  spec(ScatterND, "wraps a product of bytes", {
    attributes: { reduction: "mul" },
    inputs: [uint8([20]), int64([0], [1, 1]), uint8([13])],
    expected: [uint8([4])],
  }),
  spec(ScatterND, "takes no updates", {
    inputs: [ramp(2, 2), int64([], [0, 1]), ramp(0, 2)],
    expected: [ramp(2, 2)],
  }),
  spec(ScatterND, "refuses a coordinate out of range", {
    inputs: [ramp(2, 2), int64([0, 2], [1, 2]), ramp(1)],
    error: /out of range/,
  }),
  spec(ScatterND, "refuses to multiply strings", {
    attributes: { reduction: "mul" },
    inputs: [string(["a"]), int64([0]), string("b")],
    error: /no reduction/,
  }),
];
