import type { Graph } from "@sardonyx/core";
import {
  CausalConvWithState,
  FlexAttention,
  LinearAttention,
} from "@sardonyx/core/extra-operators";
import {
  Attention,
  MicrosoftRotaryEmbedding,
  RotaryEmbedding,
  TensorScatter,
} from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { bool, filled, float16, float32, INF, int64, mixed, ramp } from "../tensors.ts";

/** A body that multiplies its input. */
function scaling(factor: number): Graph {
  return {
    inputs: [{ name: "x" }],
    outputs: [{ name: "y" }],
    constants: new Map([["factor", float32(factor)]]),
    nodes: [{ operator: "Mul", inputs: ["x", "factor"], outputs: ["y"] }],
  };
}

export const attentionCases = [
  spec(Attention, "scales by the head size", {
    inputs: [mixed(1, 1, 2, 2), mixed(1, 1, 3, 2), ramp(1, 1, 3, 1)],
    expected: [float32([1.93382, 2.06618], [1, 1, 2, 1])],
  }),
  spec(Attention, "shares each key head among a group, with the heads side by side", {
    attributes: { q_num_heads: 4, kv_num_heads: 2, scale: 2 },
    inputs: [mixed(1, 2, 8), mixed(1, 3, 4), ramp(1, 3, 2)],
    expected: [
      float32([4.67295, 1.61722, 2.68451, 2.93659, 4.46644, 4.63061, 5.4159, 2.62183], [1, 2, 4]),
    ],
  }),
  spec(Attention, "is causal from the first key without a cache", {
    attributes: { is_causal: 1 },
    inputs: [mixed(1, 1, 2, 2), mixed(1, 1, 3, 2), ramp(1, 1, 3, 1)],
    expected: [float32([1, 1.52484], [1, 1, 2, 1])],
  }),
  spec(Attention, "appends to a cache, and is causal from its end", {
    attributes: { is_causal: 1 },
    inputs: [
      mixed(1, 1, 2, 2),
      ramp(1, 1, 2, 2),
      ramp(1, 1, 2, 1),
      undefined,
      mixed(1, 1, 1, 2),
      mixed(1, 1, 1, 1),
    ],
    expected: [
      float32([0.405169, 0.491373], [1, 1, 2, 1]),
      float32([-0.375, 0.5, 1, 2, 3, 4], [1, 1, 3, 2]),
      float32([-0.5, 1, 2], [1, 1, 3, 1]),
    ],
  }),
  spec(Attention, "takes an empty cache", {
    inputs: [
      mixed(1, 1, 2, 2),
      mixed(1, 1, 3, 2),
      ramp(1, 1, 3, 1),
      undefined,
      ramp(1, 1, 0, 2),
      ramp(1, 1, 0, 1),
    ],
    expected: [
      float32([1.93382, 2.06618], [1, 1, 2, 1]),
      float32([-0.125, 0.75, -0.5, 0.375, -0.875, 0], [1, 1, 3, 2]),
      float32([1, 2, 3], [1, 1, 3, 1]),
    ],
  }),
  spec(Attention, "gives zeros to a query that sees no key", {
    inputs: [
      mixed(1, 1, 2, 2),
      mixed(1, 1, 3, 2),
      ramp(1, 1, 3, 1),
      bool([0, 0, 0, 1, 0, 1], [2, 3]),
    ],
    expected: [float32([0, 2.09911], [1, 1, 2, 1])],
  }),
  spec(Attention, "caps the scores before it adds a mask, which may be short", {
    attributes: { softcap: 0.5, qk_matmul_output_mode: 2 },
    inputs: [mixed(1, 1, 2, 2), mixed(1, 1, 3, 2), ramp(1, 1, 3, 1), mixed(2, 2)],
    expected: [
      float32([1.69101, 1.72209], [1, 1, 2, 1]),
      float32([-0.125, 0.75, -0.5, 0.375, -0.875, 0], [1, 1, 3, 2]),
      float32([1, 2, 3], [1, 1, 3, 1]),
      float32([-0.19557, 0.609284, -INF, -0.695538, 0.259337, -INF], [1, 1, 2, 3]),
    ],
  }),
  spec(Attention, "sees a window", {
    attributes: { left_window_size: 0, right_window_size: 1 },
    inputs: [mixed(1, 1, 2, 2), mixed(1, 1, 3, 2), ramp(1, 1, 3, 1)],
    expected: [float32([1.47516, 2.52484], [1, 1, 2, 1])],
  }),
  spec(Attention, "ignores the padding of a cache", {
    attributes: { is_causal: 1 },
    inputs: [
      mixed(2, 1, 2, 1),
      mixed(2, 1, 3, 1),
      ramp(2, 1, 3, 1),
      undefined,
      undefined,
      undefined,
      int64([1, 3]),
    ],
    expected: [float32([0, 1, 4.68595, 4.96613], [2, 1, 2, 1])],
  }),
  spec(Attention, "does not overflow within float16", {
    inputs: [
      float16([300, 300], [1, 1, 1, 2]),
      float16([300, 300, 0, 0], [1, 1, 2, 2]),
      float16([1, 2], [1, 1, 2, 1]),
    ],
    expected: [float16([1], [1, 1, 1, 1])],
  }),
  spec(Attention, "takes no queries", {
    attributes: { is_causal: 1 },
    inputs: [ramp(1, 2, 0, 2), ramp(1, 1, 3, 2), ramp(1, 1, 3, 1)],
    expected: [ramp(1, 2, 0, 1)],
  }),
  spec(Attention, "refuses heads that form no groups", {
    inputs: [ramp(1, 3, 2, 2), ramp(1, 2, 2, 2), ramp(1, 2, 2, 2)],
    error: /multiple of the key heads/,
  }),
  spec(Attention, "refuses more valid keys than there are", {
    inputs: [
      mixed(1, 1, 2, 2),
      mixed(1, 1, 3, 2),
      ramp(1, 1, 3, 1),
      undefined,
      undefined,
      undefined,
      int64([4]),
    ],
    error: /out of range/,
  }),

  spec(FlexAttention, "modifies the scores and the probabilities", {
    attributes: { score_mod: scaling(0), prob_mod: scaling(3) },
    inputs: [mixed(1, 2, 1, 2), mixed(1, 1, 3, 2), ramp(1, 1, 3, 1)],
    expected: [filled(6, 1, 2, 1, 1)],
  }),
  spec(FlexAttention, "gives its bodies float32 for float16", {
    attributes: { score_mod: scaling(0) },
    inputs: [
      float16([1], [1, 1, 1, 1]),
      float16([1, 5], [1, 1, 2, 1]),
      float16([1, 2], [1, 1, 2, 1]),
    ],
    expected: [float16([1.5], [1, 1, 1, 1])],
  }),

  spec(TensorScatter, "writes at the start by default", {
    inputs: [ramp(1, 3, 2), filled(0, 1, 1, 2)],
    expected: [float32([0, 0, 3, 4, 5, 6], [1, 3, 2])],
  }),
  spec(TensorScatter, "writes at a place for each item", {
    attributes: { axis: -1 },
    inputs: [ramp(2, 2, 3), filled(0, 2, 2, 1), int64([2, 1])],
    expected: [float32([1, 2, 0, 4, 5, 0, 7, 0, 9, 10, 0, 12], [2, 2, 3])],
  }),
  spec(TensorScatter, "wraps around", {
    attributes: { axis: 1, mode: "circular" },
    inputs: [int64([1, 2, 3], [1, 3]), int64([8, 9], [1, 2]), int64([5])],
    expected: [int64([9, 2, 8], [1, 3])],
  }),
  spec(TensorScatter, "refuses to write past the end", {
    inputs: [ramp(1, 3, 1), ramp(1, 2, 1), int64([2])],
    error: /out of range/,
  }),
  spec(TensorScatter, "refuses a negative place", {
    inputs: [ramp(1, 3, 1), ramp(1, 2, 1), int64([-1])],
    error: /out of range/,
  }),

  spec(RotaryEmbedding, "pairs the halves of a head", {
    inputs: [ramp(1, 2, 1, 4), mixed(3, 2), ramp(3, 2), int64([2], [1, 1])],
    expected: [float32([-14, -24.5, 8, 11, -30, -49.5, 32, 34], [1, 2, 1, 4])],
  }),
  spec(RotaryEmbedding, "pairs neighbours in a part of each head", {
    attributes: { interleaved: 1, num_heads: 2, rotary_embedding_dim: 2 },
    inputs: [ramp(1, 2, 6), mixed(1, 2, 1), ramp(1, 2, 1)],
    expected: [float32([-2.5, 0, 3, -7, 1.5, 6, -13.375, 17, 9, -18.25, 24.125, 12], [1, 2, 6])],
  }),
  spec(RotaryEmbedding, "refuses a position beyond the cache", {
    inputs: [ramp(1, 1, 1, 2), ramp(3, 1), ramp(3, 1), int64([3], [1, 1])],
    error: /out of range/,
  }),
  spec(MicrosoftRotaryEmbedding, "counts on from a single position", {
    inputs: [ramp(1, 2, 4), int64([1]), mixed(3, 1), ramp(3, 1)],
    expected: [float32([-3.625, 2.75, -6.875, 7.5, -22.375, 9.75, -30.125, 14], [1, 2, 4])],
  }),
  spec(MicrosoftRotaryEmbedding, "takes a position for each token", {
    attributes: { interleaved: 1 },
    inputs: [ramp(1, 1, 2, 4), int64([2, 0], [1, 2]), mixed(3, 2), ramp(3, 2)],
    expected: [float32([-9, 7, -24.75, 17, -7.875, 2.75, -12.5, 18], [1, 1, 2, 4])],
  }),

  spec(LinearAttention, "sums outer products", {
    attributes: { update_rule: "linear", q_num_heads: 2, kv_num_heads: 1 },
    inputs: [mixed(1, 2, 4), mixed(1, 2, 2), ramp(1, 2, 1)],
    expected: [
      float32([0.298311, 0.265165, 1.1601, -1.35897], [1, 2, 2]),
      float32([-1.875, 0.75], [1, 1, 2, 1]),
    ],
  }),
  spec(LinearAttention, "decays each row of a state", {
    attributes: { update_rule: "gated", scale: 2, q_num_heads: 2, kv_num_heads: 1 },
    inputs: [mixed(1, 2, 4), mixed(1, 2, 2), ramp(1, 2, 1), ramp(1, 1, 2, 1), mixed(1, 2, 2)],
    expected: [
      float32([5.61809, 2.53579, 2.36685, -5.78165], [1, 2, 2]),
      float32([-1.35248, 4.55307], [1, 1, 2, 1]),
    ],
  }),
  spec(LinearAttention, "corrects what a decayed state holds", {
    attributes: { q_num_heads: 2, kv_num_heads: 1 },
    inputs: [
      mixed(1, 2, 4),
      mixed(1, 2, 2),
      ramp(1, 2, 1),
      ramp(1, 1, 2, 1),
      mixed(1, 2, 1),
      filled(0.5, 1, 2, 1),
    ],
    expected: [
      float32([0.682326, 0.189543, 0.0891794, -0.654969], [1, 2, 2]),
      float32([-0.144136, 2.13372], [1, 1, 2, 1]),
    ],
  }),
  spec(LinearAttention, "refuses a rule without its gates", {
    attributes: { q_num_heads: 2, kv_num_heads: 1 },
    inputs: [mixed(1, 2, 4), mixed(1, 2, 2), ramp(1, 2, 1)],
    error: /decay must be given/,
  }),
  spec(CausalConvWithState, "starts from zeros", {
    inputs: [ramp(1, 2, 1), ramp(2, 1, 3)],
    expected: [float32([3, 12], [1, 2, 1]), float32([0, 1, 0, 2], [1, 2, 2])],
  }),
  spec(CausalConvWithState, "goes on from a state", {
    attributes: { activation: "silu" },
    inputs: [mixed(1, 2, 3), ramp(2, 1, 2), mixed(2), ramp(1, 2, 1)],
    expected: [
      float32([-0.109456, 0.140544, -0.277493, 7.11927, -0.131524, -0.111665], [1, 2, 3]),
      float32([-0.625, -0.125], [1, 2, 1]),
    ],
  }),
];
