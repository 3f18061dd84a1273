import type { DataType } from "@sardonyx/core";
import { ArgMax, ArgMin, TopK } from "@sardonyx/core/operators";
import { resolveAxis } from "@sardonyx/core/plugin";
import { reshaped } from "../plan/copy.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { INTEGERS, type Lowering, lowering } from "./define.ts";
import { typeCode } from "./steps.ts";

const ORDERED: readonly DataType[] = ["float32", "float64", ...INTEGERS];
const COMPARISON_COST = 8 * ELEMENT_COST;
export const CANDIDATE_BYTES = 16;

function argExtreme(operator: typeof ArgMax, is_max: boolean): Lowering {
  return lowering(operator, {
    types: ORDERED,
    lower(plan, { inputs: [x], outputs: [y], attributes }) {
      const axis = resolveAxis(attributes.axis, plan.dimsOf(x).length);
      const { input, around, order } = arrangeAround(plan, plan.viewOf(x), [axis]);
      const output = plan.temporary("int64", input.dims.with(axis, 1), order);
      const work = divideWork(
        around.outer * around.inner,
        around.size * COMPARISON_COST,
        around.inner > 1 ? plan.host.lanes : 1,
      );
      const mode = { type: typeCode(input.type), is_max, takes_last: attributes.select_last_index };
      plan.emit("arg_extreme", { output, input, around, span: work.span, ...mode }, work);
      plan.bind(y, reshaped(plan, output, plan.dimsOf(y)));
    },
  });
}

const topK = lowering(TopK, {
  types: ORDERED,
  lower(plan, { inputs: [x], outputs: [y, positions], attributes }) {
    const axis = resolveAxis(attributes.axis, plan.dimsOf(x).length);
    const { input, around, order } = arrangeAround(plan, plan.viewOf(x), [axis], true);
    const values = plan.allocate(y, order);
    const indices = plan.temporary("int64", values.dims, order);
    const k = values.dims[axis];
    const work = divideWork(around.outer * around.inner, (around.size + k * Math.log2(k + 1)) * COMPARISON_COST);
    const mode = { type: typeCode(input.type), k, is_largest: attributes.largest };
    plan.emit(
      "top_k",
      { values, indices, input, around, span: work.span, ...mode },
      { ...work, scratch: k * CANDIDATE_BYTES },
    );
    if (positions) plan.bind(positions, indices);
  },
});

export const selections: readonly Lowering[] = [argExtreme(ArgMax, true), argExtreme(ArgMin, false), topK];
