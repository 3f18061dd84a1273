import { ExpertMatMul, isKnown } from "@sardonyx/core/internal";
import { type Dims, type Node, sizeOf, type Value } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/constants.ts";
import { dense, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { roundUp } from "../plan/work.ts";
import type { Weights } from "../weights.ts";
import { chooseColumns, INTEGER_ACCURACY } from "./block-product.ts";
import { type BlockShape, type Blocks, prepareBlocks, quantiseRows } from "./blocks.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { floatBlocks, prepareMatrices } from "./matrices.ts";

/** A row with one scale is cut into blocks that all have it. */
const BLOCKS_OF_A_ROW = [128, 64, 32, 16];

/** Undefined unless the weights are known, not empty, and of whole blocks. */
function shapeOf({ inputs: [, , matrices], attributes }: Node): BlockShape | undefined {
  const dims = matrices?.dims;
  if (!isKnown(dims) || dims.length !== 3 || sizeOf(dims) === 0) return undefined;
  const { bits, block_size: given } = attributes as { bits: number; block_size: number };
  const depth = bits ? (8 * dims[2]) / bits : dims[2];
  const block_size = bits ? given || BLOCKS_OF_A_ROW.find((size) => depth % size === 0) : 1;
  return block_size && depth % block_size === 0
    ? { depth, columns: dims[1], bits, block_size }
    : undefined;
}

function prepareExperts(
  weights: Weights,
  node: Node,
  shape: BlockShape,
): (plan: SegmentPlanner) => Blocks {
  const [, , levels, scales, zeros] = node.inputs as Value[];
  if (shape.bits) {
    return prepareBlocks(weights, shape, {
      levels,
      scales,
      zeros,
      count: (levels.dims as Dims)[0],
    });
  }
  const packed = prepareMatrices(weights, levels, true);
  return (plan) => floatBlocks(packed(plan), shape.depth, shape.columns);
}

export const expertProduct: Lowering = lowering(ExpertMatMul, {
  types: FLOAT32,
  limitation(node) {
    const [x, , , scales, zeros] = node.inputs;
    const fits =
      x.dims && shapeOf(node) && (!scales || isKnown(scales.dims)) && (!zeros || zeros.constant);
    return !fits && "it only for weights of known shape, in whole blocks of 16 or more";
  },
  prepare(node, weights) {
    const [x, given, matrices, , , bias] = node.inputs;
    const shape = shapeOf(node) as BlockShape;
    const matrixIn = prepareExperts(weights, node, shape);
    const has_levels = shape.bits > 0 && node.attributes.accuracy_level === INTEGER_ACCURACY;
    const [experts] = matrices.dims as Dims;

    return (plan) => {
      const choices = dense(plan, plan.viewOf(given));
      const count = sizeOf(choices.dims);
      const rows = sizeOf(plan.dimsOf(x), 0, 2);
      const floats = dense(plan, reshaped(plan, plan.viewOf(x), [rows, shape.depth]));
      const a = has_levels ? quantiseRows(plan, floats, shape) : floats;
      // Any expert may get all the rows.
      const { block_columns, scratchFloats } = chooseColumns(
        plan.host,
        shape,
        count > LIMITS.MOST_DIRECT_ROWS && !has_levels,
      );
      const row_length = a.dims[1];
      const own_scratch = roundUp(scratchFloats, plan.host.lanes);
      const fields = {
        a,
        choices,
        bias: bias && dense(plan, plan.viewOf(bias)),
        matrix: matrixIn(plan),
        c: plan.allocate(node.outputs[0]),
        experts,
        count,
        shared_by: count / rows,
        row_length,
        block_columns,
        has_levels,
        own_scratch,
      };
      plan.emit("expert_product", fields, {
        tiles: experts * Math.ceil(shape.columns / block_columns),
        cost: 2 * (count + 2 * Math.min(count, experts)) * shape.depth * shape.columns,
        scratch:
          4 *
          (own_scratch +
            LIMITS.EXPERT_BATCH * (roundUp(row_length, plan.host.lanes) + block_columns)),
      });
    };
  },
});
