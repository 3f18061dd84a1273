import { check } from "../errors.ts";
import { attentionGeometry, headDims } from "../geometry/attention.ts";
import { checkBroadcastsTo } from "../geometry/broadcast.ts";
import { dataType, flag, float, int, maybe } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { FLOAT, input, like, NUMERIC, optional } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { isUsed, type Value } from "../graph/typed-graph.ts";
import { Sub } from "./arithmetic.ts";
import { attend, attendInParts } from "./attend.ts";
import { HIDDEN, mergeHeads, splitHeads, withPast } from "./attention-parts.ts";
import { Cast } from "./cast.ts";
import {
  deriveRange,
  deriveScalar,
  deriveSizes,
  reshapeTo,
  ruledShape,
  withinRange,
} from "./derive.ts";
import { Where } from "./logic.ts";
import { Pad } from "./movement.ts";
import { checkShape } from "./operands.ts";

/**
 * A mask that is too short hides the keys that it does not reach. A length of 1 might also
 * broadcast: it does so unless the keys are a padded cache, which is what short masks are for.
 */
function maskBias(build: Builder, mask: Value, k: Value, isPadded: boolean): Value {
  const hidden = build.scalar(k, HIDDEN);
  const bias =
    mask.type === "bool"
      ? build.op(Where, [mask, build.scalar(k, 0), hidden])
      : build.op(Cast, [mask], { to: k.type });
  const pads = deriveSizes(build, 2, [mask, k], (dims, keys) => {
    const broadcasts = dims.length === 0 || (dims.at(-1) === 1 && !isPadded);
    return [0, broadcasts ? 0 : keys[2] - dims[dims.length - 1]];
  });
  return pads.constant?.data[1] === 0n
    ? bias
    : build.op(Pad, [bias, pads, hidden, build.ints([-1])]);
}

/**
 * The softmax has the precision of the queries, which is float32 at least, whatever
 * `softmax_precision` says.
 */
export const Attention = defineOperator("Attention", {
  attributes: {
    q_num_heads: maybe(int()),
    kv_num_heads: maybe(int()),
    scale: maybe(float()),
    softcap: float(0),
    is_causal: flag(false),
    left_window_size: int(-1),
    right_window_size: int(-1),
    qk_matmul_output_mode: int(0),
    softmax_precision: maybe(dataType()),
  },
  inputs: [
    input("Q", FLOAT),
    input("K", like("Q")),
    input("V", FLOAT),
    optional("attn_mask", [...NUMERIC, "bool"]),
    optional("past_key", like("K")),
    optional("past_value", like("V")),
    optional("nonpad_kv_seqlen", ["int64"]),
  ],
  outputs: 4,
  types(
    [q, k, v, , past, , counts],
    { qk_matmul_output_mode: mode, left_window_size, right_window_size },
  ) {
    check(mode >= 0 && mode <= 3, "qk_matmul_output_mode must be from 0 to 3");
    check(Math.min(left_window_size, right_window_size) >= -1, "a window size must be -1 or more");
    check(!(past && counts), "nonpad_kv_seqlen cannot be given with past keys");
    return [q.type, k.type, v.type, q.type];
  },
  shapes([q, k, v, mask, pastKeys, pastValues, counts], { q_num_heads, kv_num_heads }) {
    check(
      q.dims.length === k.dims.length && q.dims.length === v.dims.length,
      "Q, K and V must have the same rank",
    );
    const { scores, keys, values, output, merged } = attentionGeometry(
      headDims(q.dims, q_num_heads, "Q"),
      headDims(k.dims, kv_num_heads, "K"),
      headDims(v.dims, kv_num_heads, "V"),
      pastKeys?.dims,
      pastValues?.dims,
    );
    if (mask) {
      checkBroadcastsTo(
        mask.dims,
        scores.with(3, Math.min(mask.dims.at(-1) ?? 1, scores[3])),
        "attn_mask",
      );
    }
    checkShape(counts, [scores[0]], "nonpad_kv_seqlen");
    return [q.dims.length === 3 ? merged : output, keys, values, scores];
  },
  expand(build, [Q, K, V, mask, pastKeys, pastValues, counts], attributes, node) {
    const {
      q_num_heads = 0,
      kv_num_heads = 0,
      left_window_size: before,
      right_window_size,
      is_causal,
    } = attributes;
    const rank = (Q.dims ?? K.dims ?? V.dims)?.length ?? (q_num_heads ? 3 : 4);
    const shape = ruledShape(build, node, ([dims]) =>
      check(dims?.length === rank, "only 3D inputs take q_num_heads"),
    );
    const byHead = (x: Value, heads: number) => (rank === 3 ? splitHeads(build, x, heads) : x);
    const q = byHead(Q, q_num_heads);
    const k = withPast(build, node, pastKeys, byHead(K, kv_num_heads));
    const v = withPast(build, node, pastValues, byHead(V, kv_num_heads));

    const validCounts = deriveRange(build, [k], (dims) => dims[2] + 1);
    const count = counts && withinRange(build, counts, validCounts);
    const operands = {
      q,
      k,
      v: v.type === q.type ? v : build.op(Cast, [v], { to: q.type }),
      bias: mask && maskBias(build, mask, k, !!counts),
      lasts: count && build.op(Sub, [count, build.scalar(count, 1)]),
      start: pastKeys && deriveScalar(build, "int32", [pastKeys], (dims) => dims[2]),
    };
    const { scale, softcap } = attributes;
    const clears = mask || count || before >= 0 ? "blind" : "none";
    const settings = {
      scale,
      softcap,
      before,
      after: is_causal ? 0 : right_window_size,
      clears,
    } as const;
    const output = attend(build, operands, settings);
    const y = (rank === 3 ? mergeHeads : reshapeTo)(build, output, shape);
    if (!isUsed(node.outputs[3])) return [y, k, v];
    const { scores, capped, biased, weights } = attendInParts(build, operands, settings);
    return [y, k, v, [scores, capped, biased, weights][attributes.qk_matmul_output_mode]];
  },
});
