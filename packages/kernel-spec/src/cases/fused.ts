import {
  EmbedLayerNormalization,
  FusedConv,
  FusedGemm,
  FusedMatMul,
} from "@sardonyx/core/extra-operators";
import {
  BiasGelu,
  FastGelu,
  MicrosoftGelu,
  QuickGelu,
  RMSNormalization,
  SimplifiedLayerNormalization,
  SkipLayerNormalization,
  SkipSimplifiedLayerNormalization,
} from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { filled, float16, float32, INF, int32, mixed, NAN, ramp } from "../tensors.ts";

export const fusedCases = [
  spec(RMSNormalization, "divides each row by its root mean square", {
    inputs: [float32([1, 7, 0, 0], [2, 2]), float32([5, 10])],
    expected: [float32([1, 14, 0, 0], [2, 2])],
  }),
  spec(RMSNormalization, "normalises every axis from its own on", {
    attributes: { axis: 1, epsilon: 1.5 },
    inputs: [ramp(1, 2, 2), ramp(2, 2)],
    expected: [float32([0.333333, 1.33333, 3, 5.33333], [1, 2, 2])],
  }),
  spec(RMSNormalization, "gives the type of its scale, and does not overflow within float16", {
    inputs: [float16([1000, -1000]), float32([1, 2])],
    expected: [float32([1, -2])],
  }),
  spec(RMSNormalization, "gives 0 beside an infinity", {
    inputs: [float32([INF, 3]), float32([1, 1])],
    expected: [float32([NAN, 0])],
  }),
  spec(RMSNormalization, "takes no rows", {
    inputs: [ramp(0, 2), ramp(2)],
    expected: [ramp(0, 2)],
  }),
  spec(SimplifiedLayerNormalization, "gives the inverse of the root too", {
    inputs: [mixed(2, 3), ramp(3)],
    expected: [
      float32([-0.665289, 1.7741, -3.99173, 0.208511, 3.33618, -1.25107], [2, 3]),
      float32([1.7741, 1.66809], [2, 1]),
    ],
  }),
  spec(SkipLayerNormalization, "gives its statistics and the sum", {
    inputs: [mixed(1, 2, 3), ramp(2, 3), ramp(3), mixed(3), filled(1, 3)],
    expected: [
      float32([-2.02851, 1.95427, 0.65414, -1.17638, -1.45427, 3.21054], [1, 2, 3]),
      float32([2.91667, 5.70833], [1, 2, 1]),
      float32([1.20301, 1.20301], [1, 2, 1]),
      float32([1.75, 3.625, 3.375, 5.25, 5, 6.875], [1, 2, 3]),
    ],
  }),
  spec(SkipSimplifiedLayerNormalization, "gives its statistics and the sum", {
    inputs: [mixed(2, 3), ramp(2, 3), ramp(3), mixed(3)],
    expected: [
      float32([0, 3.1536, 2.15018, 0.70531, 2.51896, 2.87162], [2, 3]),
      float32([0, 0], [2, 1]),
      float32([0.573382, 0.201517], [2, 1]),
      float32([0, 2.75, 1.25, 3.5, 6.25, 4.75], [2, 3]),
    ],
  }),
  spec(SkipSimplifiedLayerNormalization, "keeps its small epsilon for float16", {
    inputs: [float16([1, 1], [1, 2]), float16([-1, -1], [1, 2]), float16([1, 1])],
    expected: [float16([0, 0], [1, 2])],
  }),
  spec(EmbedLayerNormalization, "sums three embeddings, and counts the words", {
    inputs: [
      int32([2, 0], [1, 2]),
      int32([0, 1], [1, 2]),
      mixed(3, 3),
      ramp(2, 3),
      mixed(2, 3),
      ramp(3),
      mixed(3),
      int32([1, 0], [1, 2]),
    ],
    expected: [
      float32([-1.84974, 0.25, 2.67423, -1.811, 2.77025, -1.22238], [1, 2, 3]),
      int32([1]),
      float32([1.375, 2, 2.625, 3.875, 6.625, 5.125], [1, 2, 3]),
    ],
  }),

  spec(MicrosoftGelu, "is the exact GELU", {
    inputs: [float32([-1, 0, 2])],
    expected: [float32([-0.158655, 0, 1.9545])],
  }),
  spec(BiasGelu, "adds a bias first", {
    inputs: [mixed(2, 2), ramp(2)],
    expected: [float32([0.345731, 2.35416, 0.0687173, 1.9545], [2, 2])],
  }),
  spec(FastGelu, "approximates with tanh", {
    inputs: [float32([-3, 0, 1]), ramp(3)],
    expected: [float32([-0.0454023, 1.9546, 3.99993])],
  }),
  spec(QuickGelu, "has an alpha of 1.702", {
    inputs: [float32([-1, 0, 2])],
    expected: [float32([-0.154204, 0, 1.93566])],
  }),

  spec(FusedConv, "adds Z before its activation", {
    attributes: { activation: "Relu", pads: [1, 0] },
    inputs: [
      ramp(1, 1, 3),
      float32([10, 1], [1, 1, 2]),
      float32([1]),
      float32([-5, -5, 1], [1, 1, 3]),
    ],
    expected: [float32([0, 8, 25], [1, 1, 3])],
  }),
  spec(FusedConv, "takes the bounds of a Clip", {
    attributes: { activation: "Clip", activation_params: [3, 5] },
    inputs: [ramp(1, 1, 3), float32([2], [1, 1, 1])],
    expected: [float32([3, 4, 5], [1, 1, 3])],
  }),
  spec(FusedConv, "takes the slope and offset of a HardSigmoid", {
    attributes: { activation: "HardSigmoid", activation_params: [0.25, 0.125] },
    inputs: [ramp(1, 1, 4), ramp(1, 1, 1)],
    expected: [float32([0.375, 0.625, 0.875, 1], [1, 1, 4])],
  }),
  spec(FusedGemm, "keeps its own alpha apart from its activation's", {
    attributes: { alpha: 2, transB: 1, activation: "LeakyRelu", activation_alpha: 0.5 },
    inputs: [ramp(1, 2), ramp(2, 2), float32([-20, 1])],
    expected: [float32([-5, 23], [1, 2])],
  }),

  spec(FusedMatMul, "transposes and scales", {
    attributes: { transA: 1, transB: 1, alpha: 2 },
    inputs: [ramp(3, 2), mixed(1, 3)],
    expected: [float32([-7.5, -9.5], [2, 1])],
  }),
  spec(FusedMatMul, "moves the batch from within", {
    attributes: { transBatchA: 1 },
    inputs: [ramp(1, 2, 3), mixed(2, 3, 2)],
    expected: [float32([-3.75, 1.5, 6.75, 0.75], [2, 1, 2])],
  }),
];
