import { Gemm, MatMul } from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import {
  BIG,
  filled,
  float16,
  float32,
  float64,
  INF,
  int32,
  int64,
  NAN,
  ramp,
} from "../tensors.ts";

export const matMulCases = [
  spec(MatMul, "multiplies matrices", {
    inputs: [ramp(2, 3), ramp(3, 2)],
    expected: [float32([22, 28, 49, 64], [2, 2])],
  }),
  spec(MatMul, "gives a scalar for two vectors", {
    inputs: [ramp(5), ramp(5)],
    expected: [float32(55)],
  }),
  spec(MatMul, "takes a vector on the left of a stack", {
    inputs: [ramp(2), ramp(2, 2, 2)],
    expected: [float32([7, 10, 19, 22], [2, 2])],
  }),
  spec(MatMul, "takes a vector on the right", {
    inputs: [ramp(2, 3), ramp(3)],
    expected: [float32([14, 32])],
  }),
  spec(MatMul, "broadcasts the batch axes of both", {
    inputs: [ramp(2, 1, 1, 2), ramp(3, 2, 1)],
    expected: [float32([5, 11, 17, 11, 25, 39], [2, 3, 1, 1])],
  }),
  spec(MatMul, "gives zeros for a depth of 0", {
    inputs: [ramp(2, 0), ramp(0, 3)],
    expected: [filled(0, 2, 3)],
  }),
  spec(MatMul, "takes no rows", { inputs: [ramp(0, 2), ramp(2, 3)], expected: [ramp(0, 3)] }),
  spec(MatMul, "keeps NaN and infinity to their own rows", {
    inputs: [float32([NAN, 1, INF, 1, 1, 1], [3, 2]), float32([0, 1, 1, 1], [2, 2])],
    expected: [float32([NAN, NAN, NAN, INF, 1, 2], [3, 2])],
  }),
  spec(MatMul, "does not accumulate in float16", {
    inputs: [float16([2048, 1, 1, 1, 1]), float16([1, 1, 1, 1, 1])],
    expected: [float16(2052)],
  }),
  spec(MatMul, "keeps the precision of float64", {
    inputs: [float64([1, 2 ** -40]), float64([1, 1])],
    expected: [float64(1 + 2 ** -40)],
  }),
  spec(MatMul, "wraps int32", {
    inputs: [int32([2 ** 31 - 1, 2]), int32([2 ** 31 - 1, -3])],
    expected: [int32(-5)],
  }),
  spec(MatMul, "is exact above 2^53", {
    inputs: [int64([BIG, 1]), int64([2, 1])],
    expected: [int64(2n * BIG + 1n)],
  }),
  spec(MatMul, "refuses depths that differ", {
    inputs: [ramp(2, 3), ramp(2, 3)],
    error: /inner sizes/,
  }),

  spec(Gemm, "is a linear layer", {
    attributes: { transB: 1 },
    inputs: [ramp(1, 3), ramp(2, 3), float32([100, 200])],
    expected: [float32([114, 232], [1, 2])],
  }),
  spec(Gemm, "transposes A, and scales the product and a column", {
    attributes: { transA: 1, alpha: 0.5, beta: -2 },
    inputs: [ramp(3, 2), ramp(3, 2), ramp(2, 1)],
    expected: [float32([15.5, 20, 18, 24], [2, 2])],
  }),
  spec(Gemm, "takes no C", {
    inputs: [ramp(1, 2), ramp(2, 2)],
    expected: [float32([7, 10], [1, 2])],
  }),
  spec(Gemm, "ignores C where beta is 0", {
    attributes: { beta: 0 },
    inputs: [ramp(1, 2), ramp(2, 1), float32(NAN)],
    expected: [float32([5], [1, 1])],
  }),
  spec(Gemm, "gives C for a depth of 0", {
    inputs: [ramp(2, 0), ramp(0, 2), ramp(2, 2)],
    expected: [ramp(2, 2)],
  }),
  spec(Gemm, "takes int32", {
    attributes: { alpha: 2 },
    inputs: [int32([1, 2], [1, 2]), int32([3, 4], [2, 1]), int32(-1)],
    expected: [int32([21], [1, 1])],
  }),
];
