import { check } from "../../errors.ts";
import { attentionGeometry, headDims } from "../../geometry/attention.ts";
import { checkBroadcastsTo } from "../../geometry/broadcast.ts";
import { flag, float, int, maybe, text } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { ANY_TENSOR, FLOAT, input, like, optional, parameter } from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import { type Dims, differ, UNKNOWN } from "../../tensor/dims.ts";
import { numbersOf } from "../../tensor/elements.ts";
import { Add, Max, Min, Sub } from "../arithmetic.ts";
import {
  attend,
  HIDDEN,
  mergeHeads,
  plus,
  positionBias,
  reshape,
  rowPositions,
  splitHeads,
} from "../attention-parts.ts";
import { rowPicker } from "../cache-parts.ts";
import { Cast } from "../cast.ts";
import { deriveRange, deriveScalar, deriveSizes, rangeTo, ruledShape, withinRange } from "../derive.ts";
import { Gather } from "../gather.ts";
import { Less, Where } from "../logic.ts";
import { Concat, Expand, Slice, Split } from "../movement.ts";
import { RMSNormalization } from "../normalisation.ts";
import { checkCount, checkShape, checkSupported } from "../operands.ts";
import { rotate } from "../rotary-parts.ts";
import { Unsqueeze } from "../shape.ts";

/** The start of an axis of `x`, as long as an axis of `model`. */
function cropped(build: Builder, x: Value, axis: number, model: Value, modelAxis: number): Value {
  const end = deriveSizes(build, 1, [model], (dims) => [dims[modelAxis]]);
  return build.op(Slice, [x, build.ints([0]), end, build.ints([axis])]);
}

/** The position of the first row of `x`, whose last row is the last of `count`. A padded prompt starts at 0. */
function startOf(build: Builder, x: Value, count: Value): Value {
  const length = deriveScalar(build, "int32", [x], (dims) => dims[2]);
  return build.op(Max, [build.op(Sub, [count, length]), build.scalar(count, 0)]);
}

/**
 * The keys and the values of each item's past, then its fresh ones, then zeros. The cache grows to the length of
 * `columns` unless it is longer already.
 */
function updatedCaches(
  build: Builder,
  pasts: readonly (Value | undefined)[],
  fresh: readonly Value[],
  { columns, count }: { columns: Value; count: Value },
): Value[] {
  const filler = build.op(Expand, [
    build.scalar(fresh[0], 0),
    deriveSizes(build, 4, [fresh[0]], (dims) => dims.with(2, 1)),
  ]);
  const pools = fresh.map((rows, index) => {
    const parts = [pasts[index], rows, filler].filter((part) => part !== undefined);
    return build.op(Concat, parts, { axis: 2 });
  });
  const sources = [pools[0], fresh[0]];
  const pastLength = (pool: Dims, rows: Dims) => pool[2] - rows[2] - 1;
  const places = deriveRange(build, [...sources, columns], (pool, rows, [total]) =>
    Math.max(total, pastLength(pool, rows)),
  );
  const start = reshape(build, startOf(build, fresh[0], count), [-1, 1, 1]);
  const shifted = build.op(Add, [build.op(Sub, [deriveScalar(build, "int32", sources, pastLength), start]), places]);
  const later = build.op(Min, [shifted, deriveScalar(build, "int32", [pools[0]], (dims) => dims[2] - 1)]);
  const picks = build.op(Where, [build.op(Less, [places, start]), places, later]);
  return pools.map(rowPicker(build, pools[0], 2, picks));
}

/** Of a first prompt's positions, only the first counts: the others follow on from it. `own` is `[batch, 1, length]`. */
function givenPositions(build: Builder, positions: Value, own: Value, columns: Value): Value {
  const pastLength = deriveScalar(build, "int32", [own, columns], (dims, [total]) => total - dims[2]);
  const isPrompt = build.op(Less, [pastLength, build.scalar(own, 1)]);
  const first = build.op(Gather, [reshape(build, positions, [-1]), build.ints([0])]);
  const following = build.op(Add, [first, build.op(Cast, [own], { to: "int64" })]);
  const all = build.op(Unsqueeze, [cropped(build, positions, 1, own, 2), build.ints([1])]);
  return build.op(Where, [isPrompt, following, all]);
}

const real = (name: string) => optional(name, like("query"));

