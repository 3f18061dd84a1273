import { MatMul, Softmax } from "@sardonyx/core/operators";
import { allAxes, isA, type Node, sameDims, sizeOf, type Value } from "@sardonyx/core/plugin";
import { withRows } from "../plan/copy.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { ELEMENT_COST, evenPart } from "../plan/work.ts";
import type { Weights } from "../weights.ts";
import { EpilogueBuilder } from "./epilogue.ts";
import type { Link } from "./links.ts";
import { MATRIX, Stacks } from "./matmul.ts";
import { packMatrix, sharedByRows } from "./pack.ts";
import { CACHE_FLOATS, ROW_QUANTUM } from "./product.ts";

const MOST_QUERIES = 66;

/** `softmax(links(q * k)) * v`, where nothing else reads what is in between. */
export interface AttentionNodes {
  readonly scores: Node;
  readonly links: readonly Link[];
  readonly softmax: Node;
  readonly blend: Node;
}

export function isAttention({ scores, softmax, blend }: AttentionNodes): boolean {
  const readsWeights = blend.inputs[0] === softmax.outputs[0] && blend.inputs[1] !== softmax.outputs[0];
  return scores.operator === MatMul && softmax.operator === Softmax && blend.operator === MatMul && readsWeights;
}

/** Returns a function that emits attention as one command, or else emits nothing and returns false. */
export function prepareAttention({ scores, links, softmax, blend }: AttentionNodes, weights: Weights) {
  const [q, k] = scores.inputs as Value[];
  const [probabilities, v] = blend.inputs as Value[];
  const [packedKeys, packedValues] = [k, v].map((value) => weights.packed(value, MATRIX, packMatrix));

  return (plan: SegmentPlanner): boolean => {
    const dims = plan.dimsOf(probabilities);
    const areMatrices = [q, k, v].every((value) => plan.dimsOf(value).length >= 2);
    const isOverKeys = isA(softmax, Softmax) && [-1, dims.length - 1].includes(softmax.attributes.axis);
    if (!areMatrices || !isOverKeys || sizeOf(dims) === 0) return false;
    const first = new Stacks(plan.dimsOf(q), plan.dimsOf(k));
    const second = new Stacks(dims, plan.dimsOf(v));
    const builder = new EpilogueBuilder(plan, scores.outputs[0], links);
    const scale = builder.takeFactors();
    const mask = builder.takeOperand("add", first.asRows);
    const { batch, rows: queries, depth, columns: keys } = first.geometry;
    if (builder.fused < links.length || !sameDims(batch, second.geometry.batch)) return false;

    const query = first.left(withRows(plan, plan.viewOf(q)));
    const packed = [packedKeys(plan), packedValues(plan)].map((matrices) => sharedByRows(matrices, batch));
    const output = second.allocate(plan, blend.outputs[0]);
    const { columns } = second.geometry;
    const block_rows = evenPart(queries, Math.min(CACHE_FLOATS / 2 / keys, MOST_QUERIES), ROW_QUANTUM);
    const [output_stride, query_stride, mask_stride] = [output, query, mask].map((view) => view?.strides.at(-2) ?? 0);
    const shape = { queries, keys, depth, columns, output_stride, query_stride, mask_stride, block_rows, scale };
    const cost = 2 * Math.max(queries, ROW_QUANTUM) * keys * (depth + columns + 2 * ELEMENT_COST);
    forEachPart(mergedNest(batch, [output, query, ...packed, mask], allAxes(batch.length)), (nest, heads) => {
      const work = {
        tiles: heads * Math.ceil(queries / block_rows),
        cost: heads * cost,
        scratch: 4 * block_rows * (keys + plan.host.lanes),
      };
      plan.emit("attention", { nest, ...shape }, work);
    });
    return true;
  };
}
