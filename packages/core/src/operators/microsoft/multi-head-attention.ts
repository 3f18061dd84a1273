import { check } from "../../errors.ts";
import { attentionGeometry, headDims } from "../../geometry/attention.ts";
import { checkBroadcastsTo } from "../../geometry/broadcast.ts";
import { flag, float, int } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { FLOAT, input, like, optional } from "../../graph/inputs.ts";
import { defineOperator, type Operand } from "../../graph/operator.ts";
import { isUsed, type Value } from "../../graph/typed-graph.ts";
import { allAxes, type Dims, differ, mayMatch, UNKNOWN } from "../../tensor/dims.ts";
import { attend, attendInParts } from "../attend.ts";
import {
  mergeHeads,
  plus,
  positionBias,
  reshape,
  rowPositions,
  splitHeads,
  withPast,
} from "../attention-parts.ts";
import { deriveRange, deriveScalar, deriveSizes, reshapeTo, ruledShape } from "../derive.ts";
import { Gather } from "../gather.ts";
import { And, Greater, GreaterOrEqual, Less, Where } from "../logic.ts";
import { Pad, Slice, Split } from "../movement.ts";
import { checkShape, checkSupported } from "../operands.ts";
import { domain } from "./parts.ts";

const LOWEST_FLOAT32 = -3.4028234663852886e38;

export const attributes = {
  num_heads: int(),
  scale: float(0),
  unidirectional: flag(false),
  mask_filter_value: float(-10000),
};

export function checkMasks(
  mask: Operand | undefined,
  bias: Operand | undefined,
  scores: Dims,
): void {
  const [batch, , queries, keys] = scores;
  const forms = [[batch], [2 * batch], [3 * batch + 2], [batch, keys], [batch, queries, keys]];
  check(
    !mask || forms.some((form) => mayMatch(mask.dims, form)),
    "the mask must have a length for each item, or a flag for each key",
  );
  if (bias) checkBroadcastsTo(bias.dims, scores, "attention_bias");
}

/**
 * A vector has where each item's keys end, and then, if it is twice as long as the batch, where
 * they start.
 */
function unmaskedKeys(build: Builder, mask: Value, k: Value, keys: Value): Value {
  if (mask.dims?.length !== 1) {
    const shape = deriveSizes(build, 4, [mask], (dims) => [
      dims[0],
      1,
      dims.length === 3 ? dims[1] : 1,
      dims[dims.length - 1],
    ]);
    return build.op(Greater, [reshapeTo(build, mask, shape), build.scalar(mask, 0)]);
  }
  const end = deriveSizes(build, 1, [mask, k], ([length], [batch]) => [
    differ(length, 2 * batch) ? batch : Math.max(length, batch),
  ]);
  const bounds = build.op(Slice, [mask, build.ints([0]), end]);
  const pads = deriveSizes(build, 2, [bounds, k], ([length], [batch]) => [0, 2 * batch - length]);
  const [ends, starts] = unstack(
    build,
    reshape(build, build.op(Pad, [bounds, pads]), [2, -1, 1, 1, 1]),
    0,
    2,
  );
  return build.op(And, [build.op(Less, [keys, ends]), build.op(GreaterOrEqual, [keys, starts])]);
}

/** The last query sees every key, also where there are more fresh keys than queries. */
function causalBias(
  build: Builder,
  q: Value,
  past: Value | undefined,
  keys: Value,
): Value | undefined {
  const rows = rowPositions(build, q, undefined);
  const isEarlier = build.op(Less, [
    rows,
    deriveScalar(build, "int32", [q], (dims) => dims[2] - 1),
  ]);
  const positions = plus(
    build,
    rows,
    past && deriveScalar(build, "int32", [past], (dims) => dims[2]),
  );
  const queries = build.op(Where, [isEarlier, positions, build.scalar(rows, 2 ** 30)]);
  return positionBias(build, build.scalar(q, LOWEST_FLOAT32), {
    queries,
    keys,
    before: -1,
    after: 0,
  });
}

export function unstack(build: Builder, x: Value, axis: number, count: number): Value[] {
  return allAxes(count).map((index) =>
    build.op(Gather, [x, reshape(build, build.ints([index]), [])], { axis }),
  );
}

/**
 * Of a `[batch, length, heads, count, size]` tensor: the dims of each of its `count` parts with the
 * heads merged.
 */
