import { Append, broadcast, narrow, orderOf, Rotate, restride } from "@sardonyx/core/internal";
import { allAxes, numbersOf, sizeOf, type Value } from "@sardonyx/core/plugin";
import { copyInto, dense, withRows } from "../plan/copy.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type View, widthOf } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";

/** A number for each item of the batch, as an operand of a loop over `[batch, heads, length]`. */
function perItem(plan: SegmentPlanner, vector: Value): View {
  const view = dense(plan, plan.viewOf(vector));
  return restride(view, {
    dims: [sizeOf(view.dims), 1, 1],
    strides: [1, 0, 0],
    offset: view.offset,
  });
}

const rotate = lowering(Rotate, {
  types: FLOAT32,
  lower(plan, { inputs: [x, cos, sin, lasts], outputs: [y], attributes }) {
    const input = withRows(plan, plan.viewOf(x));
    const last = input.dims.length - 1;
    const leading = input.dims.slice(0, last);
    const [size, pairs] = [input.dims[last], plan.dimsOf(cos).at(-1) as number];
    const order = orderOf(input).filter((axis) => axis !== last);
    const output = plan.allocate(y, [...order, last]);
    // With `lasts`, the kernel moves on from the rows of the first positions.
    const angles = [cos, sin].map((value) => {
      const view = dense(plan, plan.viewOf(value));
      return broadcast(lasts ? narrow(view, 0, 0, leading[2]) : view, [...leading, pairs]);
    });
    const table = { length: lasts ? leading[2] : 0, positions: plan.dimsOf(cos)[0] };
    const operands = [output, input, ...angles, lasts && perItem(plan, lasts)];
    forEachPart(mergedNest(leading, operands, order), (nest, rows) => {
      const work = divideWork(rows, (size + 16) * 2 * ELEMENT_COST);
      plan.emit(
        "rotate",
        { nest, size, pairs, is_interleaved: attributes.interleaved, ...table, span: work.span },
        work,
      );
    });
  },
});

const append = lowering(Append, {
  types: ["float32", "float16"],
  typedInput: 1,
  lower(plan, { inputs: [past, given, lasts, total], outputs: [present] }) {
    const grown = past && plan.bindInPlace(present, past);
    const cache = grown ?? plan.allocate(present);
    if (past && !grown) {
      copyInto(plan, narrow(cache, 2, 0, plan.dimsOf(past)[2]), plan.viewOf(past));
    }
    const fresh = withRows(plan, plan.viewOf(given));
    const [batch, heads, rows, size] = fresh.dims;
    const length = cache.dims[2];
    const shape = {
      rows,
      length,
      size,
      width: widthOf(cache.type),
      fresh_stride: fresh.strides[2],
    };
    // In place, core has checked the lengths.
    const limits = {
      total: grown ? length : numbersOf(plan.parameter(total))[0],
      is_in_place: !!grown,
    };
    forEachPart(
      mergedNest([batch, heads], [cache, fresh, perItem(plan, lasts)], allAxes(2)),
      (nest, count) => {
        plan.emit(
          "append",
          { nest, ...shape, ...limits },
          { tiles: count, cost: count * (rows + 1) * size * ELEMENT_COST },
        );
      },
    );
  },
});

export const cacheUpdates: readonly Lowering[] = [rotate, append];
