// The layers of language models that read large weights, or carry a state.

import type { Tensor } from "@sardonyx/core";
import { GatherBlockQuantized, LinearAttention, MoE, QMoE } from "@sardonyx/core/internal";
import {
  Gather,
  Gemm,
  MatMul,
  MatMulNBits,
  Mul,
  ScatterElements,
  Transpose,
} from "@sardonyx/core/operators";
import { cast, type Dims, generate } from "@sardonyx/core/plugin";
import type { Draft, DraftValue, Family } from "../draft.ts";
import { withEpilogue } from "./chains.ts";
import { drawType } from "./operands.ts";

const ANY_BYTE = { min: 0, max: 255 };

/**
 * Rows that lose nothing in 8 bits: each run of 16 holds whole multiples of a power of two, and
 * starts with 127 of it.
 */
function exactRows(draft: Draft, dims: Dims): DraftValue {
  const value = draft.feed(dims);
  const { data } = draft.feeds.get(value.name) as Tensor<"float32">;
  const depth = dims[dims.length - 1];
  const exact = generate("float32", dims, (index) => {
    const column = index % depth;
    const level =
      column % 16 === 0 ? (data[index] < 0 ? -127 : 127) : Math.round(127 * data[index]);
    // The step differs between rows, and between the longest blocks.
    return level / 2 ** (7 + ((Math.floor(index / depth) + Math.floor(column / 128)) % 3));
  });
  draft.feeds.set(value.name, exact);
  return value;
}

/** Scales that keep a sum of `depth` products near 1. */
function drawScales(draft: Draft, dims: Dims, depth: number, bits: number): DraftValue {
  const max = 4 / Math.sqrt(depth) / 2 ** bits;
  return draft.fixed(dims, "float32", { min: -max, max });
}

export const integerBlockProduct: Family = (draft) => {
  const [bits, block_size] = [draft.pick([4, 4, 2, 8]), draft.pick([16, 32, 64, 128])];
  const K = draft.chance() ? block_size * draft.int(1, 4) : draft.int(1, 300);
  const N = draft.int(1, draft.pick([9, 70, 70, 600]));
  const blocks = Math.ceil(K / block_size);
  const drawZeros = draft.pick([
    () => undefined,
    () => draft.fixed([N, Math.ceil((blocks * bits) / 8)], "uint8", ANY_BYTE),
    () => draft.weight([N, blocks], "float32", { min: 0, max: 2 ** bits - 1 }),
  ]);
  const inputs = [
    exactRows(draft, [draft.size(1, draft.pick([1, 20, 20, N < 10 ? 220 : 7])), K]),
    draft.weight([N, blocks, (block_size * bits) / 8], "uint8", ANY_BYTE),
    drawScales(draft, [N, blocks], K, bits),
    drawZeros(),
    undefined,
    draft.chance() ? draft.weight([N]) : undefined,
  ];
  return withEpilogue(
    draft,
    draft.op(MatMulNBits, inputs, { K, N, bits, block_size, accuracy_level: 4 }),
  );
};

function drawTokens(draft: Draft, count: number): DraftValue {
  return draft.feed([draft.size(1, 2), draft.size(1, 9)], draft.pick(["int64", "int32"]), {
    min: -count,
    max: count - 1,
  });
}

