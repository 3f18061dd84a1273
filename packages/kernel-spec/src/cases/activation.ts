import {
  Celu,
  Clip,
  Elu,
  Gelu,
  Hardmax,
  HardSigmoid,
  HardSwish,
  LeakyRelu,
  LogSoftmax,
  Mish,
  PRelu,
  Relu,
  Selu,
  Shrink,
  Softmax,
  Softsign,
  Swish,
  ThresholdedRelu,
} from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { BIG, float16, float32, INF, int8, int32, int64, NAN, ramp } from "../tensors.ts";

const smooth = float32([-6, -2, -0.5, 0, 0.5, 2, 6]);
const extremes = float32([-1e30, -100, 100, 1e30, INF, NAN]);
const rectified = float32([0, 0, 100, 1e30, INF, NAN]);
/** Its exponentials are 1, 3, 1 and 1. */
const logits = float32([0, Math.log(3), 0, 0], [2, 2]);

export const activationCases = [
  spec(Relu, "keeps NaN", {
    inputs: [float32([-1, 0, 2, NAN, -INF, INF])],
    expected: [float32([0, 0, 2, NAN, 0, INF])],
  }),
  spec(Relu, "takes int32", { inputs: [int32([-5, 7])], expected: [int32([0, 7])] }),

  spec(Clip, "keeps NaN", {
    inputs: [float32([-INF, -1, 3, 7, NAN]), float32(0), float32(6)],
    expected: [float32([0, 0, 3, 6, NAN])],
  }),
  spec(Clip, "gives max where min is above it", {
    inputs: [float32([-1, 1.5, 4]), float32(2), float32(1)],
    expected: [float32([1, 1, 1])],
  }),
  spec(Clip, "takes max alone", {
    inputs: [float32([-1e30, 5]), undefined, float32(1)],
    expected: [float32([-1e30, 1])],
  }),
  spec(Clip, "takes no bounds", {
    inputs: [float32([-1e30, 1e30])],
    expected: [float32([-1e30, 1e30])],
  }),
  spec(Clip, "keeps rank 0 with bounds of rank 1", {
    inputs: [float32(-3), float32([1])],
    expected: [float32(1)],
  }),
  spec(Clip, "is exact above 2^53", {
    inputs: [int64([BIG, BIG + 2n, BIG + 4n]), int64(BIG + 1n), int64(BIG + 3n)],
    expected: [int64([BIG + 1n, BIG + 2n, BIG + 3n])],
  }),
  spec(Clip, "takes int8", { inputs: [int8([-128, 127]), int8(-3)], expected: [int8([-3, 127])] }),

  spec(PRelu, "has a slope for each channel", {
    inputs: [float32([-1, 2, -3, NAN], [1, 2, 2]), float32([0.5, 2], [2, 1])],
    expected: [float32([-0.5, 2, -6, NAN], [1, 2, 2])],
  }),
  spec(PRelu, "takes int32", { inputs: [int32([-2, 3]), int32([4])], expected: [int32([-8, 3])] }),
  spec(LeakyRelu, "has a slope of 0.01 by default", {
    inputs: [float32([-100, 3])],
    expected: [float32([-1, 3])],
  }),
  spec(LeakyRelu, "takes a slope above 1", {
    attributes: { alpha: 3 },
    inputs: [float32([-2, 2, -INF, NAN])],
    expected: [float32([-6, 2, -INF, NAN])],
  }),
  spec(HardSigmoid, "saturates", {
    inputs: [float32([-INF, -3, 0, 1, 3, NAN])],
    expected: [float32([0, 0, 0.5, 0.7, 1, NAN])],
  }),
  spec(HardSigmoid, "takes alpha and beta", {
    attributes: { alpha: -0.5, beta: 0.25 },
    inputs: [float32([-4, -1, 1])],
    expected: [float32([1, 0.75, 0])],
  }),
  spec(HardSwish, "bends at -3 and 3", {
    inputs: [float32([-4, -3, -1.5, 1.5, 3, 4, NAN])],
    expected: [float32([0, 0, -0.375, 1.125, 3, 4, NAN])],
  }),

  spec(Swish, "takes ordinary values", {
    inputs: [smooth],
    expected: [float32([-0.01483583, -0.2384058, -0.1887704, 0, 0.3112296, 1.761594, 5.985164])],
  }),
  spec(Swish, "takes alpha", {
    attributes: { alpha: 1.702 },
    inputs: [smooth],
    expected: [float32([-0.0002204776, -0.06434137, -0.1496116, 0, 0.3503884, 1.935659, 5.99978])],
  }),
  spec(Swish, "saturates", { inputs: [extremes], expected: [rectified] }),
  spec(Gelu, "takes ordinary values", {
    inputs: [smooth],
    expected: [float32([-0, -0.04550028, -0.1542688, 0, 0.3457312, 1.9545, 6])],
  }),
  spec(Gelu, "saturates", { inputs: [extremes], expected: [rectified] }),
  spec(Gelu, "approximates with tanh", {
    attributes: { approximate: "tanh" },
    inputs: [smooth],
    expected: [float32([-0, -0.04540235, -0.154286, 0, 0.345714, 1.954598, 6])],
  }),
  spec(Gelu, "saturates with tanh", {
    attributes: { approximate: "tanh" },
    inputs: [extremes],
    expected: [rectified],
  }),

  spec(Softmax, "works along the last axis by default", {
    inputs: [logits],
    expected: [float32([0.25, 0.75, 0.5, 0.5], [2, 2])],
  }),
  spec(Softmax, "works along one inner axis alone", {
    attributes: { axis: -2 },
    inputs: [logits.reshape([1, 2, 2])],
    expected: [float32([0.5, 0.75, 0.5, 0.25], [1, 2, 2])],
  }),
  spec(Softmax, "subtracts the maximum", {
    inputs: [float32([1e4, 1e4, -1e4, -1e4, 3e38, -3e38], [3, 2])],
    expected: [float32([0.5, 0.5, 0.5, 0.5, 1, 0], [3, 2])],
  }),
  spec(Softmax, "gives masked entries exactly nothing", {
    inputs: [float32([-INF, 2, -3.4e38, -1e4, -INF])],
    expected: [float32([0, 1, 0, 0, 0])],
    tolerance: { absolute: 0, relative: 1e-6 },
  }),
  spec(Softmax, "gives NaN for a row with NaN, or with everything masked", {
    inputs: [float32([1, NAN, -INF, -INF, 1, 1], [3, 2])],
    expected: [float32([NAN, NAN, NAN, NAN, 0.5, 0.5], [3, 2])],
  }),
  spec(Softmax, "takes an empty axis", { inputs: [ramp(2, 0)], expected: [ramp(2, 0)] }),
  spec(Softmax, "takes float16", {
    inputs: [float16([60000, 60000])],
    expected: [float16([0.5, 0.5])],
  }),
  spec(Softmax, "refuses an axis out of range", {
    attributes: { axis: 2 },
    inputs: [logits],
    error: /axis 2 is out/,
  }),
  spec(LogSoftmax, "works along the first axis", {
    attributes: { axis: 0 },
    inputs: [logits],
    expected: [float32([0.5, 0.75, 0.5, 0.25].map(Math.log), [2, 2])],
  }),
  spec(LogSoftmax, "stays finite where Softmax underflows", {
    inputs: [float32([1000, 0, -INF])],
    expected: [float32([0, -1000, -INF])],
  }),

  spec(Elu, "saturates at -alpha, and keeps NaN", {
    attributes: { alpha: 2 },
    inputs: [float32([-INF, -Math.LN2, 0, 300, NAN])],
    expected: [float32([-2, -1, 0, 300, NAN])],
  }),
  spec(Elu, "is precise near 0", {
    inputs: [float32([-1e-10])],
    expected: [float32([-1e-10])],
    tolerance: { absolute: 0, relative: 1e-5 },
  }),
  spec(Celu, "stretches its curve by alpha", {
    attributes: { alpha: 2 },
    inputs: [float32([-INF, -2 * Math.LN2, 300])],
    expected: [float32([-2, -1, 300])],
  }),
  spec(Celu, "refuses an alpha of 0", {
    attributes: { alpha: 0 },
    inputs: [float32(1)],
    error: /alpha/,
  }),
  spec(Selu, "has its defaults", {
    inputs: [float32([-INF, 1])],
    expected: [float32([-1.7580993, 1.050701])],
  }),
  spec(Selu, "scales both sides by gamma", {
    attributes: { alpha: 2, gamma: 3 },
    inputs: [float32([-Math.LN2, 2])],
    expected: [float32([-3, 6])],
  }),
  spec(Mish, "does not overflow", {
    inputs: [float32([-200, 0, Math.LN2, 200])],
    expected: [float32([0, 0, 0.8 * Math.LN2, 200])],
  }),
  spec(Softsign, "levels off", {
    inputs: [float32([-1e30, -1, 0, 3])],
    expected: [float32([-1, -0.5, 0, 0.75])],
  }),
  spec(ThresholdedRelu, "drops the threshold itself, and NaN", {
    attributes: { alpha: 2 },
    inputs: [float32([-INF, 2, 2.5, NAN])],
    expected: [float32([0, 0, 2.5, 0])],
  }),
  spec(Shrink, "zeroes the band, and shifts the rest by the bias", {
    attributes: { bias: 1, lambd: 1.5 },
    inputs: [float32([-3, -1.5, 1.5, 2, NAN])],
    expected: [float32([-2, 0, 0, 1, 0])],
  }),
  spec(Shrink, "truncates integers", {
    attributes: { bias: 2.5 },
    inputs: [int8([-5, -1, 0, 1, 5])],
    expected: [int8([-2, 1, 0, -1, 2])],
  }),
  spec(Shrink, "keeps int64 exact", {
    attributes: { bias: 1 },
    inputs: [int64(BIG)],
    expected: [int64(BIG - 1n)],
  }),
  spec(Hardmax, "marks the first maximum", {
    inputs: [float32([1, 3, 3, -INF, -INF, -INF], [2, 3])],
    expected: [float32([0, 1, 0, 1, 0, 0], [2, 3])],
  }),
  spec(Hardmax, "works along the first axis", {
    attributes: { axis: 0 },
    inputs: [float32([1, 4, 2, 3], [2, 2])],
    expected: [float32([0, 1, 1, 0], [2, 2])],
  }),
  spec(Hardmax, "takes an empty axis", { inputs: [ramp(2, 0)], expected: [ramp(2, 0)] }),
];
