// The values are onnxruntime's. Its CPU has no state_window, so each slot is its state after that
// many tokens.
import {
  GatedDeltaNet,
  MicrosoftCausalConvWithState,
  MicrosoftLinearAttention,
} from "@sardonyx/core/internal";
import { spec } from "../spec.ts";
import { filled, float32, mixed, ramp } from "../tensors.ts";

export const microsoftStateSpaceCases = [
  spec(MicrosoftCausalConvWithState, "starts from zeros", {
    inputs: [mixed(2, 2, 3), mixed(2, 1, 3)],
    expected: [
      float32(
        [
          0.078125, -0.546875, 0.8125, -0.046875, -0.265625, 0.96875, -0.546875, 0.78125, -0.765625,
          0.09375, 0.734375, -0.4375,
        ],
        [2, 2, 3],
      ),
      float32([0.75, -0.5, -0.875, 0, -0.375, 0.5, 0.125, 1], [2, 2, 2]),
    ],
  }),
  spec(MicrosoftCausalConvWithState, "dilates, adds a bias and activates", {
    attributes: { dilation: 2, activation: "silu" },
    inputs: [mixed(1, 2, 3), mixed(2, 1, 3), ramp(2), mixed(1, 2, 4)],
    expected: [
      float32([0.6175619, 0.4320865, 1.081598, 0.6175619, 2.310354, 1.744557], [1, 2, 3]),
      float32([0.375, -0.25, 0.625, -0.625, -0.375, 0.25, -1, -0.125], [1, 2, 4]),
    ],
  }),
  spec(MicrosoftCausalConvWithState, "takes several axes of channels last", {
    attributes: { channels_last: 1 },
    inputs: [mixed(2, 2, 2, 2), mixed(4, 1, 2), undefined, mixed(2, 1, 2, 2)],
    expected: [
      float32(
        [
          0.015625, -0.046875, 0.4375, 0.140625, -0.5625, -0.390625, 0.328125, 0.53125, 0.578125,
          -0.234375, -0.765625, 0.046875, -0.171875, 0.59375, -0.21875, -1.015625,
        ],
        [2, 2, 2, 2],
      ),
      float32([-0.75, 0.125, 1, -0.25, -0.125, 0.75, -0.5, 0.375], [2, 1, 2, 2]),
    ],
  }),
  spec(MicrosoftCausalConvWithState, "has no state with one tap", {
    inputs: [mixed(1, 2, 2), mixed(2, 1, 1)],
    expected: [float32([0.1875, -0.25, -0.28125, 0.046875], [1, 2, 2]), float32([], [1, 2, 0])],
  }),
  spec(MicrosoftCausalConvWithState, "keeps its state without tokens", {
    inputs: [mixed(1, 2, 0), mixed(2, 1, 3), undefined, ramp(1, 2, 2)],
    expected: [float32([], [1, 2, 0]), float32([1, 2, 3, 4], [1, 2, 2])],
  }),
  spec(MicrosoftCausalConvWithState, "keeps the states after the last tokens", {
    attributes: { state_window: 2 },
    inputs: [mixed(1, 2, 3), mixed(2, 1, 3), undefined, ramp(2, 1, 2, 2)],
    expected: [
      float32([2.65625, -2.046875, 0.84375, -6.28125, 1.875, 1.078125], [1, 2, 3]),
      float32([-0.25, 0.625, 0.25, -1, 0.625, -0.625, -1, -0.125], [2, 1, 2, 2]),
    ],
  }),
  spec(MicrosoftCausalConvWithState, "fills a window beyond its tokens with zeros", {
    attributes: { state_window: 3, channels_last: 1 },
    inputs: [mixed(1, 2, 2), mixed(2, 1, 2), undefined, ramp(3, 1, 1, 2)],
    expected: [
      float32([-2.0625, -4.4375, -0.234375, -0.359375], [1, 2, 2]),
      float32([0, 0, -0.375, 0.5, -0.75, 0.125], [3, 1, 1, 2]),
    ],
  }),
  spec(MicrosoftCausalConvWithState, "refuses a state that ignores the dilation", {
    attributes: { dilation: 2 },
    inputs: [mixed(1, 2, 3), mixed(2, 1, 3), undefined, mixed(1, 2, 2)],
    error: /past_state must have shape/,
    outputs: 2,
  }),
  spec(MicrosoftLinearAttention, "shares a state among query heads", {
    attributes: { q_num_heads: 2, kv_num_heads: 1, update_rule: "linear" },
    inputs: [mixed(2, 2, 4), mixed(2, 2, 2), mixed(2, 2, 1)],
    expected: [
      float32(
        [
          -0.1450121, -0.1077233, 0.1063422, -0.1353447, 0.2900243, 0.06629126, -0.05800485,
          -0.2900243,
        ],
        [2, 2, 2],
      ),
      float32([-0.21875, -0.109375, 0.84375, 0.03125], [2, 1, 2, 1]),
    ],
  }),
  spec(MicrosoftLinearAttention, "shares queries and keys among value heads", {
    attributes: { q_num_heads: 2, kv_num_heads: 4, scale: 0.5 },
    inputs: [
      mixed(1, 2, 4),
      ramp(1, 2, 4),
      mixed(1, 2, 4),
      mixed(1, 4, 2, 1),
      mixed(1, 2, 4),
      mixed(1, 2, 1),
    ],
    expected: [
      float32(
        [0.8634151, 0.6435665, 0.1279401, -0.4319507, 7.002119, 6.171831, 24.15784, -29.2278],
        [1, 2, 4],
      ),
      float32(
        [-16.00484, -18.60556, -14.10704, -14.68805, 109.1043, 125.7348, -131.6924, -151.4007],
        [1, 4, 2, 1],
      ),
    ],
  }),
  spec(MicrosoftLinearAttention, "shares keys alone", {
    attributes: { q_num_heads: 2, kv_num_heads: 2, update_rule: "gated" },
    inputs: [mixed(1, 2, 4), mixed(1, 2, 2), ramp(1, 2, 2), undefined, mixed(1, 2, 4)],
    expected: [
      float32([0.2983107, 0.5303301, 1.488837, -3.284154], [1, 2, 2]),
      float32([-2.406323, 0.875, -4.799156, 1.187289], [1, 2, 2, 1]),
    ],
  }),
  spec(MicrosoftLinearAttention, "ignores a gate that its rule lacks", {
    attributes: { q_num_heads: 1, kv_num_heads: 1, update_rule: "delta" },
    inputs: [
      mixed(1, 2, 2),
      mixed(1, 2, 2),
      ramp(1, 2, 2),
      undefined,
      mixed(1, 2, 1),
      ramp(1, 2, 1),
    ],
    expected: [
      float32([0.2762136, 0.5524272, 2.414797, 3.19441], [1, 2, 2]),
      float32([-4.359375, -5.71875, 1.164062, 1.828125], [1, 1, 2, 2]),
    ],
  }),
  spec(MicrosoftLinearAttention, "keeps its state without tokens", {
    attributes: { q_num_heads: 1, kv_num_heads: 2, update_rule: "linear" },
    inputs: [mixed(1, 0, 2), mixed(1, 0, 2), mixed(1, 0, 2), ramp(1, 2, 2, 1)],
    expected: [float32([], [1, 0, 2]), float32([1, 2, 3, 4], [1, 2, 2, 1])],
  }),
  spec(MicrosoftLinearAttention, "keeps the states after the last tokens", {
    attributes: { q_num_heads: 1, kv_num_heads: 1, state_window: 2 },
    inputs: [
      mixed(1, 3, 2),
      mixed(1, 3, 2),
      ramp(1, 3, 1),
      ramp(2, 1, 1, 2, 1),
      mixed(1, 3, 1),
      mixed(1, 3, 1),
    ],
    expected: [
      float32([0.8748388, -0.2004245, -3.421178], [1, 3, 1]),
      float32([2.445503, 4.979984, 4.492089, 2.769492], [2, 1, 1, 2, 1]),
    ],
  }),
  spec(MicrosoftLinearAttention, "fills a window beyond its tokens with zeros", {
    attributes: { q_num_heads: 1, kv_num_heads: 1, state_window: 4 },
    inputs: [
      mixed(1, 3, 2),
      mixed(1, 3, 2),
      ramp(1, 3, 1),
      ramp(4, 1, 1, 2, 1),
      mixed(1, 3, 1),
      mixed(1, 3, 1),
    ],
    expected: [
      float32([1.727689, -1.021073, -6.095125], [1, 3, 1]),
      float32([0, 0, 4.695367, 5.78746, 6.34983, 10.09852, 7.946239, 5.38855], [4, 1, 1, 2, 1]),
    ],
  }),
  spec(MicrosoftLinearAttention, "refuses keys that the heads cannot share", {
    attributes: { q_num_heads: 2, kv_num_heads: 4, update_rule: "linear" },
    inputs: [mixed(1, 1, 4), mixed(1, 1, 6), mixed(1, 1, 4)],
    error: /key must have heads/,
    outputs: 2,
  }),
  spec(GatedDeltaNet, "takes a batch and a length, without a state", {
    attributes: { update_rule: "linear" },
    inputs: [mixed(2, 2, 1, 2), ramp(2, 2, 1, 2), mixed(2, 2, 2, 1)],
    expected: [
      float32(
        [-0.121534, 0.7292039, -0.02209709, 0.1325825, 2.706893, 0, 0.6187184, -0.8286408],
        [2, 2, 2, 1],
      ),
      float32([-1.625, -2.25, 1.875, 3, 1.75, 1.75, -2.625, -3], [2, 2, 1, 2]),
    ],
  }),
  spec(GatedDeltaNet, "divides its tokens among the states", {
    attributes: { scale: 0.5 },
    inputs: [
      mixed(4, 1, 2),
      mixed(4, 1, 2),
      mixed(4, 1, 3),
      undefined,
      mixed(4, 1),
      ramp(4, 1),
      mixed(2, 1, 3, 2),
    ],
    expected: [
      float32(
        [
          0.09513991, 0.314091, -0.08121561, 0.208021, -0.2102259, 0.06988081, 1.41645, -0.1196014,
          0.7847766, 3.014577, -0.06728688, 0.2583805,
        ],
        [4, 1, 3],
      ),
      float32(
        [
          -0.2908544, 0.7216394, 0.9610028, 0.1601323, -0.6785378, -0.5320195, 5.203525, -3.93619,
          -0.2029908, -0.1147819, -0.01026535, -1.401982,
        ],
        [2, 1, 3, 2],
      ),
    ],
  }),
  spec(GatedDeltaNet, "unpacks and normalises, with Qwen's gates", {
    attributes: { qk_l2_norm: 1, gate_activation: "softplus", beta_activation: "sigmoid" },
    inputs: [
      mixed(2, 12),
      undefined,
      undefined,
      undefined,
      mixed(2, 4),
      ramp(2, 4),
      mixed(1, 4, 1, 2),
      mixed(4),
      ramp(4),
    ],
    expected: [
      float32(
        [
          0.1687414, -0.04802065, -0.6294899, 0.16729, 0.4820844, 0.0002308525, -0.4880814,
          0.2065151,
        ],
        [2, 4, 1],
      ),
      float32(
        [
          0.09737419, -0.8667946, 0.0005717715, 0.0001100665, -0.6884469, 0.5393831, 0.2988456,
          -0.2263335,
        ],
        [1, 4, 1, 2],
      ),
    ],
  }),
  spec(GatedDeltaNet, "unpacks a batch", {
    attributes: { update_rule: "delta" },
    inputs: [
      mixed(2, 1, 6),
      undefined,
      undefined,
      undefined,
      undefined,
      mixed(2, 1, 1),
      mixed(2, 1, 2, 2),
    ],
    expected: [
      float32([0.7554442, 0.2439311, 0.4307206, -0.272243], [2, 1, 1, 2]),
      float32(
        [
          -0.265625, 1.101562, -0.5136719, 0.4091797, -0.5849609, -0.1933594, 0.3916016,
          -0.05273438,
        ],
        [2, 1, 2, 2],
      ),
    ],
  }),
  spec(GatedDeltaNet, "bounds a decay for each element of a key", {
    attributes: { update_rule: "gated", gate_activation: "kda", gate_lower_bound: -2.5 },
    inputs: [
      mixed(2, 1, 2),
      ramp(2, 1, 2),
      mixed(2, 2, 1),
      undefined,
      mixed(2, 2, 2),
      undefined,
      ramp(1, 2, 1, 2),
      mixed(2),
      mixed(2, 2),
    ],
    expected: [
      float32([-0.1087004, 0.02018514, 0.9247766, -0.5059528], [2, 2, 1]),
      float32([-2.258022, -3.085479, 1.169588, 1.293328], [1, 2, 1, 2]),
    ],
  }),
  spec(GatedDeltaNet, "damps a key that is nearly zero", {
    attributes: { update_rule: "linear", qk_l2_norm: 1 },
    inputs: [ramp(1, 1, 1, 1), filled(1e-7, 1, 1, 1, 1), ramp(1, 1, 1, 1)],
    expected: [float32([0.09950372], [1, 1, 1, 1]), float32([0.09950372], [1, 1, 1, 1])],
  }),
  spec(GatedDeltaNet, "keeps its state without tokens", {
    inputs: [
      mixed(0, 1, 2),
      mixed(0, 1, 2),
      mixed(0, 2, 1),
      undefined,
      mixed(0, 2),
      mixed(0, 2),
      ramp(1, 2, 1, 2),
    ],
    expected: [float32([], [0, 2, 1]), float32([1, 2, 3, 4], [1, 2, 1, 2])],
  }),
  spec(GatedDeltaNet, "refuses tokens that the states cannot share", {
    attributes: { update_rule: "linear" },
    inputs: [
      mixed(3, 1, 2),
      mixed(3, 1, 2),
      mixed(3, 1, 2),
      undefined,
      undefined,
      undefined,
      mixed(2, 1, 2, 2),
    ],
    error: /must divide the tokens/,
    outputs: 2,
  }),
];
