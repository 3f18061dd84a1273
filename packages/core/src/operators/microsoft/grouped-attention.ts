import { check } from "../../errors.ts";
import { attentionGeometry, headDims } from "../../geometry/attention.ts";
import { checkBroadcastsTo } from "../../geometry/broadcast.ts";
import { type AttributesOf, flag, float, int, maybe, text } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import {
  ANY_TENSOR,
  FLOAT,
  type InputsOf,
  input,
  like,
  optional,
  parameter,
} from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import { isUsed, type Node, type Value } from "../../graph/typed-graph.ts";
import { differ, UNKNOWN } from "../../tensor/dims.ts";
import { numbersOf } from "../../tensor/elements.ts";
import { Append } from "../append.ts";
import { Add } from "../arithmetic.ts";
import { attend, attendInParts } from "../attend.ts";
import { mergeHeads, reshape, splitHeads, storedPast } from "../attention-parts.ts";
import { Cast } from "../cast.ts";
import { deriveRange, deriveScalar, deriveSizes, ruledShape } from "../derive.ts";
import { Gather } from "../gather.ts";
import { Less, LessOrEqual, Where } from "../logic.ts";
import { Slice, Split } from "../movement.ts";
import { RMSNormalization } from "../normalisation.ts";
import { checkCount, checkShape, checkSupported } from "../operands.ts";
import { Rotate } from "../rotate.ts";
import { Unsqueeze } from "../shape.ts";
import { slideCaches, type UpdatedCaches } from "./window-cache.ts";

/** The start of an axis of `x`, as long as an axis of `model`. */
function cropped(build: Builder, x: Value, axis: number, model: Value, modelAxis: number): Value {
  const end = deriveSizes(build, 1, [model], (dims) => [dims[modelAxis]]);
  return build.op(Slice, [x, build.ints([0]), end, build.ints([axis])]);
}

/**
 * Of a first prompt's positions, only the first counts: the others follow on from it. The result is
 * `[batch, 1, length]`.
 */
function givenPositions(build: Builder, positions: Value, q: Value, total: Value): Value {
  const steps = deriveRange(build, [q], (dims) => dims[2]);
  const isPrompt = build.op(LessOrEqual, [
    reshape(build, total, []),
    deriveScalar(build, "int32", [q], (dims) => dims[2]),
  ]);
  const first = build.op(Gather, [reshape(build, positions, [-1]), build.ints([0])]);
  const following = build.op(Add, [first, build.op(Cast, [steps], { to: "int64" })]);
  const all = build.op(Unsqueeze, [cropped(build, positions, 1, q, 2), build.ints([1])]);
  return build.op(Where, [isPrompt, following, all]);
}

const real = (name: string) => optional(name, like("query"));

const attributes = {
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
};

const inputs = [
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
] as const;

type Settings = AttributesOf<typeof attributes>;
type Inputs = InputsOf<typeof inputs, Value>;

/** Queries, keys and values by head, normalised and rotated. */
function prepareHeads(build: Builder, given: Inputs, settings: Settings): Value[] {
  const [query, key, value, , , lasts, total, cos, sin, positions, , , , , queryWeight, keyWeight] =
    given;
  const { num_heads, kv_num_heads, qk_norm_epsilon, rotary_interleaved: interleaved } = settings;
  const heads = [num_heads, kv_num_heads, kv_num_heads];
  const [rawQ, rawK, v] =
    key && value
      ? [query, key, value].map((x, index) => splitHeads(build, x, heads[index]))
      : build.ops(
          Split,
          [splitHeads(build, query, num_heads + 2 * kv_num_heads), build.ints(heads)],
          { axis: 1 },
          3,
        );
  const normalised = (x: Value, weight: Value | undefined, epsilon = qk_norm_epsilon) =>
    weight ? build.op(RMSNormalization, [x, weight], { epsilon }) : x;
  const q = normalised(rawQ, queryWeight, settings.q_norm_epsilon);
  const k = normalised(rawK, keyWeight, settings.k_norm_epsilon);
  if (!cos || !sin || !settings.do_rotary) return [q, k, v];

  const places = positions && givenPositions(build, positions, q, total);
  const angles = places && [cos, sin].map((table) => build.op(Gather, [table, places]));
  const rotated = (x: Value) => {
    const operands = angles
      ? angles.map((angle) => cropped(build, angle, 2, x, 2))
      : [cos, sin, lasts];
    return build.op(Rotate, [x, ...operands], { interleaved });
  };
  return [rotated(q), rotated(k), v];
}

function updateCaches(
  build: Builder,
  node: Node,
  given: Inputs,
  rows: readonly Value[],
  settings: Settings,
): UpdatedCaches {
  const [, , , pastKeys, pastValues, lasts, total] = given;
  const pasts = [pastKeys, pastValues].map((past) => past && storedPast(node, past));
  const fresh = rows.map((x, index) => build.op(Cast, [x], { to: (pasts[index] ?? x).type }));
  if (settings.sliding_window_cache) {
    return slideCaches(build, pasts as Value[], fresh, lasts, settings.local_window_size);
  }
  const present = fresh.map((x, index) => build.op(Append, [pasts[index], x, lasts, total]));
  return { seen: present, lasts, present };
}

