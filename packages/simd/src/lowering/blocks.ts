// Weights that are quantised in blocks, in the one packed form that products and look-ups share.
// See `c/blocks.h`.

import { Tensor } from "@sardonyx/core";
import { asBytes, broadcast, recomputed, restride, transpose } from "@sardonyx/core/internal";
import { denseView, sizeOf, type Value } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/constants.ts";
import type { Cut } from "../memory/packer.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { CommandFields } from "../plan/command-list.ts";
import { copied, dense, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST, roundUp } from "../plan/work.ts";
import type { Packing, Weights } from "../weights.ts";
import { packMatrix, panelOf } from "./pack.ts";

export type Blocks = CommandFields<"block_product">["matrix"] & BlockShape;

/** A stack of matrices, each with a row of blocks for each of its columns. */
export interface BlockShape {
  readonly depth: number;
  readonly columns: number;
  readonly bits: number;
  readonly block_size: number;
}

interface Operands {
  readonly levels: Value;
  readonly scales: Value;
  /** Floats, or packed as the levels are. */
  readonly zeros: Value | undefined;
  /** How many matrices there are. */
  readonly count?: number;
}

/** The sign bit of each int4 in a word. Flipping it adds 8. */
const INT4_SIGNS = 0x88888888 | 0;

function unpackZeroPoints(packed: Tensor, rows: number, perRow: number, bits: number): Tensor {
  const bytes = packed.data as Uint8Array;
  const rowBits = packed.type === "uint8" ? roundUp(perRow * bits, 8) : perRow * bits;
  const sign = packed.type === "int4" ? 8 : 0;
  const values = new Float32Array(rows * perRow).map((_, index) => {
    const bit = Math.floor(index / perRow) * rowBits + (index % perRow) * bits;
    return ((bytes[Math.floor(bit / 8)] >> (bit % 8)) & (2 ** bits - 1)) ^ sign;
  });
  return new Tensor(values);
}

/** Packed zero points must be constants, and so must levels of a 4-bit type. */
export function prepareBlocks(
  weights: Weights,
  shape: BlockShape,
  operands: Operands,
): (plan: SegmentPlanner) => Blocks {
  const { depth, columns, bits, block_size } = shape;
  const { levels, scales, zeros, count = 1 } = operands;
  const blocks = Math.ceil(depth / block_size);
  const form = `of ${count} by ${depth} by ${columns} in blocks of ${block_size} of ${bits} bits`;
  const rowsOf = (plan: PlanBuilder, source: View) =>
    reshaped(plan, source, [count, columns, sizeOf(source.dims) / count / columns]);
  const packRows = (plan: PlanBuilder, rows: View) => packMatrix(plan, transpose(rows, [0, 2, 1]));

  // One scale for a whole row is repeated for each block.
  const packFloats: Packing = (plan, source) =>
    packRows(plan, broadcast(rowsOf(plan, source), [count, columns, blocks]));
  const rowWords = (blocks * block_size * bits) / 32;
  const wordCuts = [
    { axis: 0, quantum: 4 * rowWords * (count > 1 ? columns : panelOf(weights.host)), rows: 1 },
  ];
  const packWords: Packing = (plan, bytes) => {
    const { storage } = bytes.offset === 0 ? dense(plan, bytes) : copied(plan, bytes);
    const given = restride({ type: "float32", storage }, denseView([sizeOf(bytes.dims) / 4]));
    // It may be given some of the matrices, or some columns of the only one.
    const rows = sizeOf(given.dims) / rowWords;
    const dims = count > 1 ? [rows / columns, columns, rowWords] : [1, rows, rowWords];
    const words = packRows(plan, reshaped(plan, given, dims));
    const work = divideWork(sizeOf(words.dims), (32 / bits) * ELEMENT_COST, plan.host.lanes);
    const flipped_bits = levels.type === "int4" ? INT4_SIGNS : 0;
    plan.emit(
      "arrange_levels",
      { words, count: sizeOf(words.dims), bits, flipped_bits, span: work.span },
      work,
    );
    return words;
  };
  const ofConstant = (
    constant: Tensor,
    name: string,
    derive: (constant: Tensor) => Tensor,
    pack: Packing,
    cuts?: readonly Cut[],
  ) => {
    const view = weights.derived(constant, `${name} ${form}`, () => derive(constant), pack, cuts);
    return () => view;
  };
  const unpack = (packed: Tensor) => {
    const perRow = sizeOf(scales.dims ?? [count, columns, blocks]) === count * columns ? 1 : blocks;
    const rows = count * columns;
    return recomputed(packed, "float32", [rows * perRow], (given) =>
      unpackZeroPoints(given, rows, perRow, bits),
    );
  };

  const words = levels.constant
    ? ofConstant(levels.constant, "words", asBytes, packWords, wordCuts)
    : weights.packed(levels, form, packWords);
  const packedScales = weights.packed(scales, `floats ${form}`, packFloats);
  const packedZeros =
    zeros?.type === "float32"
      ? weights.packed(zeros, `floats ${form}`, packFloats)
      : zeros && ofConstant(zeros.constant as Tensor, "zero points", unpack, packFloats);
  return (plan) => ({
    words: words(plan),
    scales: packedScales(plan),
    zero_points: packedZeros?.(plan),
    zero_point: levels.type === "uint4" ? 0 : 2 ** (bits - 1),
    depth,
    columns,
    bits,
    block_size,
  });
}

/** The rows of a `[rows, depth]` matrix as `c/level_product.c` reads them. */
export function quantiseRows(
  plan: PlanBuilder,
  input: View,
  { depth, bits, block_size }: BlockShape,
): View {
  const run = Math.min(block_size, LIMITS.QUANTISED_RUN);
  const perWord = plan.host.largestQuadLevel > 0 && bits < 8 ? 4 : 2;
  const [rows] = input.dims;
  const output = plan.temporary("float32", [
    rows,
    (roundUp(depth, block_size) / run) * (2 + run / perWord),
  ]);
  const work = divideWork(rows, 3 * depth * ELEMENT_COST);
  const strides = { output_stride: output.strides[0], input_stride: input.strides[0] };
  plan.emit(
    "quantise_rows",
    { output, input, rows, depth, ...strides, bits, block_size, span: work.span },
    work,
  );
  return output;
}
