import { Compress, NonZero, Unique } from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import { BIG, bool, float32, int32, int64, NAN, ramp, string } from "../tensors.ts";

export const searchCases = [
  spec(NonZero, "lists coordinates by axis, with NaN and without -0", {
    inputs: [float32([0, 2, -0, NAN, 0, -1], [2, 3])],
    expected: [int64([0, 1, 1, 1, 0, 2], [2, 3])],
  }),
  spec(NonZero, "finds nothing", {
    inputs: [int64([0, 0], [1, 2])],
    expected: [int64([], [2, 0])],
  }),
  spec(NonZero, "gives a scalar no coordinates", {
    inputs: [bool(1)],
    expected: [int64([], [0, 1])],
  }),
  spec(NonZero, "skips empty strings", {
    inputs: [string(["", "0"])],
    expected: [int64([1], [1, 1])],
  }),

  spec(Compress, "picks columns", {
    attributes: { axis: -1 },
    inputs: [ramp(2, 3), bool([1, 0, 1])],
    expected: [float32([1, 3, 4, 6], [2, 2])],
  }),
  spec(Compress, "flattens without an axis, and drops what the condition does not reach", {
    inputs: [ramp(2, 3), bool([0, 1, 0, 1])],
    expected: [float32([2, 4])],
  }),
  spec(Compress, "picks no rows", {
    attributes: { axis: 0 },
    inputs: [ramp(2, 3), bool([0, 0, 0])],
    expected: [ramp(0, 3)],
  }),
  spec(Compress, "refuses to pick beyond the end", {
    inputs: [ramp(1), bool([1, 1])],
    error: /out of range/,
  }),

  spec(Unique, "sorts", {
    inputs: [int32([10, 9, 9, -3, 10, 9], [2, 3])],
    expected: [int32([-3, 9, 10]), int64([3, 1, 0]), int64([2, 1, 1, 0, 2, 1]), int64([1, 3, 2])],
  }),
  spec(Unique, "keeps the order of first occurrence", {
    attributes: { sorted: 0 },
    inputs: [int64([BIG + 1n, BIG, BIG + 1n])],
    expected: [int64([BIG + 1n, BIG]), int64([0, 1]), int64([0, 1, 0]), int64([2, 1])],
  }),
  spec(Unique, "compares whole columns", {
    attributes: { axis: -1 },
    inputs: [float32([1, 1, 1, 5, 4, 5], [2, 3])],
    expected: [float32([1, 1, 4, 5], [2, 2]), int64([1, 0]), int64([1, 0, 1]), int64([1, 2])],
  }),
  spec(Unique, "has one NaN and one zero", {
    inputs: [float32([NAN, 0, NAN, -0])],
    expected: [float32([0, NAN])],
  }),
  spec(Unique, "sorts strings by code point", {
    inputs: [string(["\u{1f600}", "ab", "\uff21", "a", "B"])],
    expected: [string(["B", "a", "ab", "\uff21", "\u{1f600}"])],
  }),
  spec(Unique, "takes no elements", {
    inputs: [ramp(0, 2)],
    expected: [ramp(0), int64([]), int64([]), int64([])],
  }),
];
