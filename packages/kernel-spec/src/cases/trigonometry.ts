import { Acos, Acosh, Asin, Asinh, Atan, Atanh, Cosh, Sinh, Tan } from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { float16, float32, float64, INF, NAN } from "../tensors.ts";

const { LN2, PI } = Math;

export const trigonometryCases = [
  spec(Tan, "is odd, and NaN at infinity", {
    inputs: [float32([0, PI / 4, -PI / 3, INF])],
    expected: [float32([0, 1, -Math.sqrt(3), NAN])],
  }),
  spec(Asin, "is NaN beyond 1", {
    inputs: [float32([-1, 0.5, 2])],
    expected: [float32([-PI / 2, PI / 6, NAN])],
  }),
  spec(Acos, "is NaN beyond 1", {
    inputs: [float32([-1, 0.5, 1, 2])],
    expected: [float32([PI, PI / 3, 0, NAN])],
  }),
  spec(Atan, "levels off", {
    inputs: [float64([-INF, 0, 1])],
    expected: [float64([-PI / 2, 0, PI / 4])],
  }),
  spec(Atan, "takes a float16 scalar", { inputs: [float16(1)], expected: [float16(PI / 4)] }),
  spec(Sinh, "overflows with its sign", {
    inputs: [float32([LN2, -100])],
    expected: [float32([0.75, -INF])],
  }),
  spec(Sinh, "keeps tiny values", { inputs: [float64([1e-20])], expected: [float64([1e-20])] }),
  spec(Cosh, "is even", {
    inputs: [float32([-LN2, 0, LN2, -100])],
    expected: [float32([1.25, 1, 1.25, INF])],
  }),
  spec(Asinh, "does not overflow", {
    inputs: [float32([0.75, -(2 ** 100)])],
    expected: [float32([LN2, -101 * LN2])],
  }),
  spec(Acosh, "is NaN below 1", {
    inputs: [float32([0.5, 1, 1.25])],
    expected: [float32([NAN, 0, LN2])],
  }),
  spec(Atanh, "has poles at 1 and -1", {
    inputs: [float32([-1, 0.6, 1, 2])],
    expected: [float32([-INF, LN2, INF, NAN])],
  }),
];
