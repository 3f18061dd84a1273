// Attention at sizes that reach the kernels for decoding and for prompts, and several blocks of
// keys.

import { Tensor } from "@sardonyx/core";
import {
  Add,
  Attention,
  Div,
  Expand,
  GroupQueryAttention,
  IsNaN,
  MatMul,
  Mul,
  Reshape,
  Softmax,
  Tanh,
  Transpose,
  Unsqueeze,
  Where,
} from "@sardonyx/core/operators";
import { allAxes, type Dims } from "@sardonyx/core/plugin";
import type { Draft, DraftValue, Family } from "../draft.ts";
import { drawBroadcastable } from "./operands.ts";

/** The most queries get few heads, to keep the reference quick. */
function drawSizes(draft: Draft) {
  const most = draft.pick([1, 4, 17, 40, 200]);
  const [batch, keyHeads, group] =
    most > 40 ? [1, 1, draft.int(1, 2)] : [2, 2, 4].map((limit) => draft.int(1, limit));
  const depth = draft.int(1, draft.pick([9, 9, most > 40 ? 20 : 70]));
  return { batch, keyHeads, group, heads: keyHeads * group, queries: draft.size(1, most), depth };
}

/** A feed whose elements are given. */
function fed(draft: Draft, tensor: Tensor): DraftValue {
  const value = draft.feed(tensor.dims, tensor.type);
  draft.feeds.set(value.name, tensor);
  return value;
}

export const groupedAttention: Family = (draft) => {
  const { batch, keyHeads, heads, queries, depth } = drawSizes(draft);
  const type = draft.chance(4) ? "float16" : "float32";
  const real = (...dims: number[]) => draft.feed(dims, type);
  const window = draft.chance() ? draft.int(1, draft.pick([5, 100])) : -1;
  const slides = window > 0 && draft.chance(3);
  const held = draft.chance(4) ? 0 : draft.size(0, draft.pick([9, 200]));
  const total = held + queries;
  // A cache is as long as its keys, or it has room to spare.
  const capacity = slides
    ? window + draft.pick([0, 1, 20])
    : draft.chance(4)
      ? total + draft.size(0, 9)
      : held;
  const isPadded = draft.chance(3);
  const lasts = allAxes(batch).map(
    () => draft.size(isPadded ? (held ? queries : 1) : total, total) - 1,
  );
  // Backends may round a rotated key to different float16 neighbours.
  const pairs =
    type === "float32" && depth > 1 && draft.chance() ? draft.int(1, Math.floor(depth / 2)) : 0;
  const projections = draft.chance(3)
    ? [real(batch, queries, (heads + 2 * keyHeads) * depth), undefined, undefined]
    : [heads, keyHeads, keyHeads].map((count) => real(batch, queries, count * depth));
  const inputs = [
    ...projections,
    ...draft.list(2, () => real(batch, keyHeads, capacity, depth)),
    fed(draft, new Tensor("int32", lasts)),
    fed(draft, new Tensor("int32", [total], [])),
    ...draft.list(2, () => (pairs ? draft.fixed([400, pairs]) : undefined)),
    undefined,
    !slides && draft.chance(4)
      ? real(draft.pick([1, batch]), draft.pick([1, heads]), queries, total)
      : undefined,
    draft.chance(3) ? draft.weight([heads], type) : undefined,
  ];
  const attributes = {
    num_heads: heads,
    kv_num_heads: keyHeads,
    scale: draft.pick([0, 0, 0.75]),
    softcap: draft.pick([0, 0, 0.5]),
    causal: window > 0 || !draft.chance(4),
    local_window_size: window,
    sliding_window_cache: slides,
    smooth_softmax: draft.chance(5) ? 1 : 0,
    do_rotary: pairs > 0,
    rotary_interleaved: draft.chance(),
  };
  return draft.ops(GroupQueryAttention, inputs, attributes, 3);
};

