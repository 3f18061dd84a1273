import { Gather, GatherElements, GatherND } from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { BIG, float32, int32, int64, ramp, string, uint8 } from "../tensors.ts";

export const gatherCases = [
  spec(Gather, "picks rows, counting negative ones from the end", {
    inputs: [ramp(3, 2), int64([2, -3, -1])],
    expected: [float32([5, 6, 1, 2, 5, 6], [3, 2])],
  }),
  spec(Gather, "drops the axis for a scalar index", {
    attributes: { axis: -1 },
    inputs: [ramp(2, 3), int64(1)],
    expected: [float32([2, 5])],
  }),
  spec(Gather, "puts a matrix of int32 indices in place of an inner axis", {
    attributes: { axis: 1 },
    inputs: [ramp(2, 2, 2), int32([1, 0], [2, 1])],
    expected: [float32([3, 4, 1, 2, 7, 8, 5, 6], [2, 2, 1, 2])],
  }),
  spec(Gather, "takes no indices", { inputs: [ramp(3, 2), int64([])], expected: [ramp(0, 2)] }),
  spec(Gather, "keeps int64 exact", {
    inputs: [int64([0, BIG + 1n]), int64(1)],
    expected: [int64(BIG + 1n)],
  }),
  spec(Gather, "picks bytes", {
    inputs: [uint8([7, 8, 255]), int64([2, 0])],
    expected: [uint8([255, 7])],
  }),
  spec(Gather, "picks strings", {
    inputs: [string(["a", "b"]), int64([1, 1])],
    expected: [string(["b", "b"])],
  }),
  spec(Gather, "refuses an index past the end", {
    inputs: [ramp(3, 2), int64([0, 3])],
    error: /out of range/,
  }),
  spec(Gather, "refuses an index before the start", {
    inputs: [ramp(3), int32([-4])],
    error: /out of range/,
  }),
  spec(Gather, "refuses an index whose low bits are in range", {
    inputs: [ramp(3), int64([2 ** 32])],
    error: /out of range/,
  }),

  spec(GatherElements, "picks along the first axis", {
    inputs: [ramp(3, 2), int64([2, 0, -2, 1], [2, 2])],
    expected: [float32([5, 2, 3, 4], [2, 2])],
  }),
  spec(GatherElements, "takes indices that are smaller on the other axes", {
    attributes: { axis: -2 },
    inputs: [ramp(2, 2, 3), int32([1, 0, 0, 1], [2, 1, 2])],
    expected: [float32([4, 2, 7, 11], [2, 1, 2])],
  }),
  spec(GatherElements, "refuses an index out of range", {
    inputs: [ramp(2), int64([2])],
    error: /out of range/,
  }),

  spec(GatherND, "picks elements, from either end", {
    inputs: [ramp(2, 3), int64([1, 0, -2, -1], [2, 2])],
    expected: [float32([4, 3])],
  }),
  spec(GatherND, "picks the same row twice", {
    inputs: [ramp(2, 2), int64([1, 1], [2, 1, 1])],
    expected: [float32([3, 4, 3, 4], [2, 1, 2])],
  }),
  spec(GatherND, "picks within each batch entry", {
    attributes: { batch_dims: 1 },
    inputs: [ramp(2, 3), int64([2, 0, 1, 1], [2, 2, 1])],
    expected: [float32([3, 1, 5, 5], [2, 2])],
  }),
  spec(GatherND, "takes no indices", {
    inputs: [ramp(2, 3), int64([], [0, 1])],
    expected: [ramp(0, 3)],
  }),
  spec(GatherND, "refuses a coordinate out of range", {
    inputs: [ramp(2, 3), int64([0, 3])],
    error: /out of range/,
  }),
  spec(GatherND, "refuses too many coordinates", {
    inputs: [ramp(2), int64([0, 0])],
    error: /coordinates/,
  }),
];
