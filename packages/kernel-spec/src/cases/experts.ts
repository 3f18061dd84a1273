// The values are onnxruntime's. Its CPU has only interleaved gates of one width, so it was given
// others in that form. It lacks relu2, geglu and the late limit, whose values are worked out from
// their definitions.
import { MoE, QMoE } from "@sardonyx/core/internal";
import { generate } from "@sardonyx/core/plugin";
import { spec } from "../spec.ts";
import { bytes, float32, mixed, ramp } from "../tensors.ts";

const scales = (...dims: number[]) => generate("float32", dims, (index) => (1 + (index % 5)) / 64);

export const expertCases = [
  spec(MoE, "activates by relu", {
    attributes: { k: 2, activation_type: "relu" },
    inputs: [mixed(2, 2), mixed(2, 3), mixed(3, 4, 2), undefined, mixed(3, 2, 4)],
    expected: [float32([0.02156577, -0.1012549, -0.01464291, -0.05090275], [2, 2])],
  }),
  spec(MoE, "activates by gelu", {
    attributes: { k: 2, activation_type: "gelu" },
    inputs: [mixed(2, 2), mixed(2, 3), mixed(3, 4, 2), undefined, mixed(3, 2, 4)],
    expected: [float32([-0.01156754, -0.1449874, -0.02963821, -0.1029506], [2, 2])],
  }),
  spec(MoE, "activates by silu", {
    attributes: { k: 2, activation_type: "silu" },
    inputs: [mixed(2, 2), mixed(2, 3), mixed(3, 4, 2), undefined, mixed(3, 2, 4)],
    expected: [float32([-0.02071586, -0.1585834, -0.054986, -0.1029202], [2, 2])],
  }),
  spec(MoE, "activates by identity", {
    attributes: { k: 2, activation_type: "identity" },
    inputs: [mixed(2, 2), mixed(2, 3), mixed(3, 4, 2), undefined, mixed(3, 2, 4)],
    expected: [float32([-0.07475084, -0.3661256, -0.210622, -0.2027273], [2, 2])],
  }),
  spec(MoE, "normalises its shares, and limits SwiGLU", {
    attributes: {
      k: 2,
      normalize_routing_weights: 1,
      activation_type: "swiglu",
      swiglu_fusion: 1,
      activation_alpha: 1.702,
      activation_beta: 1.0,
      swiglu_limit: 1.5,
    },
    inputs: [ramp(2, 2, 2), mixed(4, 3), mixed(3, 4, 2), mixed(3, 4), mixed(3, 2, 2), ramp(3, 2)],
    expected: [
      float32(
        [2.245729, 2.470601, 2.3146, 2.626993, 2.343277, 2.630541, 4.397974, 5.1243],
        [2, 2, 2],
      ),
    ],
  }),
  spec(MoE, "takes gates and values in halves", {
    attributes: { activation_type: "swiglu", swiglu_fusion: 2 },
    inputs: [mixed(2, 2), mixed(2, 3), mixed(3, 4, 2), undefined, mixed(3, 2, 2)],
    expected: [float32([0.03441371, -0.01849838, 0, 0.009924337], [2, 2])],
  }),
  spec(MoE, "multiplies swiglu by fc3", {
    attributes: { activation_type: "swiglu" },
    inputs: [
      mixed(2, 2),
      mixed(2, 3),
      mixed(3, 2, 2),
      mixed(3, 2),
      mixed(3, 2, 2),
      undefined,
      ramp(3, 2, 2),
      ramp(3, 2),
    ],
    expected: [float32([0.1865151, -0.05083004, 0.005561248, -0.1089891], [2, 2])],
  }),
  spec(MoE, "multiplies silu by fc3", {
    attributes: { activation_type: "silu" },
    inputs: [
      mixed(2, 2),
      mixed(2, 3),
      mixed(3, 2, 2),
      mixed(3, 2),
      mixed(3, 2, 2),
      undefined,
      ramp(3, 2, 2),
      ramp(3, 2),
    ],
    expected: [float32([0.1865151, -0.05083004, 0.005561248, -0.1089891], [2, 2])],
  }),
  spec(MoE, "squares ReLU", {
    attributes: { activation_type: "relu2" },
    inputs: [mixed(2, 2), mixed(2, 3), mixed(3, 4, 2), undefined, mixed(3, 2, 4)],
    expected: [float32([-0.04853454, 0.01757563, -0.0553068, 0.03160389], [2, 2])],
  }),
  spec(MoE, "gates by GELU", {
    attributes: { activation_type: "geglu", swiglu_fusion: 1 },
    inputs: [mixed(2, 2), mixed(2, 3), mixed(3, 4, 2), undefined, mixed(3, 2, 2)],
    expected: [float32([-0.04275029, 0.02572264, -0.02830599, 0.02830599], [2, 2])],
  }),
  spec(MoE, "limits a gate after its activation", {
    attributes: {
      activation_type: "swiglu",
      swiglu_fusion: 1,
      swiglu_limit: 1.5,
      swiglu_limit_after_activation: 1,
    },
    inputs: [ramp(2, 2), mixed(2, 3), ramp(3, 4, 2), undefined, mixed(3, 2, 2)],
    expected: [float32([-1.155799, 0.6604568, -1.155799, 0.6604567], [2, 2])],
  }),
  spec(MoE, "takes no tokens", {
    attributes: { k: 2, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [mixed(1, 0, 2), mixed(0, 3), mixed(3, 4, 2), undefined, mixed(3, 2, 2)],
    expected: [float32([], [1, 0, 2])],
  }),
  spec(MoE, "refuses a router for other experts", {
    inputs: [mixed(2, 2), mixed(2, 2), mixed(3, 2, 2), undefined, mixed(3, 2, 2)],
    error: /router_probs must have shape/,
  }),
  spec(MoE, "refuses weights of another depth", {
    inputs: [mixed(2, 2), mixed(2, 3), mixed(3, 2, 3), undefined, mixed(3, 2, 2)],
    error: /weights must have shape/,
  }),
  spec(MoE, "refuses SwiGLU without values", {
    attributes: { activation_type: "swiglu" },
    inputs: [mixed(2, 2), mixed(2, 3), mixed(3, 2, 2), undefined, mixed(3, 2, 2)],
    error: /either swiglu_fusion or fc3/,
  }),
  spec(QMoE, "has 2 bits and a scale for each row", {
    attributes: { k: 2, expert_weight_bits: 2, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 1),
      scales(3, 8),
      mixed(3, 8),
      bytes(3, 4, 1),
      scales(3, 4),
    ],
    expected: [
      float32(
        [
          -0.0126872, 0.01195728, 0.00540669, 0.004467367, -0.01622466, 0.00812127, 0.005424457,
          -0.006342886,
        ],
        [2, 4],
      ),
    ],
  }),
  spec(QMoE, "has 2 bits and a zero point for each row", {
    attributes: { k: 2, expert_weight_bits: 2, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 1),
      scales(3, 8),
      mixed(3, 8),
      bytes(3, 4, 1),
      scales(3, 4),
      mixed(3, 4),
      undefined,
      undefined,
      undefined,
      bytes(3, 2),
      bytes(3, 1),
    ],
    expected: [
      float32(
        [-0.7300243, 0.2197213, 0.4798326, -0.200464, -0.7204325, 0.2208109, 0.4796295, -0.2027584],
        [2, 4],
      ),
    ],
  }),
  spec(QMoE, "has 4 bits and a scale for each row", {
    attributes: { k: 2, expert_weight_bits: 4, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 2),
      scales(3, 8),
      mixed(3, 8),
      bytes(3, 4, 2),
      scales(3, 4),
    ],
    expected: [
      float32(
        [
          0.1638969, 0.00415905, -0.07805154, 0.1390369, 0.01703618, 0.05034168, -0.0487369,
          0.02336909,
        ],
        [2, 4],
      ),
    ],
  }),
  spec(QMoE, "has 4 bits and a zero point for each row", {
    attributes: { k: 2, expert_weight_bits: 4, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 2),
      scales(3, 8),
      mixed(3, 8),
      bytes(3, 4, 2),
      scales(3, 4),
      mixed(3, 4),
      undefined,
      undefined,
      undefined,
      bytes(3, 4),
      bytes(3, 2),
    ],
    expected: [
      float32(
        [
          -0.6160275, 0.179739, 0.3979906, -0.06519377, -0.6997168, 0.2293917, 0.3968718,
          -0.2462702,
        ],
        [2, 4],
      ),
    ],
  }),
  spec(QMoE, "has 8 bits and a scale for each row", {
    attributes: { k: 2, expert_weight_bits: 8, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 4),
      scales(3, 8),
      mixed(3, 8),
      bytes(3, 4, 4),
      scales(3, 4),
    ],
    expected: [
      float32(
        [1.645715, 1.294901, 0.438654, 2.957573, -69.13858, 19.17476, -7.077966, -115.1867],
        [2, 4],
      ),
    ],
  }),
  spec(QMoE, "has 8 bits and a zero point for each row", {
    attributes: { k: 2, expert_weight_bits: 8, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 4),
      scales(3, 8),
      mixed(3, 8),
      bytes(3, 4, 4),
      scales(3, 4),
      mixed(3, 4),
      undefined,
      undefined,
      undefined,
      bytes(3, 8),
      bytes(3, 4),
    ],
    expected: [
      float32(
        [1.921337, 1.946182, 2.162908, 0.8100923, -9.430792, -11.81755, -6.106715, -7.270577],
        [2, 4],
      ),
    ],
  }),
  spec(QMoE, "has blocks of 2 bits with zero points", {
    attributes: {
      k: 2,
      expert_weight_bits: 2,
      block_size: 16,
      activation_type: "swiglu",
      swiglu_fusion: 1,
    },
    inputs: [
      mixed(1, 32),
      mixed(1, 3),
      bytes(3, 32, 8),
      scales(3, 32, 2),
      mixed(3, 32),
      bytes(3, 32, 4),
      scales(3, 32, 1),
      mixed(3, 32),
      undefined,
      undefined,
      undefined,
      bytes(3, 32, 1),
      bytes(3, 32, 1),
    ],
    expected: [
      float32(
        [
          -0.5968745, 0.1725597, -0.4311786, -0.103344, 0.8554164, -0.5763701, 0.331879, -0.1397387,
          0.05904218, 0.7648644, -0.4324344, 0.5428534, -0.6894565, 0.06198467, -0.5182655,
          -0.2338374, 0.7304435, -0.7576897, 0.2181352, -0.3554476, -0.03995581, 0.6885282,
          -0.6073335, 0.4144665, -0.14665, -0.08214831, 0.8623548, -0.3225226, 0.5659573,
          -0.8673426, 0.08693053, -0.5073755,
        ],
        [1, 32],
      ),
    ],
  }),
  spec(QMoE, "has blocks of 4 bits with zero points", {
    attributes: {
      k: 2,
      expert_weight_bits: 4,
      block_size: 16,
      activation_type: "swiglu",
      swiglu_fusion: 1,
    },
    inputs: [
      mixed(1, 32),
      mixed(1, 3),
      bytes(3, 32, 16),
      scales(3, 32, 2),
      mixed(3, 32),
      bytes(3, 32, 8),
      scales(3, 32, 1),
      mixed(3, 32),
      undefined,
      undefined,
      undefined,
      bytes(3, 32, 1),
      bytes(3, 32, 1),
    ],
    expected: [
      float32(
        [
          0.2647566, -1.080746, -0.4827319, 0.4209467, 2.470568, -0.764841, 1.215159, 0.4849319,
          -0.4041636, 1.427946, 1.02007, -0.1613193, -0.05111329, 0.754478, -1.43401, -0.5083593,
          2.204594, -0.9416449, 0.2643539, 0.2562293, 0.6233053, 0.1178686, 1.12437, 1.421703,
          -0.6470233, 0.1652295, 2.373451, -1.725493, 0.4818471, 0.511919, -0.08912061, -0.5167176,
        ],
        [1, 32],
      ),
    ],
  }),
  spec(QMoE, "has blocks without zero points", {
    attributes: { block_size: 16, activation_type: "silu" },
    inputs: [
      mixed(1, 16),
      mixed(1, 3),
      bytes(3, 32, 8),
      scales(3, 32, 1),
      mixed(3, 32),
      bytes(3, 16, 16),
      scales(3, 16, 2),
    ],
    expected: [
      float32(
        [
          0.4931089, 0.2030458, -0.445979, 1.193412, 0.2087681, -0.6689436, 0.6301594, 0.2541944,
          0.1628981, 0.213992, 0.2715792, -0.3667937, -0.06428611, 0.6957188, 0.2105858, -0.1266627,
        ],
        [1, 16],
      ),
    ],
  }),
  spec(QMoE, "has a width for each layer", {
    attributes: {
      fc1_expert_weight_bits: 2,
      fc3_expert_weight_bits: 2,
      fc2_expert_weight_bits: 8,
      activation_type: "swiglu",
      swiglu_fusion: 1,
    },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 1),
      scales(3, 8),
      mixed(3, 8),
      bytes(3, 4, 4),
      scales(3, 4),
    ],
    expected: [
      float32(
        [-0.4789711, 0.467277, -0.9225304, 1.576519, 0.08003392, 0.3599221, -0.4877717, 1.373473],
        [2, 4],
      ),
    ],
  }),
  spec(QMoE, "multiplies by fc3", {
    attributes: { activation_type: "swiglu" },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 2, 2),
      scales(3, 2),
      undefined,
      bytes(3, 4, 1),
      scales(3, 4),
      undefined,
      bytes(3, 2, 2),
      ramp(3, 2),
    ],
    expected: [
      float32(
        [0.2749229, 0.01060816, 0.1234064, -0.1028984, 4.625907, -0.03730649, 1.52347, -0.4770421],
        [2, 4],
      ),
    ],
  }),
  spec(QMoE, "takes its shares from router_weights", {
    attributes: { k: 2, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 2),
      scales(3, 8),
      mixed(3, 8),
      bytes(3, 4, 2),
      scales(3, 4),
      undefined,
      undefined,
      undefined,
      undefined,
      undefined,
      undefined,
      undefined,
      ramp(2, 3),
    ],
    expected: [
      float32(
        [0.4643716, 0.01295372, -0.2278699, 0.3877474, 0.1852889, 0.437212, -0.5009487, 0.1075151],
        [2, 4],
      ),
    ],
  }),
  spec(QMoE, "normalises router_weights, unless they are zero", {
    attributes: { k: 2, normalize_routing_weights: 1, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 2),
      scales(3, 8),
      mixed(3, 8),
      bytes(3, 4, 2),
      scales(3, 4),
      undefined,
      undefined,
      undefined,
      undefined,
      undefined,
      undefined,
      undefined,
      float32([1, 2, 4, 0, 0, 0], [2, 3]),
    ],
    expected: [float32([0.1547906, 0.004317907, -0.07595662, 0.1292492, 0, 0, 0, 0], [2, 4])],
  }),
  spec(QMoE, "takes no tokens", {
    attributes: { activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(0, 4),
      mixed(0, 3),
      bytes(3, 8, 2),
      scales(3, 8),
      mixed(3, 8),
      bytes(3, 4, 2),
      scales(3, 4),
    ],
    expected: [float32([], [0, 4])],
  }),
  spec(QMoE, "refuses scales for other blocks", {
    attributes: { block_size: 32, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 32),
      mixed(2, 3),
      bytes(3, 64, 16),
      scales(3, 64, 2),
      mixed(3, 64),
      bytes(3, 32, 16),
      scales(3, 32, 2),
    ],
    error: /scales must have shape/,
  }),
];