export const standardAttention: Family = (draft) => {
  const { batch, keyHeads, heads, queries, depth } = drawSizes(draft);
  const type = draft.chance(4) ? "float16" : "float32";
  const [fresh, width] = [draft.size(1, draft.pick([9, 200])), draft.int(1, 40)];
  const byHead = (count: number, length: number, size: number) =>
    draft.feed([batch, count, length, size], type);
  const cache = draft.pick(["none", "past", "padded"]);
  const held = cache === "past" ? draft.size(0, 70) : 0;
  const maskDims = [...drawBroadcastable(draft, [batch, heads, queries]), held + fresh];
  const inputs = [
    ...[
      byHead(heads, queries, depth),
      byHead(keyHeads, fresh, depth),
      byHead(keyHeads, fresh, width),
    ],
    draft.chance() ? draft.feed(maskDims, draft.pick(["bool", type])) : undefined,
    ...[depth, width].map((size) => (cache === "past" ? byHead(keyHeads, held, size) : undefined)),
    cache === "padded" ? draft.feed([batch], "int64", { min: 0, max: fresh }) : undefined,
  ];
  const [left_window_size, right_window_size] = draft.list(2, () => draft.pick([-1, -1, 0, 3, 70]));
  const attributes = {
    is_causal: draft.chance(),
    softcap: draft.pick([0, 0.5]),
    left_window_size,
    right_window_size,
  };
  return draft.ops(Attention, inputs, attributes, cache === "past" ? 3 : 1);
};

/** Repeats each head as PyTorch's `repeat_kv` does. */
function repeated(draft: Draft, x: DraftValue, group: number): DraftValue {
  const [, heads, , size] = x.dims;
  const spread = draft.op(Expand, [
    draft.op(Unsqueeze, [x, draft.ints([2])]),
    draft.ints([1, 1, group, 1, 1]),
  ]);
  return draft.op(Reshape, [spread, draft.ints([0, heads * group, -1, size])]);
}

/** Attention as exporters write it, with every step that may come between the two products. */
export const attentionInParts: Family = (draft) => {
  const { batch, keyHeads, group, heads, queries, depth } = drawSizes(draft);
  const [keys, width] = [draft.size(1, draft.pick([9, 200])), draft.int(1, 40)];
  const stack = draft.pick([[batch, heads], [batch, heads], [heads]]);
  const repeats = stack.length === 2 && draft.chance();
  const shared = (size: number) => {
    if (repeats && !draft.chance(6)) {
      return repeated(draft, draft.feed([batch, keyHeads, keys, size]), group);
    }
    return draft.feed([...(draft.chance(3) ? drawBroadcastable(draft, stack) : stack), keys, size]);
  };
  const scaled = (x: DraftValue) => {
    if (draft.chance()) return x;
    const factor = draft.weight(draft.pick([[], [1]]), "float32", { min: 0.7, max: 1.3 });
    return draft.chance() ? draft.op(Div, [x, factor]) : draft.op(Mul, draft.shuffle([x, factor]));
  };
  const k = shared(depth);
  const rank = k.dims.length;
  const transposed = draft.op(Transpose, [k], { perm: [...allAxes(rank - 2), rank - 1, rank - 2] });
  const q = draft.feed([
    ...(draft.chance(5) ? drawBroadcastable(draft, stack) : stack),
    queries,
    depth,
  ]);
  let scores = scaled(draft.op(MatMul, [scaled(q), scaled(transposed)]));
  if (draft.chance(4)) scores = draft.op(Mul, [draft.op(Tanh, [scores]), draft.scalar(3)]);

  const maskDims = (): Dims => drawBroadcastable(draft, [...stack, queries, keys]);
  const hidden = draft.scalar(draft.pick([Number.NEGATIVE_INFINITY, -3.4028234663852886e38, -2]));
  if (draft.chance()) {
    scores = draft.op(Where, [draft.feed(maskDims(), "bool"), ...draft.shuffle([scores, hidden])]);
  }
  if (draft.chance(3)) scores = draft.op(Add, draft.shuffle([scores, draft.feed(maskDims())]));
  if (draft.chance(3)) {
    const mask = draft.op(Where, [draft.feed(maskDims(), "bool"), draft.scalar(0), hidden]);
    scores = draft.op(Add, [scores, mask]);
  }
  const weights = draft.op(Softmax, [scores]);
  const cleared = draft.chance()
    ? draft.op(Where, [draft.op(IsNaN, [weights]), draft.scalar(0), weights])
    : weights;
  return [draft.op(MatMul, [cleared, shared(width)])];
};