function unpackedDims({ dims }: Operand, heads: number, count: number): Dims {
  check(
    mayMatch(dims, [UNKNOWN, UNKNOWN, heads, count, UNKNOWN]),
    "key and value must be given, or be packed on the fourth of five axes",
  );
  return [dims[0], dims[1], heads * dims[4]];
}

/**
 * Without `value`, the last input that is given holds the missing ones too. Keys and values of 4
 * axes take no bias.
 */
export const MultiHeadAttention = defineOperator("MultiHeadAttention", {
  domain,
  attributes,
  inputs: [
    input("query", FLOAT),
    optional("key", like("query")),
    optional("value", like("query")),
    optional("bias", like("query")),
    optional("key_padding_mask", ["int32"]),
    optional("attention_bias", like("query")),
    optional("past_key", like("query")),
    optional("past_value", like("query")),
    optional("past_sequence_length", ["int32"]),
    optional("cache_indirection", ["int32"]),
  ],
  outputs: 4,
  types([{ type }, key, value], _, node) {
    checkSupported(node, node.inputs.length <= 8, "a cache that is updated in place");
    check(key || !value, "value cannot be given without key");
    return [type, type, type, type];
  },
  shapes([query, key, value, bias, mask, attentionBias, pastKeys, pastValues], { num_heads }) {
    const packed = value ? [] : unpackedDims(key ?? query, num_heads, key ? 2 : 3);
    const given = [
      key ? query.dims : packed,
      value && key ? key.dims : packed,
      value?.dims ?? packed,
    ];
    check(
      given[0].length === 3 && given[1].length === given[2].length,
      "query must have 3 axes, and key as many as value",
    );
    const [q, k, v] = given.map((dims) => headDims(dims, num_heads, "query, key and value"));
    const { scores, keys, values, merged } = attentionGeometry(
      q,
      k,
      v,
      pastKeys?.dims,
      pastValues?.dims,
    );
    checkShape(bias, [num_heads * (2 * q[3] + v[3])], "bias");
    checkMasks(mask, attentionBias, scores);
    return [merged, keys, values, scores];
  },
  expand(
    build,
    [query, key, value, bias, mask, attentionBias, pastKeys, pastValues],
    attributes,
    node,
  ) {
    const { num_heads, scale, unidirectional, mask_filter_value } = attributes;
    const isByHead = (key?.dims ?? value?.dims)?.length === 4;
    const hasBounds = mask?.dims?.length === 1;
    const shape = ruledShape(build, node, ([, keyDims, , , maskDims]) => {
      const isAsAssumed =
        isByHead === (keyDims?.length === 4) && hasBounds === (maskDims?.length === 1);
      check(isAsAssumed, "the model must declare the rank of a 4D key or a 1D mask");
    });
    const unpack = (x: Value, count: number) =>
      unstack(build, x, 3, count).map((part) => reshape(build, part, [0, 0, -1]));
    const given = key ? [query, ...(value ? [key, value] : unpack(key, 2))] : unpack(query, 3);
    const widths =
      bias &&
      deriveSizes(build, 3, [given[0], bias], ([, , width], [all]) => [
        width,
        width,
        all - 2 * width,
      ]);
    const biases = bias ? build.ops(Split, [bias, widths], {}, 3) : [];
    const [q, ...fresh] = given.map((x, index) => {
      return isByHead && index > 0
        ? x
        : splitHeads(build, plus(build, x, biases[index]), num_heads);
    });
    const [k, v] = [
      withPast(build, node, pastKeys, fresh[0]),
      withPast(build, node, pastValues, fresh[1]),
    ];

    const keys = deriveRange(build, [k], (dims) => dims[2]);
    const filters = [build.scalar(q, 0), build.scalar(q, mask_filter_value)];
    const terms = [
      mask && build.op(Where, [unmaskedKeys(build, mask, k, keys), ...filters]),
      unidirectional ? causalBias(build, q, pastKeys, keys) : undefined,
      attentionBias,
    ];
    const sum = terms.reduce((a, b) => (a ? plus(build, a, b) : b));
    const [operands, settings] = [{ q, k, v, bias: sum }, { scale: scale || undefined }];
    const scores = isUsed(node.outputs[3])
      ? attendInParts(build, operands, settings).biased
      : undefined;
    return [mergeHeads(build, attend(build, operands, settings), shape), k, v, scores];
  },
});
