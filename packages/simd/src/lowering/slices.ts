// GatherND and ScatterND.

import { Tensor } from "@sardonyx/core";
import { GatherND, ScatterND } from "@sardonyx/core/operators";
import { sizeOf, type Value } from "@sardonyx/core/plugin";
import { copyInto, dense } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type View, widthOf } from "../plan/view.ts";
import { divideSerially, divideWork, ELEMENT_COST } from "../plan/work.ts";
import { type Lowering, lowering, MOVABLE } from "./define.ts";
import { copyOfData, INDEX_COST, reductionLimitation, scatterMode } from "./elements.ts";
import { isInjective, type Progression, pickedView, progressionOf } from "./strided-indices.ts";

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
  const work = (reduction ? divideSerially : divideWork)(
    count,
    depth * INDEX_COST + length * ELEMENT_COST,
  );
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
    ...scatterMode(data.type, reduction),
    span: work.span,
  };
  plan.emit("slices", fields, work);
}

function progressionOfRows({ constant }: Value): Progression | undefined {
  return constant && progressionOf(constant, constant.dims.slice(0, -1), constant.dims.at(-1) ?? 1);
}

export const slices: readonly Lowering[] = [
  lowering(GatherND, {
    types: MOVABLE,
    prepare({ inputs: [x, indices], outputs: [y], attributes: { batch_dims } }) {
      const progression = batch_dims === 0 && progressionOfRows(indices);
      return (plan) => {
        const picked = progression && pickedView(plan.viewOf(x), 0, progression);
        if (picked) plan.bind(y, picked);
        else {
          moveSlices(
            plan,
            [dense(plan, plan.viewOf(x)), plan.viewOf(indices), plan.allocate(y)],
            batch_dims,
          );
        }
      };
    },
  }),
  lowering(ScatterND, {
    types: MOVABLE,
    limitation: reductionLimitation,
    prepare({ inputs: [x, indices, updates], outputs: [y], attributes: { reduction } }) {
      const progression = reduction === "none" && progressionOfRows(indices);
      return (plan) => {
        const output = copyOfData(plan, x, y);
        const places = progression && pickedView(output, 0, progression);
        if (places && isInjective(places)) copyInto(plan, places, plan.viewOf(updates));
        else {
          moveSlices(
            plan,
            [output, plan.viewOf(indices), dense(plan, plan.viewOf(updates))],
            0,
            reduction,
          );
        }
      };
    },
  }),
];
