import type { Tensor } from "@sardonyx/core";
import {
  ArgMax,
  ArgMin,
  CumProd,
  CumSum,
  ReduceL1,
  ReduceL2,
  ReduceLogSum,
  ReduceLogSumExp,
  ReduceMax,
  ReduceMean,
  ReduceMin,
  ReduceProd,
  ReduceSum,
  ReduceSumSquare,
} from "@sardonyx/core/operators";
import type { Operator } from "@sardonyx/core/plugin";
import { type SpecCase, spec } from "../spec.ts";
import {
  BIG,
  bool,
  filled,
  float16,
  float32,
  INF,
  int32,
  int64,
  NAN,
  ramp,
  uint64,
} from "../tensors.ts";

/** Reduces each row of a matrix. */
function byRows(operator: Operator, title: string, matrix: Tensor, expected: Tensor): SpecCase {
  return spec(operator, title, {
    attributes: { keepdims: 0 },
    inputs: [matrix, int64([-1])],
    expected: [expected],
  });
}

function ofNothing(operator: Operator, identity: number): SpecCase {
  return byRows(operator, `gives ${identity} for an empty axis`, ramp(2, 0), filled(identity, 2));
}

const signed = float32([3, -4, -5, 12], [2, 2]);
const ties = float32([1, 3, 3, 2, 0, 0], [2, 3]);

