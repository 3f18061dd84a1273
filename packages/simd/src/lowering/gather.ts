import { blockGatherGeometry, GatherBlockQuantized, originOf } from "@sardonyx/core/internal";
import { Gather } from "@sardonyx/core/operators";
import { allAxes, type Node, resolveAxis, sizeOf, type Value } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { copied, dense } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type View, widthOf } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { BY_ROWS } from "../weights.ts";
import { arrangeAround } from "./around.ts";
import { type BlockShape, type Blocks, prepareBlocks } from "./blocks.ts";
import { type Lowering, lowering, MOVABLE } from "./define.ts";
import { findTiedMatrix, floatBlocks } from "./matrices.ts";
import { compute } from "./steps.ts";
import { pickedView, progressionOf } from "./strided-indices.ts";

/** Picks entries of one axis. The result keeps the layout of the data. */
export function gatherAlong(plan: PlanBuilder, data: View, axis: number, indices: View): View {
  const { input, around, before, after } = arrangeAround(plan, data, [axis]);
  const indexRank = indices.dims.length;
  const moved = (other: number) => (other < axis ? other : other + indexRank - 1);
  const order = [
    ...before.map(moved),
    ...allAxes(indexRank).map((index) => axis + index),
    ...after.map(moved),
  ];
  const output = plan.temporary(data.type, data.dims.toSpliced(axis, 1, ...indices.dims), order);
  const count = sizeOf(indices.dims);
  const work = divideWork(around.outer * count, (around.inner + 8) * ELEMENT_COST);
  const widths = { width: widthOf(data.type), index_width: widthOf(indices.type) };
  plan.emit(
    "gather",
    { output, input, indices: dense(plan, indices), around, count, span: work.span, ...widths },
    work,
  );
  return output;
}

/** Looks up an embedding whose rows are the columns of a packed matrix. */
function gatherColumns(plan: SegmentPlanner, matrix: Blocks, given: Value, y: Value): void {
  const indices = dense(plan, plan.viewOf(given));
  const count = sizeOf(indices.dims);
  const work = divideWork(count, matrix.depth * 16 * ELEMENT_COST);
  const fields = {
    output: plan.allocate(y),
    indices,
    matrix,
    count,
    index_width: widthOf(indices.type),
    span: work.span,
  };
  plan.emit("gather_columns", fields, work);
}

const gather = lowering(Gather, {
  types: MOVABLE,
  prepare({ inputs: [x, indices], outputs: [y], attributes }, weights) {
    const progression = progressionOf(indices.constant, indices.dims ?? [], 1);
    // A float16 table stays that, and only what is picked is widened.
    const origin = x.constant && originOf(x.constant);
    const isNarrow = origin && origin.source.type !== x.type;
    const narrowTable = () => isNarrow && weights.stored(origin, "narrow", copied, BY_ROWS);
    weights.foresee(x.constant, (table) => {
      const isTied = attributes.axis % table.dims.length === 0 && findTiedMatrix(weights, x);
      return isTied || narrowTable() || weights.plain(table);
    });
    return (plan) => {
      const dims = plan.dimsOf(x);
      const axis = resolveAxis(attributes.axis, dims.length);
      const words = axis === 0 ? findTiedMatrix(weights, x) : undefined;
      if (words) return gatherColumns(plan, floatBlocks(words, dims[1], dims[0]), indices, y);
      const evenlyPicked = progression && pickedView(plan.viewOf(x), axis, progression);
      if (evenlyPicked) return plan.bind(y, evenlyPicked);
      const picked = gatherAlong(plan, narrowTable() || plan.viewOf(x), axis, plan.viewOf(indices));
      return plan.bind(y, isNarrow ? compute(plan, picked, []) : picked);
    };
  },
});

function blockShapeOf({ inputs: [table], attributes }: Node): BlockShape | undefined {
  if (table?.constant?.dims.length !== 2 || table.constant.size === 0) return undefined;
  const geometry = blockGatherGeometry(table.constant, attributes as never);
  const [columns, depth] = geometry.table;
  const block_size = geometry.block;
  const isByRow = geometry.gathered === 0 && geometry.quantised === 1 && depth % block_size === 0;
  const bits = table.type === "uint8" ? (attributes.bits as number) : 4;
  return isByRow && block_size % 16 === 0 ? { depth, columns, bits, block_size } : undefined;
}

const gatherBlocks = lowering(GatherBlockQuantized, {
  types: ["uint8", "int4", "uint4"],
  limitation(node) {
    const [, indices, scales, zeros] = node.inputs;
    const fits =
      indices.dims && scales.type === "float32" && (!zeros || zeros.constant) && blockShapeOf(node);
    return !fits && "it only for the rows of a constant matrix, in whole blocks of 16 or more";
  },
  prepare(node, weights) {
    const [levels, indices, scales, zeros] = node.inputs;
    const matrixIn = prepareBlocks(weights, blockShapeOf(node) as BlockShape, {
      levels,
      scales,
      zeros,
    });
    return (plan) => gatherColumns(plan, matrixIn(plan), indices, node.outputs[0]);
  },
});

export const gathers: readonly Lowering[] = [gather, gatherBlocks];