/**
 * `seqlens_k` is each item's number of keys, less 1. Keys and values may be empty, to read a cache
 * that another node fills.
 */
export const GroupQueryAttention = defineOperator("GroupQueryAttention", {
  domain: "com.microsoft",
  attributes,
  inputs,
  outputs: 4,
  types(operands, attributes, node) {
    const [{ type }, key, value, past, pastValues, , , cos, sin, , bias, , , , , , queryLengths] =
      operands;
    checkSupported(node, !past || past.type === type, "a quantised cache");
    check(!past === !pastValues, "past keys and values must be given together");
    if (attributes.sliding_window_cache) {
      check(
        past && attributes.local_window_size > 0,
        "sliding_window_cache needs a past and a local window",
      );
      checkSupported(
        node,
        !bias && !attributes.qk_output,
        "sliding_window_cache with attention_bias or qk_output",
      );
    }
    checkSupported(node, !queryLengths, "query_seqlens");
    check(
      attributes.causal || attributes.local_window_size <= 0,
      "only causal attention has a local window",
    );
    check(!key === !value, "key and value must be given together");
    check(!attributes.do_rotary || (cos && sin), "do_rotary needs cos_cache and sin_cache");
    return [type, type, type, type];
  },
  shapes(
    [query, key, value, pastKeys, pastValues, counts, given, cos, sin, positions, bias, sink],
    attributes,
  ) {
    const { num_heads, kv_num_heads } = attributes;
    const areMerged = [query, key, value].every((operand) => !operand || operand.dims.length === 3);
    check(
      areMerged && num_heads > 0 && kv_num_heads > 0,
      "query, key and value must have 3 axes, and some heads",
    );
    const q = headDims(query.dims, key ? num_heads : num_heads + 2 * kv_num_heads, "query").with(
      1,
      num_heads,
    );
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
      check(
        cos.dims.length === 2 && !(2 * cos.dims[1] > q[3]),
        "cos_cache must have at most half a head of columns",
      );
      checkShape(sin, cos.dims, "sin_cache");
      checkShape(positions, [q[0], UNKNOWN], "position_ids");
    }
    if (bias) checkBroadcastsTo(bias.dims, scores.with(3, UNKNOWN), "attention_bias");
    checkShape(sink, [num_heads], "head_sink");
    const capacity = pastKeys?.dims[2] ?? 0;
    const { sliding_window_cache: slides, local_window_size: window } = attributes;
    check(
      !(slides && capacity < window),
      () => `the cache has ${capacity} rows, but the window needs ${window}`,
    );
    const present = keys.with(2, slides ? capacity : Math.max(total, capacity));
    return [merged, present, present, scores.with(3, total)];
  },
  expand(build, given, settings, node) {
    const [query, , , pastKeys, pastValues, , total, , , , bias, headSink] = given;
    const { local_window_size: window, causal, softcap, qk_output } = settings;
    // `Append` checks a growing past. Reading its length here would tie each plan to one token.
    const shape = ruledShape(
      build,
      node,
      undefined,
      settings.sliding_window_cache ? [] : [pastKeys, pastValues],
    );
    const [q, ...fresh] = prepareHeads(build, given, settings);
    const { seen, lasts, present } = updateCaches(build, node, given, fresh, settings);

    const wantsScores = isUsed(node.outputs[3]);
    const end =
      bias || wantsScores
        ? build.op(Cast, [reshape(build, total, [1])], { to: "int64" })
        : undefined;
    const upToTotal = (x: Value, axis: number) =>
      end ? build.op(Slice, [x, build.ints([0]), end, build.ints([axis])]) : x;
    const [k, v] = seen.map((cache) => upToTotal(cache, 2));
    const sinks = headSink ?? (settings.smooth_softmax === 1 ? build.scalar(q, 0) : undefined);
    const operands = { q, k, v, bias: bias && upToTotal(bias, -1), lasts, sinks };
    const reach = {
      before: window > 0 ? window - 1 : -1,
      after: causal ? 0 : -1,
      pads_queries: true,
    };
    // A query whose bias hides every key gives zeros. Without a sink, onnxruntime gives those or
    // NaN, by its kernel.
    const weighting = {
      scale: settings.scale || undefined,
      softcap,
      clears: bias ? "blind" : "none",
      ...reach,
    } as const;
    const output = mergeHeads(build, attend(build, operands, weighting), shape);
    const results = [
      output,
      ...present.map((cache) => build.op(Cast, [cache], { to: query.type })),
    ];
    if (!wantsScores) return results;

    const { unseen, biased, weights } = attendInParts(build, operands, weighting);
    const zero = build.scalar(q, 0);
    return [
      ...results,
      qk_output === 2 ? weights : build.op(Where, [build.op(Less, [unseen, zero]), zero, biased]),
    ];
  },
});
