// MultiHeadAttention with its projections, and with keys and values stacked in one cache.

import { check } from "../../errors.ts";
import { attentionGeometry, headDims } from "../../geometry/attention.ts";
import { type AttributesOf, flag, int, ints, maybe } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { FLOAT, input, like, optional } from "../../graph/inputs.ts";
import { defineOperator, type Operand } from "../../graph/operator.ts";
import type { Node, Value } from "../../graph/typed-graph.ts";
import { allAxes, type Dims, UNKNOWN } from "../../tensor/dims.ts";
import { plus } from "../attention-parts.ts";
import { reshapeTo, ruledShape } from "../derive.ts";
import { MatMul } from "../matmul.ts";
import { Concat, Split } from "../movement.ts";
import { checkShape, checkSupported } from "../operands.ts";
import { Unsqueeze } from "../shape.ts";
import {
  checkMasks,
  MultiHeadAttention,
  unstack,
  attributes as weighting,
} from "./multi-head-attention.ts";
import { BYTE, domain } from "./parts.ts";
import { MatMulIntegerToFloat } from "./quantisation.ts";

const attributes = {
  ...weighting,
  qkv_hidden_sizes: maybe(ints()),
  do_rotary: flag(false),
  rotary_embedding_dim: int(0),
  past_present_share_buffer: flag(false),
};

type Settings = AttributesOf<typeof attributes>;

interface Context<T> {
  readonly mask?: T;
  readonly past?: T;
  readonly attentionBias?: T;
}

function checkSettings(
  { do_rotary, past_present_share_buffer, qkv_hidden_sizes }: Settings,
  node: Node,
): void {
  checkSupported(node, !do_rotary, "do_rotary");
  checkSupported(node, !past_present_share_buffer, "past_present_share_buffer");
  check(!qkv_hidden_sizes || qkv_hidden_sizes.length === 3, "qkv_hidden_sizes must have 3 sizes");
}

function outputDims(
  [x, weights, bias]: readonly [Operand, Operand, Operand | undefined],
  { mask, past, attentionBias }: Context<Operand>,
  { num_heads, qkv_hidden_sizes }: Settings,
): Dims[] {
  check(x.dims.length === 3, "the input must have 3 axes");
  const widths = qkv_hidden_sizes ?? allAxes(3).map(() => weights.dims[1] / 3);
  const width = widths[0] + widths[1] + widths[2];
  checkShape(weights, [x.dims[2], width], "the weights");
  checkShape(bias, [width], "bias");
  const [q, k, v] = widths.map((size) =>
    headDims(x.dims.with(2, size), num_heads, "each projection"),
  );
  checkShape(past, [2, ...k.with(2, UNKNOWN)], "past");
  const { scores, keys, merged } = attentionGeometry(
    q,
    k,
    v,
    past?.dims.slice(1),
    past?.dims.slice(1),
  );
  checkMasks(mask, attentionBias, scores);
  return [merged, [2, ...keys]];
}

/** `project` builds the queries, keys and values, side by side. */
function attendProjected(
  build: Builder,
  node: Node,
  project: () => Value,
  context: Context<Value>,
) {
  const { num_heads, scale, unidirectional, mask_filter_value, qkv_hidden_sizes } =
    node.attributes as Settings;
  const { mask, past, attentionBias } = context;
  const shape = ruledShape(build, node);
  const parts = build.ops(
    Split,
    [project(), qkv_hidden_sizes && build.ints(qkv_hidden_sizes)],
    { axis: 2 },
    3,
  );
  const inputs = [
    ...parts,
    undefined,
    mask,
    attentionBias,
    ...(past ? unstack(build, past, 0, 2) : []),
  ];
  const settings = { num_heads, scale, unidirectional, mask_filter_value };
  const [y, ...caches] = build.ops(MultiHeadAttention, inputs, settings, 3);
  if (!node.outputs[1]) return [reshapeTo(build, y, shape)];
  const layers = caches.map((cache) => build.op(Unsqueeze, [cache, build.ints([0])]));
  return [reshapeTo(build, y, shape), build.op(Concat, layers, { axis: 0 })];
}

export const MicrosoftAttention = defineOperator("Attention", {
  domain,
  attributes,
  inputs: [
    input("input", FLOAT),
    input("weights", like("input")),
    optional("bias", like("input")),
    optional("mask_index", ["int32"]),
    optional("past", like("input")),
    optional("attention_bias", like("input")),
    optional("past_sequence_length", ["int32"]),
  ],
  outputs: 2,
  types([{ type }], settings, node) {
    checkSettings(settings, node);
    return [type, type];
  },
  shapes([x, weights, bias, mask, past, attentionBias], settings) {
    return outputDims([x, weights, bias], { mask, past, attentionBias }, settings);
  },
  expand(build, [x, weights, bias, mask, past, attentionBias], _, node) {
    const project = () => plus(build, build.op(MatMul, [x, weights]), bias);
    return attendProjected(build, node, project, { mask, past, attentionBias });
  },
});

/** Only its projections are quantised. */
export const QAttention = defineOperator("QAttention", {
  domain,
  attributes,
  inputs: [
    input("input", BYTE),
    input("weight", BYTE),
    input("bias", FLOAT),
    input("input_scale", like("bias")),
    input("weight_scale", like("bias")),
    optional("mask_index", ["int32"]),
    optional("input_zero_point", like("input")),
    optional("weight_zero_point", like("weight")),
    optional("past", like("bias")),
  ],
  outputs: 2,
  types([, , { type }], settings, node) {
    checkSettings(settings, node);
    return [type, type];
  },
  shapes: ([x, weights, bias, , , mask, , , past], settings) =>
    outputDims([x, weights, bias], { mask, past }, settings),
  expand(build, [x, weights, bias, xScale, weightScale, mask, xZero, weightZero, past], _, node) {
    const project = () =>
      build.op(MatMulIntegerToFloat, [x, weights, xScale, weightScale, xZero, weightZero, bias]);
    return attendProjected(build, node, project, { mask, past });
  },
});
