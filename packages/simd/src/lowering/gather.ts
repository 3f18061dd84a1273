import { narrow, restride } from "@sardonyx/core/internal";
import { Gather, GatherElements } from "@sardonyx/core/operators";
import { allAxes, numbersOf, resolveAxis, resolveIndex, sizeOf } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { dense, reshaped } from "../plan/copy.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import { type View, widthOf } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { type Lowering, lowering, MOVABLE } from "./define.ts";

/** Picks entries of one axis. The result keeps the layout of the data. */
export function gatherAlong(plan: PlanBuilder, data: View, axis: number, indices: View): View {
  const { input, around, before, after } = arrangeAround(plan, data, [axis]);
  const indexRank = indices.dims.length;
  const moved = (other: number) => (other < axis ? other : other + indexRank - 1);
  const order = [...before.map(moved), ...allAxes(indexRank).map((index) => axis + index), ...after.map(moved)];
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

export const gathers: readonly Lowering[] = [
  lowering(Gather, {
    types: MOVABLE,
    lower(plan, { inputs: [x, indices], outputs: [y], attributes }) {
      const data = plan.viewOf(x);
      const axis = resolveAxis(attributes.axis, data.dims.length);
      if (indices.constant?.size !== 1) return void plan.bind(y, gatherAlong(plan, data, axis, plan.viewOf(indices)));
      const index = resolveIndex(numbersOf(indices.constant)[0], data.dims[axis]);
      plan.bind(y, reshaped(plan, narrow(data, axis, index, 1), plan.dimsOf(y)));
    },
  }),

  lowering(GatherElements, {
    types: MOVABLE,
    lower(plan, { inputs: [x, indicesValue], outputs: [y], attributes }) {
      const [data, indices, output] = [plan.viewOf(x), plan.viewOf(indicesValue), plan.allocate(y)];
      const axis = resolveAxis(attributes.axis, data.dims.length);
      const otherAxes = restride(data, { ...data, strides: data.strides.with(axis, 0) });
      const gathered = { size: data.dims[axis], stride: data.strides[axis] };
      const widths = { width: widthOf(data.type), index_width: widthOf(indices.type) };
      forEachPart(mergedNest(output.dims, [output, indices, otherAxes], allAxes(data.dims.length)), (nest, size) => {
        const work = divideWork(size, 8 * ELEMENT_COST);
        plan.emit("gather_elements", { nest, span: work.span, ...gathered, ...widths }, work);
      });
    },
  }),
];