export const reduceCases = [
  spec(ReduceSum, "reduces and keeps every axis by default", {
    inputs: [ramp(2, 3)],
    expected: [float32([21], [1, 1])],
  }),
  spec(ReduceSum, "takes axes that are not adjacent", {
    inputs: [ramp(2, 2, 2), int64([2, 0])],
    expected: [float32([14, 22], [1, 2, 1])],
  }),
  spec(ReduceSum, "takes rank 8", {
    attributes: { keepdims: 0 },
    inputs: [ramp(1, 2, 1, 2, 1, 1, 2, 1), int64([0, 3, -1])],
    expected: [float32([4, 6, 12, 14], [2, 1, 1, 1, 2])],
  }),
  spec(ReduceSum, "takes a scalar", { inputs: [float32(3)], expected: [float32(3)] }),
  spec(ReduceSum, "reduces everything for an empty list of axes", {
    attributes: { keepdims: 0 },
    inputs: [ramp(2, 2), int64([])],
    expected: [float32(10)],
  }),
  spec(ReduceSum, "reduces nothing with noop_with_empty_axes", {
    attributes: { noop_with_empty_axes: 1 },
    inputs: [ramp(2, 2), int64([])],
    expected: [ramp(2, 2)],
  }),
  spec(ReduceSum, "refuses an axis out of range", {
    inputs: [ramp(2), int64([1])],
    error: /axis 1 is out of range/,
  }),
  byRows(ReduceSum, "takes no rows", ramp(0, 3), ramp(0)),
  byRows(ReduceSum, "is exact above 2^53", int64([BIG, 1, 2], [1, 3]), int64([BIG + 3n])),
  byRows(
    ReduceSum,
    "does not accumulate in float16",
    float16([2048, 1, 1], [1, 3]),
    float16([2050]),
  ),
  ofNothing(ReduceSum, 0),

  spec(ReduceMean, "averages columns", {
    inputs: [ramp(2, 3), int64([0])],
    expected: [float32([2.5, 3.5, 4.5], [1, 3])],
  }),
  byRows(ReduceMean, "truncates integers", int32([1, 2, -1, -2], [2, 2]), int32([1, -1])),
  byRows(ReduceProd, "multiplies", signed, float32([-12, -60])),
  byRows(ReduceProd, "is exact above 2^53", int64([BIG + 1n, 3], [1, 2]), int64([3n * BIG + 3n])),
  ofNothing(ReduceProd, 1),

  byRows(
    ReduceMax,
    "keeps NaN",
    float32([NAN, 1, 1, NAN, -3, -2, -INF, -INF], [4, 2]),
    float32([NAN, NAN, -2, -INF]),
  ),
  byRows(
    ReduceMax,
    "tells int64 values apart above 2^53",
    int64([BIG, BIG + 1n], [1, 2]),
    int64([BIG + 1n]),
  ),
  byRows(ReduceMax, "is any for bool", bool([0, 1, 0, 0], [2, 2]), bool([1, 0])),
  byRows(
    ReduceMax,
    "gives the least int32 for an empty axis",
    int32([], [1, 0]),
    int32([-(2 ** 31)]),
  ),
  ofNothing(ReduceMax, -INF),
  byRows(ReduceMin, "keeps NaN", float32([NAN, 1, 1, NAN, 3, 2], [3, 2]), float32([NAN, NAN, 2])),
  byRows(ReduceMin, "compares uint64 without a sign", uint64([2n ** 63n, 5], [1, 2]), uint64([5])),
  byRows(ReduceMin, "gives true for no bools", bool([], [1, 0]), bool([1])),
  ofNothing(ReduceMin, INF),

  byRows(ReduceL1, "adds magnitudes", signed, float32([7, 17])),
  byRows(ReduceL1, "takes int32", int32([3, -4], [1, 2]), int32([7])),
  ofNothing(ReduceL1, 0),
  byRows(ReduceL2, "measures length", signed, float32([5, 13])),
  byRows(ReduceL2, "truncates integers", int32([2, 2], [1, 2]), int32([2])),
  ofNothing(ReduceL2, 0),
  byRows(ReduceSumSquare, "adds squares", signed, float32([25, 169])),
  spec(ReduceSumSquare, "still squares with noop_with_empty_axes", {
    attributes: { noop_with_empty_axes: 1 },
    inputs: [float32([-2, 3])],
    expected: [float32([4, 9])],
  }),
  ofNothing(ReduceSumSquare, 0),
  byRows(ReduceLogSum, "gives NaN for a negative sum", signed, float32([NAN, Math.log(7)])),
  ofNothing(ReduceLogSum, -INF),
  byRows(
    ReduceLogSumExp,
    "neither overflows nor underflows",
    float32([1000, 1000, -1000, -1000, -INF, -INF, INF, 0, -INF, 2, NAN, 0], [6, 2]),
    float32([1000 + Math.LN2, -1000 + Math.LN2, -INF, INF, 2, NAN]),
  ),
  ofNothing(ReduceLogSumExp, -INF),

  spec(ArgMax, "reduces and keeps the first axis by default", {
    inputs: [ties],
    expected: [int64([1, 0, 0], [1, 3])],
  }),
  spec(ArgMax, "picks the first of equals", {
    attributes: { axis: -1, keepdims: 0 },
    inputs: [ties],
    expected: [int64([1, 0])],
  }),
  spec(ArgMax, "picks the last of equals when told to", {
    attributes: { axis: 1, select_last_index: 1 },
    inputs: [ties],
    expected: [int64([2, 0], [2, 1])],
  }),
  spec(ArgMax, "tells int64 values apart above 2^53", {
    inputs: [int64([BIG, BIG + 1n])],
    expected: [int64([1])],
  }),
  spec(ArgMax, "picks the first NaN", {
    inputs: [float32([1, NAN, INF, NAN])],
    expected: [int64([1])],
  }),
  spec(ArgMax, "picks the last NaN when told to", {
    attributes: { select_last_index: 1 },
    inputs: [float32([1, NAN, INF, NAN, 2])],
    expected: [int64([3])],
  }),
  spec(ArgMax, "takes nothing but -Infinity", {
    inputs: [float32([-INF, -INF])],
    expected: [int64([0])],
  }),
  spec(ArgMax, "refuses an empty axis", { inputs: [ramp(0, 2)], error: /axis 0 is empty/ }),
  spec(ArgMin, "picks the first of equals", {
    attributes: { axis: 1 },
    inputs: [ties],
    expected: [int64([0, 1], [2, 1])],
  }),
  spec(ArgMin, "picks the last of equals when told to", {
    attributes: { select_last_index: 1, keepdims: 0 },
    inputs: [int32([-(2 ** 31), 4, -(2 ** 31)])],
    expected: [int64(2)],
  }),
  spec(ArgMin, "picks the first NaN", {
    inputs: [float32([1, -INF, NAN, NAN])],
    expected: [int64([2])],
  }),

  spec(CumSum, "runs down the columns", {
    inputs: [ramp(3, 2), int32(0)],
    expected: [float32([1, 2, 4, 6, 9, 12], [3, 2])],
  }),
  spec(CumSum, "runs backwards, and leaves out each element itself", {
    attributes: { exclusive: 1, reverse: 1 },
    inputs: [float32([INF, 2, 3]), int64(-1)],
    expected: [float32([5, 3, 0])],
  }),
  spec(CumSum, "keeps int64 exact", {
    inputs: [int64([BIG, 1]), int64(0)],
    expected: [int64([BIG, BIG + 1n])],
  }),
  spec(CumSum, "takes an empty axis", { inputs: [ramp(2, 0), int64(1)], expected: [ramp(2, 0)] }),
  spec(CumSum, "refuses an axis out of range", {
    inputs: [ramp(2), int64(1)],
    error: /out of range/,
  }),
  spec(CumProd, "starts from 1 if it is exclusive", {
    attributes: { exclusive: 1 },
    inputs: [ramp(2, 3), int64(1)],
    expected: [float32([1, 1, 2, 1, 4, 20], [2, 3])],
  }),
  spec(CumProd, "wraps int32 exactly", {
    inputs: [int32([2 ** 31 - 1, 2 ** 31 - 1, 5]), int64(0)],
    expected: [int32([2 ** 31 - 1, 1, 5])],
  }),
];
