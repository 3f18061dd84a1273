import {
  Abs,
  Ceil,
  Cos,
  Erf,
  Exp,
  Floor,
  Log,
  Neg,
  Reciprocal,
  Round,
  Sigmoid,
  Sign,
  Sin,
  Softplus,
  Sqrt,
  Tanh,
} from "@sardonyx/core/operators";
import { EXACT } from "../compare.ts";
import { spec } from "../spec.ts";
import { BIG, float16, float32, float64, INF, int8, int64, NAN, ramp } from "../tensors.ts";

/** For results whose small size an absolute tolerance would hide. */
const RELATIVE = { absolute: 0, relative: 1e-5 };

export const mathsCases = [
  spec(Abs, "takes floats", {
    inputs: [float32([-1.5, 2, -INF, NAN])],
    expected: [float32([1.5, 2, INF, NAN])],
  }),
  spec(Abs, "is exact above 2^53", {
    inputs: [int64([-BIG - 1n, 3])],
    expected: [int64([BIG + 1n, 3])],
  }),
  spec(Neg, "takes a scalar", { inputs: [float32(1.5)], expected: [float32(-1.5)] }),
  spec(Neg, "wraps the least int8", { inputs: [int8([-128, 5])], expected: [int8([-128, -5])] }),
  spec(Floor, "rounds down", {
    inputs: [float32([-1.5, 1.5, -0.25, 2 ** 40, NAN])],
    expected: [float32([-2, 1, -1, 2 ** 40, NAN])],
  }),
  spec(Ceil, "rounds up", {
    inputs: [float32([-1.5, 1.5, 0.25, -INF])],
    expected: [float32([-1, 2, 1, -INF])],
  }),
  spec(Round, "rounds halves to even", {
    inputs: [float32([0.5, 1.5, 2.5, -0.5, -1.5, -2.5, 2.6, 0.49999997, 8388609, NAN, INF])],
    expected: [float32([0, 2, 2, 0, -2, -2, 3, 0, 8388609, NAN, INF])],
    tolerance: EXACT,
  }),
  spec(Sign, "keeps NaN", {
    inputs: [float32([-3, 0, 0.1, -INF, NAN])],
    expected: [float32([-1, 0, 1, -1, NAN])],
  }),
  spec(Sign, "takes int64", { inputs: [int64([-BIG, 0, BIG])], expected: [int64([-1, 0, 1])] }),
  spec(Sqrt, "gives NaN below zero", {
    inputs: [float32([2.25, 0, -1, INF])],
    expected: [float32([1.5, 0, NAN, INF])],
  }),
  spec(Reciprocal, "keeps the sign of zero", {
    inputs: [float32([4, 0, -0, INF])],
    expected: [float32([0.25, INF, -INF, 0])],
  }),

  spec(Exp, "is precise over its range", {
    inputs: [float32([-80, -10, -0.5, 0, 0.3, 10, 88.5])],
    expected: [float32([1.804851e-35, 4.539993e-5, 0.6065307, 1, 1.349859, 22026.47, 2.723088e38])],
    tolerance: RELATIVE,
  }),
  spec(Exp, "saturates", {
    inputs: [float32([89, 1e30, INF, -200, -1e30, -INF, NAN])],
    expected: [float32([INF, INF, INF, 0, 0, 0, NAN])],
  }),
  spec(Exp, "takes an empty tensor", { inputs: [ramp(2, 0)], expected: [ramp(2, 0)] }),
  spec(Exp, "rounds float16 once", {
    inputs: [float16([1, 12])],
    expected: [float16([Math.E, INF])],
  }),
  spec(Log, "is precise over its range", {
    inputs: [float32([1e-30, 0.3, 1, 1.001, 7, 1e30])],
    expected: [float32([-69.07755, -1.203973, 0, 0.0009995471, 1.94591, 69.07755])],
    tolerance: RELATIVE,
  }),
  spec(Log, "follows IEEE 754 at its edges", {
    inputs: [float32([0, -1, INF, NAN, 2 ** -140])],
    expected: [float32([-INF, NAN, INF, NAN, -140 * Math.LN2])],
  }),
  spec(Sin, "reduces large angles", {
    inputs: [float32([0, 0.5, -2, 4, 100, 10000, 1e6, 1e10, INF])],
    expected: [
      float32([
        0,
        0.4794255,
        -0.9092974,
        -0.7568025,
        -0.5063657,
        -0.3056144,
        -0.3499935,
        -0.487506,
        NAN,
      ]),
    ],
  }),
  spec(Cos, "reduces large angles", {
    inputs: [float32([0, 0.5, -2, 4, 100, 10000, 1e6, 1e10, NAN])],
    expected: [
      float32([
        1,
        0.8775826,
        -0.4161468,
        -0.6536436,
        0.8623189,
        -0.9521554,
        0.9367521,
        0.8731196,
        NAN,
      ]),
    ],
  }),

  spec(Tanh, "is precise near zero", {
    inputs: [float32([-3, -0.5, -1e-3, 1e-6, 0.1, 1, 5])],
    expected: [
      float32([
        -0.9950547, -0.4621172, -0.0009999996, 9.999999e-7, 0.09966799, 0.7615942, 0.9999092,
      ]),
    ],
    tolerance: RELATIVE,
  }),
  spec(Tanh, "saturates", {
    inputs: [float32([20, 100, 1e30, INF, -100, -INF, NAN])],
    expected: [float32([1, 1, 1, 1, -1, -1, NAN])],
  }),
  spec(Sigmoid, "takes ordinary values", {
    inputs: [float32([-8, -1, 0, 0.25, 3, 12])],
    expected: [float32([0.0003354251, 0.2689414, 0.5, 0.5621765, 0.9525741, 0.9999939])],
  }),
  spec(Sigmoid, "saturates", {
    inputs: [float32([100, 1e30, INF, -100, -1e30, -INF, NAN])],
    expected: [float32([1, 1, 1, 0, 0, 0, NAN])],
  }),
  spec(Softplus, "neither overflows nor loses its tail", {
    inputs: [float32([-30, -1, 0, 2, 100, 1e30, INF, -INF, NAN])],
    expected: [float32([9.357623e-14, 0.3132617, Math.LN2, 2.126928, 100, 1e30, INF, 0, NAN])],
  }),
  spec(Softplus, "is precise in float64", {
    inputs: [float64([-50, 1, 800])],
    expected: [float64([1.9287498479639178e-22, 1.3132616875182228, 800])],
  }),
  spec(Erf, "takes ordinary values", {
    inputs: [float32([-2.5, -1, -0.01, 0, 0.4, 0.9, 1.7, 3.5])],
    expected: [
      float32([-0.9995931, -0.8427008, -0.01128342, 0, 0.4283924, 0.7969082, 0.9837905, 0.9999993]),
    ],
  }),
  spec(Erf, "saturates", {
    inputs: [float32([6, 1e30, INF, -6, -INF, NAN])],
    expected: [float32([1, 1, 1, -1, -1, NAN])],
  }),
  spec(Erf, "is precise in float64", {
    inputs: [float64([1e-10, 0.5, 1, -2, 3])],
    expected: [
      float64([
        1.1283791670955126e-10, 0.5204998778130465, 0.8427007929497149, -0.9953222650189527,
        0.9999779095030014,
      ]),
    ],
  }),
];
