// Mixtures of experts: a router picks `k` of many small feed-forward networks for each token, and
// weighs their results.

import { check, quote } from "../../errors.ts";
import {
  type AttributesOf,
  choice,
  flag,
  float,
  int,
  maybe,
  text,
} from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { ANY_TENSOR, FLOAT, input, like, optional } from "../../graph/inputs.ts";
import { defineOperator, type Operand } from "../../graph/operator.ts";
import type { Fact, Node, Value } from "../../graph/typed-graph.ts";
import { type Dims, sameDims, sizeOf, UNKNOWN } from "../../tensor/dims.ts";
import { generate } from "../../tensor/elements.ts";
import { Tensor } from "../../tensor/tensor.ts";
import { Clip, Gelu, Softmax, Swish } from "../activation.ts";
import { Add, Div, Mul } from "../arithmetic.ts";
import { reshape } from "../attention-parts.ts";
import { BitShift } from "../bits.ts";
import { deriveSizes, reshapeTo, ruledShape } from "../derive.ts";
import { ExpertMatMul } from "../expert-matmul.ts";
import { GatherElements } from "../gather.ts";
import { Equal, Where } from "../logic.ts";
import { Relu } from "../maths.ts";
import { MatMul } from "../matmul.ts";
import { Slice, Split } from "../movement.ts";
import { checkShape, checkSupported } from "../operands.ts";
import { ReduceSum } from "../reduce.ts";
import { TopK } from "../selection.ts";
import { Unsqueeze } from "../shape.ts";
import { domain, WIDENED } from "./parts.ts";

const attributes = {
  k: int(1),
  normalize_routing_weights: flag(false),
  use_sparse_mixer: flag(false),
  activation_type: choice(["relu", "relu2", "gelu", "silu", "identity", "swiglu", "geglu"], "relu"),
  activation_alpha: float(1),
  activation_beta: float(0),
  swiglu_fusion: int(0),
  swiglu_limit: maybe(float()),
  swiglu_limit_after_activation: flag(false),
};

type Settings = AttributesOf<typeof attributes>;

const INTERLEAVED = 1;

/** Whether fc1 gives both the gates and the values that they scale. */
function isFused({ activation_type, swiglu_fusion }: Settings): boolean {
  return activation_type.endsWith("glu") && swiglu_fusion !== 0;
}

function checkSettings(node: Node, fc3: Fact | undefined, settings: Settings): void {
  checkSupported(node, !settings.use_sparse_mixer, "use_sparse_mixer");
  check(settings.k > 0, "k must be positive");
  check([0, 1, 2].includes(settings.swiglu_fusion), "swiglu_fusion must be 0, 1 or 2");
  const isGated = settings.activation_type.endsWith("glu");
  check(
    !isGated || isFused(settings) === !fc3,
    "a gated activation needs either swiglu_fusion or fc3",
  );
}

function mixtureDims(
  [x, router, fc1, fc2]: readonly Operand[],
  fc3: Operand | undefined,
  settings: Settings,
): Dims[] {
  check(x.dims.length === 2 || x.dims.length === 3, "the input must have 2 or 3 axes");
  const [count, width] = fc1.dims;
  checkShape(router, [sizeOf(x.dims.slice(0, -1)), count], "router_probs");
  check(!(settings.k > count), "k must not exceed the number of experts");
  check(!(isFused(settings) && width % 2), "fc1 must have a value for each gate");
  checkShape(fc2, [count, x.dims[x.dims.length - 1], UNKNOWN], "fc2_experts_weights");
  checkShape(fc3, [count, width, UNKNOWN], "fc3_experts_weights");
  return [x.dims];
}

/** The shares and the indices of each token's experts. */
function route(
  build: Builder,
  logits: Value,
  k: number,
  isNormalised: boolean,
  given?: Value,
): readonly Value[] {
  const top = (scores: Value) => build.ops(TopK, [scores, build.ints([k])], {}, 2);
  if (!given && !isNormalised) return top(build.op(Softmax, [logits]));
  const [best, experts] = top(logits);
  if (!given) return [build.op(Softmax, [best]), experts];
  const shares = build.op(GatherElements, [given, experts], { axis: 1 });
  if (!isNormalised) return [shares, experts];
  const total = build.op(ReduceSum, [shares, build.ints([1])]);
  const isZero = build.op(Equal, [total, build.scalar(total, 0)]);
  return [
    build.op(Div, [shares, build.op(Where, [isZero, build.scalar(total, 1), total])]),
    experts,
  ];
}

function unfuse(build: Builder, fused: Value, fusion: number): readonly Value[] {
  if (fusion !== INTERLEAVED) return build.ops(Split, [fused], { axis: 2 }, 2);
  const [end, axis, step] = [2 ** 31, 2, 2].map((bound) => build.ints([bound]));
  return [0, 1].map((start) => build.op(Slice, [fused, build.ints([start]), end, axis, step]));
}

