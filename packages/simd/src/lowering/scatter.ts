// Writing by index, and the slices that GatherND and ScatterND share.

import { Tensor } from "@sardonyx/core";
import { MaxUnpool, restride } from "@sardonyx/core/internal";
import { GatherND, ScatterElements, ScatterND } from "@sardonyx/core/operators";
import { allAxes, type Node, resolveAxis, sizeOf, type Value } from "@sardonyx/core/plugin";
import { codeOf, type EnumOf } from "../commands/constants.ts";
import { copyInto, dense, zeroFill } from "../plan/copy.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type View, widthOf } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { FLOAT32, type Lowering, lowering, MOVABLE } from "./define.ts";

const REDUCTIONS: Readonly<Record<string, EnumOf<"Reduction">>> = {
  add: "sum",
  mul: "product",
  max: "max",
  min: "min",
};
const INDEX_COST = 8 * ELEMENT_COST;

function modeOf(reduction: string): { reduces: boolean; reduction: number } {
  return { reduces: reduction !== "none", reduction: codeOf("Reduction", REDUCTIONS[reduction]) };
}

function reductionLimitation({ inputs: [x], attributes }: Node): string | false {
  return attributes.reduction !== "none" && x?.type !== "float32" && "reductions only for float32";
}

function copyOfData(plan: SegmentPlanner, x: Value, y: Value): View {
  const output = plan.allocate(y);
  copyInto(plan, output, plan.viewOf(x));
  return output;
}

const scatterElements = lowering(ScatterElements, {
  types: MOVABLE,
  limitation: reductionLimitation,
  lower(plan, { inputs: [x, ...given], outputs: [y], attributes }) {
    const output = copyOfData(plan, x, y);
    const [indices, updates] = given.map((value) => plan.viewOf(value));
    const axis = resolveAxis(attributes.axis, output.dims.length);
    const otherAxes = restride(output, { ...output, strides: output.strides.with(axis, 0) });
    const scattered = { size: output.dims[axis], stride: output.strides[axis], refuses_negatives: false };
    const widths = { width: widthOf(output.type), index_width: widthOf(indices.type) };
    forEachPart(mergedNest(indices.dims, [otherAxes, indices, updates], allAxes(indices.dims.length)), (nest, size) => {
      plan.emit(
        "scatter_elements",
        { nest, ...scattered, ...widths, ...modeOf(attributes.reduction) },
        { tiles: 1, cost: size * INDEX_COST },
      );
    });
  },
});

const maxUnpool = lowering(MaxUnpool, {
  types: FLOAT32,
  lower(plan, { inputs: [x, given], outputs: [y] }) {
    const output = plan.allocate(y);
    zeroFill(plan, output);
    const [updates, indices] = [plan.viewOf(x), plan.viewOf(given)];
    const start = restride(output, { dims: updates.dims, strides: updates.dims.map(() => 0), offset: 0 });
    const scattered = { size: sizeOf(output.dims), stride: 1, refuses_negatives: true, width: 4, index_width: 8 };
    forEachPart(mergedNest(updates.dims, [start, indices, updates], allAxes(updates.dims.length)), (nest, size) => {
      plan.emit("scatter_elements", { nest, ...scattered, ...modeOf("none") }, { tiles: 1, cost: size * INDEX_COST });
    });
  },
});

/** `reduction` is undefined for a gather. */
function moveSlices(
  plan: SegmentPlanner,
  [data, given, slices]: readonly View[],
  batchRank: number,
  reduction?: string,
): void {
  const indices = dense(plan, given);
  const depth = indices.dims[indices.dims.length - 1];
  const count = sizeOf(indices.dims.slice(0, -1));
  const length = sizeOf(data.dims, batchRank + depth);
  const work = divideWork(count, depth * INDEX_COST + length * ELEMENT_COST, reduction ? Math.max(count, 1) : 1);
  const fields = {
    data,
    slices,
    indices,
    sizes: plan.table(new Tensor("int32", data.dims.slice(batchRank))),
    count,
    per_batch: sizeOf(indices.dims.slice(batchRank, -1)),
    depth,
    length,
    width: widthOf(data.type),
    index_width: widthOf(indices.type),
    scatters: reduction !== undefined,
    ...modeOf(reduction ?? "none"),
    span: work.span,
  };
  plan.emit("slices", fields, work);
}

export const scatters: readonly Lowering[] = [
  scatterElements,
  maxUnpool,
  lowering(GatherND, {
    types: MOVABLE,
    lower(plan, { inputs: [x, indices], outputs: [y], attributes }) {
      moveSlices(plan, [dense(plan, plan.viewOf(x)), plan.viewOf(indices), plan.allocate(y)], attributes.batch_dims);
    },
  }),
  lowering(ScatterND, {
    types: MOVABLE,
    limitation: reductionLimitation,
    lower(plan, { inputs: [x, indices, updates], outputs: [y], attributes }) {
      moveSlices(
        plan,
        [copyOfData(plan, x, y), plan.viewOf(indices), dense(plan, plan.viewOf(updates))],
        0,
        attributes.reduction,
      );
    },
  }),
];