/** A quantised embedding, which a product may share. */
export const blockEmbedding: Family = (draft) => {
  const type = draft.pick(["uint8", "uint8", "int4", "uint4"]);
  const bits = type === "uint8" ? draft.pick([2, 4, 8]) : 4;
  const [count, blocks, block_size] = [
    draft.int(1, 70),
    draft.int(1, 3),
    draft.pick([16, 32, 128]),
  ];
  const depth = blocks * block_size;
  const levels = (length: number) => {
    if (type === "uint8") {
      return draft.fixed([count, Math.ceil((length * bits) / 8)], type, ANY_BYTE);
    }
    const min = type === "int4" ? -8 : 0;
    const whole = draft.fixed([count, length], "int8", { min, max: min + 15 });
    return draft.constant(cast(whole.constant as Tensor, type));
  };
  const [table, scales] = [levels(depth), drawScales(draft, [count, blocks], depth, bits)];
  const zeros = draft.chance() ? levels(blocks) : undefined;
  const rows = draft.op(GatherBlockQuantized, [table, drawTokens(draft, count), scales, zeros], {
    bits,
    block_size,
  });
  if (type !== "uint8" || draft.chance()) return [rows];
  const tied = draft.constant(
    (table.constant as Tensor).reshape([count, blocks, (block_size * bits) / 8]),
  );
  return [
    rows,
    draft.op(MatMulNBits, [rows, tied, scales, zeros], { K: depth, N: count, bits, block_size }),
  ];
};

/**
 * A table that is large enough to stay float16, and is read as an embedding, as a matrix, or as
 * both.
 */
export const tiedWeights: Family = (draft) => {
  const type = draft.pick(["float16", "float16", "float32"]);
  const depth = draft.int(20, 70);
  const count = Math.ceil(4096 / depth) + draft.int(0, 40);
  const table = draft.fixed([count, depth], type, { min: -0.3, max: 0.3 });
  const x = draft.chance(4) ? draft.feed([draft.size(1, 30), depth], type) : undefined;
  const rows = x ?? draft.op(Gather, [table, drawTokens(draft, count)]);
  const readers = [
    () => draft.op(MatMul, [rows, draft.op(Transpose, [table])]),
    () =>
      draft.op(Gemm, [draft.feed([draft.size(1, 20), depth], type), table], {
        transB: 1,
        alpha: 0.5,
      }),
    () => draft.op(MatMul, [draft.feed([draft.size(1, 20), count], type), table]),
    () =>
      draft.op(MatMul, [draft.op(Transpose, [table]), draft.feed([count, draft.size(1, 9)], type)]),
    () => draft.op(Mul, [table, draft.feed([depth], type)]),
    () => draft.op(Gather, [table, drawTokens(draft, depth)], { axis: 1 }),
  ];
  return [rows, ...draft.list(draft.int(1, 2), () => draft.pick(readers)())];
};

/**
 * The first layer has scales of zero, so that its bias gives the second one rows that quantise
 * exactly.
 */
function integerExperts(draft: Draft): DraftValue {
  const [bits, block_size] = [draft.pick([2, 4, 8]), draft.pick([16, 32])];
  const [count, tokens, blocks] = [
    draft.int(1, 5),
    draft.size(1, draft.pick([1, 6, 70])),
    draft.int(1, 3),
  ];
  const size = blocks * block_size;
  const levels = draft.fixed([count, size, (size * bits) / 8], "uint8", ANY_BYTE);
  const inputs = [
    ...[draft.feed([tokens, size]), draft.feed([tokens, count])],
    ...[
      levels,
      draft.fixed([count, size, blocks], "float32", { min: 0, max: 0 }),
      exactRows(draft, [count, size]),
    ],
    ...[levels, drawScales(draft, [count, size, blocks], size, bits)],
  ];
  const format = { expert_weight_bits: bits, block_size, accuracy_level: 4 };
  return draft.op(QMoE, inputs, { k: draft.int(1, count), activation_type: "identity", ...format });
}