function swiglu(build: Builder, gates: Value, values: Value, settings: Settings): Value {
  const { activation_alpha: alpha, activation_beta: beta, swiglu_limit: limit } = settings;
  const clip = (x: Value, isBothWays = false) => {
    if (limit === undefined) return x;
    return build.op(Clip, [
      x,
      isBothWays ? build.scalar(x, -limit) : undefined,
      build.scalar(x, limit),
    ]);
  };
  const swish = (x: Value) => build.op(Swish, [x], { alpha });
  const opened = settings.swiglu_limit_after_activation ? clip(swish(gates)) : swish(clip(gates));
  const clipped = clip(values, true);
  return build.op(Mul, [
    opened,
    beta ? build.op(Add, [clipped, build.scalar(values, beta)]) : clipped,
  ]);
}

function activate(build: Builder, x: Value, type: Settings["activation_type"]): Value {
  if (type === "identity") return x;
  if (type === "silu") return build.op(Swish, [x]);
  if (type === "gelu" || type === "geglu") return build.op(Gelu, [x], { approximate: "tanh" });
  const positive = build.op(Relu, [x]);
  return type === "relu2" ? build.op(Mul, [positive, positive]) : positive;
}

type Layer = (x: Value) => Value;

/** The weighted sum of the experts' results, as `[tokens, 1, hidden]`. */
function mix(
  build: Builder,
  x: Value,
  shares: Value,
  layers: [Layer, Layer, Layer | undefined],
  settings: Settings,
) {
  const [fc1, fc2, fc3] = layers;
  const rowShape = deriveSizes(build, 3, [x], (dims) => [-1, 1, dims[dims.length - 1]]);
  const rows = reshapeTo(build, x, rowShape);
  const first = fc1(rows);
  const [gates, values] = isFused(settings)
    ? unfuse(build, first, settings.swiglu_fusion)
    : [first, fc3?.(rows)];
  const gate = () => {
    if (values && settings.activation_type === "swiglu") {
      return swiglu(build, gates, values, settings);
    }
    const opened = activate(build, gates, settings.activation_type);
    return values ? build.op(Mul, [opened, values]) : opened;
  };
  return build.op(MatMul, [build.op(Unsqueeze, [shares, build.ints([1])]), fc2(gate())]);
}

export const MoE = defineOperator("MoE", {
  domain,
  attributes,
  inputs: [
    input("input", FLOAT),
    input("router_probs", like("input")),
    input("fc1_experts_weights", like("input")),
    optional("fc1_experts_bias", like("input")),
    input("fc2_experts_weights", like("input")),
    optional("fc2_experts_bias", like("input")),
    optional("fc3_experts_weights", like("input")),
    optional("fc3_experts_bias", like("input")),
  ],
  types([x, , , , , , fc3], settings, node) {
    checkSettings(node, fc3, settings);
    return [x.type];
  },
  shapes: ([x, router, fc1, , fc2, , fc3], settings) =>
    mixtureDims([x, router, fc1, fc2], fc3, settings),
  expand(build, [x, router, fc1, bias1, fc2, bias2, fc3, bias3], settings, node) {
    const shape = ruledShape(build, node);
    const [shares, experts] = route(build, router, settings.k, settings.normalize_routing_weights);
    const layer = (weights: Value, bias: Value | undefined): Layer => {
      return (rows) => build.op(ExpertMatMul, [rows, experts, weights, undefined, undefined, bias]);
    };
    const y = mix(
      build,
      x,
      shares,
      [layer(fc1, bias1), layer(fc2, bias2), fc3 && layer(fc3, bias3)],
      settings,
    );
    return [reshapeTo(build, y, shape)];
  },
});

const quantisedAttributes = {
  ...attributes,
  expert_weight_bits: int(4),
  fc1_expert_weight_bits: maybe(int()),
  fc2_expert_weight_bits: maybe(int()),
  fc3_expert_weight_bits: maybe(int()),
  block_size: int(0),
  accuracy_level: int(0),
  quant_type: text("int"),
  weights_prepacked: int(-1),
};

function bitsOfLayers(settings: AttributesOf<typeof quantisedAttributes>): number[] {
  const overrides = [
    settings.fc1_expert_weight_bits,
    settings.fc2_expert_weight_bits,
    settings.fc3_expert_weight_bits,
  ];
  return overrides.map((bits) => bits ?? settings.expert_weight_bits);
}

/**
 * Without blocks, the zero points of neighbouring rows share a byte. This moves each to the low
 * bits of its own.
 */
