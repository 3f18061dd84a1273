// The values are onnxruntime's.
import {
  GatedAdd,
  GatedRMSNorm,
  LinearAttentionGate,
  MRotaryEmbedding,
} from "@sardonyx/core/internal";
import { spec } from "../spec.ts";
import { float32, int64, mixed, ramp } from "../tensors.ts";

export const microsoftGateCases = [
  spec(GatedAdd, "scales each row by its gate", {
    inputs: [mixed(2, 2, 2), ramp(2, 2, 2), mixed(2, 2, 1)],
    expected: [float32([-0.625, -0.125, 0.875, 2.25, -4.75, -4.625, 1.625, 0.5], [2, 2, 2])],
  }),
  spec(GatedAdd, "takes no tokens", {
    inputs: [mixed(0, 2), mixed(0, 2), mixed(0, 1)],
    expected: [float32([], [0, 2])],
  }),
  spec(GatedAdd, "does not broadcast over rows", {
    inputs: [mixed(2, 2), mixed(2, 2), mixed(1, 1)],
    error: /gate must have shape/,
  }),
  spec(GatedRMSNorm, "normalises each head", {
    inputs: [mixed(2, 1, 4), ramp(2), mixed(2, 1, 4)],
    expected: [
      float32(
        [0.01362372, 1.421128, 0.2135638, 0.377161, 0.3640677, 0, 0.8027397, 0.1701879],
        [2, 1, 4],
      ),
    ],
  }),
  spec(GatedRMSNorm, "gates by a sigmoid", {
    attributes: { activation: "sigmoid", epsilon: 0.5 },
    inputs: [mixed(2, 3), ramp(3), ramp(2, 3)],
    expected: [float32([-0.3031686, 0.9740396, -2.370184, 0.1324147, 2.143, -0.8070394], [2, 3])],
  }),
  spec(GatedRMSNorm, "takes no tokens", {
    inputs: [mixed(1, 0, 4), ramp(2), mixed(1, 0, 4)],
    expected: [float32([], [1, 0, 4])],
  }),
  spec(GatedRMSNorm, "refuses part of a head", {
    inputs: [mixed(2, 3), ramp(2), mixed(2, 3)],
    error: /must divide the last size/,
  }),
  spec(LinearAttentionGate, "gives both gates", {
    inputs: [mixed(2, 2, 2), mixed(2), float32([-1.5, -2]), ramp(2, 2, 2)],
    expected: [
      float32(
        [-0.4698925, -2.273742, -0.3381189, -1.796247, -0.2403363, -1.386294, -1.039721, -1.046247],
        [2, 2, 2],
      ),
      float32(
        [0.7310586, 0.8807971, 0.9525741, 0.9820138, 0.9933071, 0.9975274, 0.9990889, 0.9996645],
        [2, 2, 2],
      ),
    ],
  }),
  spec(LinearAttentionGate, "gives the decay alone, without overflow", {
    inputs: [float32([200, -200], [1, 1, 2]), mixed(2), float32([-1, -2])],
    expected: [float32([-199.25, 0], [1, 1, 2])],
  }),
  spec(LinearAttentionGate, "takes no tokens", {
    inputs: [mixed(1, 0, 2), mixed(2), mixed(2), mixed(1, 0, 2)],
    expected: [float32([], [1, 0, 2]), float32([], [1, 0, 2])],
  }),
  spec(LinearAttentionGate, "refuses one bias for all heads", {
    inputs: [mixed(1, 1, 2), mixed(1), mixed(2)],
    error: /must have shape/,
  }),
  spec(MRotaryEmbedding, "takes its angles in sections", {
    attributes: { mrope_section: [1, 2, 1], num_heads: 1 },
    inputs: [mixed(2, 1, 8), int64([0, 1, 2, 3, 4, 0], [3, 2, 1]), mixed(5, 4), ramp(5, 4)],
    expected: [
      float32(
        [
          0.421875, -4.5625, 8.25, -2.71875, 0.328125, -9, -0.28125, 17.46875, -1.875, 13.78125,
          1.640625, -3.390625, 4.84375, -4.375, 9.421875, -2.03125,
        ],
        [2, 1, 8],
      ),
    ],
  }),
  spec(MRotaryEmbedding, "takes its angles in turns", {
    attributes: { mrope_section: [3, 2, 1], mrope_layout: 1 },
    inputs: [mixed(1, 1, 2, 12), int64([0, 1, 2, 3, 4, 0], [3, 1, 2]), mixed(5, 6), ramp(5, 6)],
    expected: [
      float32(
        [
          0.5, -10.25, 13.34375, -2.046875, 14.75, -0.5, 0.953125, -4.25, 17, -2.171875, 4.6875, -6,
          1.09375, -12.5, 1.875, -2.3125, 23.0625, 0.875, 6.3125, -7.5, 1.5, -7.5625, 2.375,
          12.07812,
        ],
        [1, 1, 2, 12],
      ),
    ],
  }),
  spec(MRotaryEmbedding, "scales and rotates neighbours in a part of each head", {
    attributes: {
      mrope_section: [0, 1, 1],
      num_heads: 2,
      rotary_embedding_dim: 4,
      interleaved: 1,
      scale: 0.5,
    },
    inputs: [mixed(1, 2, 12), int64([0, 1, 2, 3, 4, 0], [3, 1, 2]), mixed(5, 2), ramp(5, 2)],
    expected: [
      float32(
        [
          0.5546875, 2.351562, 3.5625, 2.78125, 0.125, 1, -1.453125, -0.8984375, -1.015625,
          -3.21875, -1, -0.125, 2.078125, 2.40625, 1.015625, 0.046875, 0, 0.875, -1.914062,
          -1.09375, -0.40625, -0.703125, 1, -0.25,
        ],
        [1, 2, 12],
      ),
    ],
  }),
  spec(MRotaryEmbedding, "takes no tokens", {
    attributes: { mrope_section: [1, 1, 1], num_heads: 1 },
    inputs: [mixed(1, 0, 6), int64([], [3, 1, 0]), mixed(5, 3), ramp(5, 3)],
    expected: [float32([], [1, 0, 6])],
  }),
  spec(MRotaryEmbedding, "refuses sections of another sum", {
    attributes: { mrope_section: [1, 1, 1], num_heads: 1 },
    inputs: [mixed(2, 1, 8), int64([0, 1, 2, 3, 4, 0], [3, 2, 1]), mixed(5, 4), ramp(5, 4)],
    error: /must add up/,
  }),
];