export const experts: Family = (draft) => {
  if (draft.chance(4)) return [integerExperts(draft)];
  const bits = draft.pick([0, 0, 2, 4, 8]);
  const block_size = bits ? draft.pick([0, 16, 32]) : 0;
  const [hidden, inner] = draft.list(2, () =>
    bits ? (block_size || 16) * draft.int(1, 3) : draft.int(1, 90),
  );
  const type = !bits && draft.chance() ? "float16" : "float32";
  const [count, tokens] = [draft.int(1, 5), draft.size(1, draft.pick([1, 6, 70]))];
  const swiglu_fusion = draft.int(0, 2);
  const layer = (columns: number, depth: number) => {
    const bias = draft.chance() ? draft.fixed([count, columns], type) : undefined;
    const max = 2 / Math.sqrt(depth);
    if (!bits) {
      return { operands: [draft.fixed([count, columns, depth], type, { min: -max, max }), bias] };
    }
    const blocks = block_size ? [columns, depth / block_size] : [columns];
    const packed = blocks.with(-1, Math.ceil((blocks[blocks.length - 1] * bits) / 8));
    const levels = draft.fixed([count, columns, (depth * bits) / 8], "uint8", ANY_BYTE);
    const zeros = draft.chance() ? draft.fixed([count, ...packed], "uint8", ANY_BYTE) : undefined;
    return { operands: [levels, drawScales(draft, [count, ...blocks], depth, bits), bias], zeros };
  };
  const layers = [layer(swiglu_fusion ? 2 * inner : inner, hidden), layer(hidden, inner)];
  if (!swiglu_fusion) layers.push(layer(inner, hidden));
  const inputs = [
    draft.feed([tokens, hidden], type),
    draft.feed([tokens, count], type),
    ...layers.flatMap(({ operands }) => operands),
  ];
  const attributes = {
    k: draft.int(1, count),
    activation_type: "swiglu",
    swiglu_fusion,
    normalize_routing_weights: draft.chance(),
  };
  if (!bits) return [draft.op(MoE, inputs, attributes)];
  const all = [...draft.list(11, (index) => inputs[index]), ...layers.map(({ zeros }) => zeros)];
  return [draft.op(QMoE, all, { ...attributes, expert_weight_bits: bits, block_size })];
};

export const linearAttention: Family = (draft) => {
  const [batch, heads, group] = [draft.size(1, 2), draft.int(1, 3), draft.int(1, 2)];
  const [tokens, rows, columns] = [
    draft.size(1, 9),
    draft.int(1, 35),
    draft.int(1, draft.pick([9, 150])),
  ];
  const update_rule = draft.pick(["linear", "gated", "delta", "gated_delta"]);
  const byToken = (size: number, min = -1, max = 1) =>
    draft.feed([batch, tokens, size], "float32", { min, max });
  // Longer keys would make the delta rule diverge.
  const longest = 1 / Math.sqrt(rows);
  const inputs = [
    ...[
      byToken(heads * group * rows),
      byToken(heads * rows, -longest, longest),
      byToken(heads * columns),
    ],
    draft.chance() ? draft.feed([batch, heads, rows, columns]) : undefined,
    update_rule.includes("gated") ? byToken(heads * draft.pick([1, rows]), -1, 0) : undefined,
    update_rule.includes("delta") ? byToken(draft.pick([1, heads]), 0, 1) : undefined,
  ];
  const attributes = {
    q_num_heads: heads * group,
    kv_num_heads: heads,
    update_rule,
    scale: draft.pick([0, 0.5]),
  };
  return draft.ops(LinearAttention, inputs, attributes, 2);
};

export const scatter: Family = (draft) => {
  const reduction = draft.pick(["none", "none", "add", "mul", "max", "min"]);
  const type = reduction === "none" ? drawType(draft) : "float32";
  const dims = draft.dims(1, 3);
  const axis = draft.axis(dims.length);
  const size = dims.at(axis) as number;
  // Without a reduction, two updates of one place have no defined order.
  const updated = dims
    .map((length) => draft.size(1, length))
    .with(axis, reduction === "none" ? 1 : draft.size(1, 9));
  const indices = draft.feed(updated, draft.pick(["int64", "int32"]), {
    min: -size,
    max: size - 1,
  });
  return [
    draft.op(ScatterElements, [draft.feed(dims, type), indices, draft.feed(updated, type)], {
      axis,
      reduction,
    }),
  ];
};