function zeroPointsByRow(build: Builder, packed: Value, weights: Value, bits: number): Value {
  const [count, width] = weights.dims ?? [];
  const perExpert = Math.ceil((width * bits) / 8);
  // A backend that packs zero points takes the node only if they are a constant already.
  if (packed.constant && sameDims(packed.constant.dims, [count, perExpert])) {
    const bytes = packed.constant.data as Uint8Array;
    const byRow = (index: number) => {
      const bit = 8 * perExpert * Math.floor(index / width) + (index % width) * bits;
      return bytes[Math.floor(bit / 8)] >> (bit % 8);
    };
    return build.constant(generate("uint8", [count, width, 1], byRow));
  }
  const shifts = Array.from({ length: 8 / bits }, (_, index) => index * bits);
  const operands = [
    reshape(build, packed, [0, -1, 1]),
    build.constant(new Tensor("uint8", shifts)),
  ];
  const padded = reshape(build, build.op(BitShift, operands, { direction: "RIGHT" }), [0, -1, 1]);
  const rows = deriveSizes(build, 1, [weights], (dims) => [dims[1]]);
  return build.op(Slice, [padded, build.ints([0]), rows, build.ints([1])]);
}

/**
 * Its inputs take the types of every `quant_type`, so that a model is told which feature is
 * missing.
 */
export const QMoE = defineOperator("QMoE", {
  domain,
  attributes: quantisedAttributes,
  inputs: [
    input("input", WIDENED),
    input("router_probs", like("input")),
    input("fc1_experts_weights", ANY_TENSOR),
    optional("fc1_scales", ANY_TENSOR),
    optional("fc1_experts_bias", like("input")),
    input("fc2_experts_weights", like("fc1_experts_weights")),
    optional("fc2_scales", like("fc1_scales")),
    optional("fc2_experts_bias", like("input")),
    optional("fc3_experts_weights", like("fc1_experts_weights")),
    optional("fc3_scales", like("fc1_scales")),
    optional("fc3_experts_bias", like("input")),
    optional("fc1_zero_points", ["uint8"]),
    optional("fc2_zero_points", ["uint8"]),
    optional("fc3_zero_points", ["uint8"]),
    optional("router_weights", like("input")),
    optional("fc1_global_scale", FLOAT),
    optional("fc2_global_scale", FLOAT),
    optional("fc1_act_scale", FLOAT),
    optional("fc2_act_scale", FLOAT),
    optional("fc1_act_block_scale", ANY_TENSOR),
    optional("fc2_act_block_scale", ANY_TENSOR),
  ],
  types([x, , fc1, scales1, , , scales2, , fc3, scales3], settings, node) {
    const { quant_type, weights_prepacked, block_size } = settings;
    checkSupported(node, quant_type === "int", `quant_type ${quote(quant_type)}`);
    checkSupported(node, weights_prepacked !== 1, "weights_prepacked");
    for (const bits of bitsOfLayers(settings)) {
      checkSupported(node, [2, 4, 8].includes(bits), `a width of ${bits} bits`);
    }
    checkSettings(node, fc3, settings);
    check(fc1.type === "uint8", "the weights must be uint8");
    const hasScales =
      WIDENED.some((type) => type === scales1?.type) && scales2 && (!fc3 || scales3);
    check(hasScales, "the weights must have float scales");
    const isPowerOfTwo = Number.isInteger(Math.log2(block_size));
    check(
      block_size <= 0 || (block_size >= 16 && isPowerOfTwo),
      "block_size must be a power of two from 16",
    );
    return [x.type];
  },
  shapes([x, router, fc1, , , fc2, , , fc3, , , , , , routerWeights], settings) {
    checkShape(routerWeights, router.dims, "router_weights");
    return mixtureDims([x, router, fc1, fc2], fc3, settings);
  },
  expand(build, inputs, settings, node) {
    const [x, router, fc1, scales1, bias1, fc2, scales2, bias2, fc3, scales3, bias3, ...rest] =
      inputs;
    const [zeros1, zeros2, zeros3, routerWeights] = rest;
    const shape = ruledShape(build, node);
    // onnxruntime's CPU kernel reads the attribute only with router_weights.
    const isNormalised = !routerWeights || settings.normalize_routing_weights;
    const [shares, experts] = route(build, router, settings.k, isNormalised, routerWeights);
    const block_size = Math.max(settings.block_size, 0);
    const layer = (
      weights: Value,
      [scales, zeros, bias]: readonly (Value | undefined)[],
      bits: number,
    ): Layer => {
      const levels = block_size
        ? [scales, zeros]
        : [
            build.op(Unsqueeze, [scales, build.ints([2])]),
            zeros && zeroPointsByRow(build, zeros, weights, bits),
          ];
      const format = { bits, block_size, accuracy_level: settings.accuracy_level };
      return (rows) => build.op(ExpertMatMul, [rows, experts, weights, ...levels, bias], format);
    };
    const [bits1, bits2, bits3] = bitsOfLayers(settings);
    const first = layer(fc1, [scales1, zeros1, bias1], bits1);
    const second = layer(fc2, [scales2, zeros2, bias2], bits2);
    const third = fc3 && layer(fc3, [scales3, zeros3, bias3], bits3);
    return [reshapeTo(build, mix(build, x, shares, [first, second, third], settings), shape)];
  },
});