/** `seqlens_k` is each item's number of keys, less 1. Keys and values may be empty, to read a cache that another node fills. */
export const GroupQueryAttention = defineOperator("GroupQueryAttention", {
  domain: "com.microsoft",
  attributes: {
    num_heads: int(),
    kv_num_heads: int(),
    scale: float(0),
    softcap: float(0),
    causal: flag(true),
    local_window_size: int(-1),
    do_rotary: flag(false),
    rotary_interleaved: flag(false),
    smooth_softmax: int(0),
    qk_output: int(0),
    qk_norm_epsilon: float(1e-6),
    q_norm_epsilon: maybe(float()),
    k_norm_epsilon: maybe(float()),
    sliding_window_cache: flag(false),
    k_quant_type: text("NONE"),
    v_quant_type: text("NONE"),
    kv_cache_bit_width: int(0),
  },
  inputs: [
    input("query", FLOAT),
    real("key"),
    real("value"),
    optional("past_key", ANY_TENSOR),
    optional("past_value", like("past_key")),
    input("seqlens_k", ["int32"]),
    parameter(input("total_sequence_length", ["int32"])),
    real("cos_cache"),
    real("sin_cache"),
    optional("position_ids", ["int64"]),
    real("attention_bias"),
    real("head_sink"),
    optional("k_scale", FLOAT),
    optional("v_scale", FLOAT),
    real("q_norm_weight"),
    real("k_norm_weight"),
    optional("query_seqlens", ["int32"]),
  ],
  outputs: 4,
  types(inputs, attributes, node) {
    const [{ type }, key, value, past, , , , cos, sin] = inputs;
    checkSupported(node, !past || past.type === type, "a quantised cache");
    checkSupported(node, !attributes.sliding_window_cache, "sliding_window_cache");
    checkSupported(node, !inputs[16], "query_seqlens");
    check(attributes.causal || attributes.local_window_size <= 0, "only causal attention has a local window");
    check(!key === !value, "key and value must be given together");
    check(!attributes.do_rotary || (cos && sin), "do_rotary needs cos_cache and sin_cache");
    return [type, type, type, type];
  },
  shapes([query, key, value, pastKeys, pastValues, counts, given, cos, sin, positions, bias, sink], attributes) {
    const { num_heads, kv_num_heads } = attributes;
    const areMerged = [query, key, value].every((operand) => !operand || operand.dims.length === 3);
    check(areMerged && num_heads > 0 && kv_num_heads > 0, "query, key and value must have 3 axes, and some heads");
    const q = headDims(query.dims, key ? num_heads : num_heads + 2 * kv_num_heads, "query").with(1, num_heads);
    const [k, v] = [key, value].map((x) =>
      x ? headDims(x.dims, kv_num_heads, "key and value") : q.with(1, kv_num_heads),
    );
    const { scores, keys, merged } = attentionGeometry(q, k, v, pastKeys?.dims, pastValues?.dims);
    check(
      !differ(k[3], v[3]) && !(k[2] && differ(k[2], q[2])),
      "key and value must have the query's length and head size",
    );
    checkCount(counts, q[0], "seqlens_k");
    checkCount(given, 1, "total_sequence_length");
    const [total] = given.constant ? numbersOf(given.constant) : [UNKNOWN];
    if (cos && attributes.do_rotary) {
      check(cos.dims.length === 2 && !(2 * cos.dims[1] > q[3]), "cos_cache must have at most half a head of columns");
      checkShape(sin, cos.dims, "sin_cache");
      checkShape(positions, [q[0], UNKNOWN], "position_ids");
    }
    if (bias) checkBroadcastsTo(bias.dims, scores.with(3, UNKNOWN), "attention_bias");
    checkShape(sink, [num_heads], "head_sink");
    const present = keys.with(2, Math.max(total, pastKeys?.dims[2] ?? 0));
    return [merged, present, present, scores.with(3, total)];
  },
  expand(build, inputs, attributes, node) {
    const [query, key, value, pastKeys, pastValues, lasts, total, cos, sin, positions, given, headSink] = inputs;
    const { num_heads, kv_num_heads, local_window_size, qk_norm_epsilon, causal } = attributes;
    const shape = ruledShape(build, node);
    const heads = [num_heads, kv_num_heads, kv_num_heads];
    let [q, k, v] =
      key && value
        ? [query, key, value].map((x, index) => splitHeads(build, x, heads[index]))
        : build.ops(Split, [splitHeads(build, query, num_heads + 2 * kv_num_heads), build.ints(heads)], { axis: 1 }, 3);
    const normalised = (x: Value, weight: Value | undefined, epsilon = qk_norm_epsilon) =>
      weight ? build.op(RMSNormalization, [x, weight], { epsilon }) : x;
    q = normalised(q, inputs[14], attributes.q_norm_epsilon);
    k = normalised(k, inputs[15], attributes.k_norm_epsilon);

    const columns = rangeTo(build, total);
    const validLasts = deriveRange(build, [columns, k, ...(pastKeys ? [pastKeys] : [])], ([length], rows, past) => {
      const held = rows[2] + (past?.[2] ?? 0);
      check(!(length > held), () => `total_sequence_length is ${length}, but there are only ${held} keys`);
      return Math.min(length, held);
    });
    const last = reshape(build, withinRange(build, lasts, validLasts), [-1, 1, 1, 1]);
    const count = build.op(Add, [last, build.scalar(last, 1)]);
    const queries = rowPositions(build, q, startOf(build, q, count));
    if (cos && sin && attributes.do_rotary) {
      const own = reshape(build, queries, [0, 0, 0]);
      const places = positions ? givenPositions(build, positions, own, columns) : own;
      const angles = [cos, sin].map((cache) => build.op(Gather, [cache, places]));
      const keyAngles = angles.map((angle) => cropped(build, angle, 2, k, 2));
      q = rotate(build, q, angles, attributes.rotary_interleaved);
      k = rotate(build, k, keyAngles, attributes.rotary_interleaved);
    }
    const present = updatedCaches(build, [pastKeys, pastValues], [k, v], { columns, count });

    // Padding sees what the last token does. Seeing nothing would make it NaN, which the next layer would spread.
    const reach = { queries: causal ? build.op(Min, [queries, last]) : last, keys: columns };
    const before = local_window_size > 0 ? local_window_size - 1 : -1;
    const unseen = positionBias(build, build.scalar(q, HIDDEN), { ...reach, before, after: 0 }) as Value;
    const bias = plus(build, unseen, given && cropped(build, given, -1, columns, 0));
    const smoothing = attributes.smooth_softmax === 1 ? build.scalar(q, 0) : undefined;
    const sink = headSink ? reshape(build, headSink, [-1, 1, 1]) : smoothing;
    const operands = [q, ...present.map((cache) => cropped(build, cache, 2, columns, 0))];
    const weighting = { scale: attributes.scale || undefined, softcap: attributes.softcap, bias, sink };
    const { biased, weights, output } = attend(build, operands, weighting);
    const zero = build.scalar(q, 0);
    const seen = build.op(Where, [build.op(Less, [unseen, zero]), zero, biased]);
    return [mergeHeads(build, output, shape), ...present, attributes.qk_output === 2 ? weights : seen];
  },
});
