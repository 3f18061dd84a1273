import type { DataType } from "@sardonyx/core";
import * as ops from "@sardonyx/core/operators";
import { allAxes, reducedAxes, resolveAxis, type Value } from "@sardonyx/core/plugin";
import { codeOf, type EnumOf } from "../commands/schema.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type Order, tryReshape, type View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { FLOAT32, INTEGERS, type Lowering, lowering } from "./define.ts";
import { typeCode } from "./elementwise.ts";

/** Memory for a reduction of `x`, in the order of its input. It binds `y`, which may have dropped the reduced axes. */
function allocateReduced(plan: SegmentPlanner, x: Value, y: Value, axes: readonly number[], order: Order): View {
  const { type, dims } = plan.operandOf(y);
  const kept = plan.dimsOf(x).map((size, axis) => (axes.includes(axis) ? 1 : size));
  return plan.bind(y, tryReshape(plan.temporary(type, kept, order), dims) as View);
}

function reduce(plan: SegmentPlanner, x: Value, y: Value, axes: readonly number[], op: EnumOf<"Reduction">): void {
  const { input, around, order } = arrangeAround(plan, plan.viewOf(x), axes, op === "log_sum_exp");
  const output = allocateReduced(plan, x, y, axes, order);
  const work = divideWork(around.outer * around.inner, (around.size + 1) * ELEMENT_COST, around.inner > 1 ? 64 : 1);
  plan.emit(
    "reduce",
    { output, input, around, op: codeOf("Reduction", op), type: typeCode(input.type), span: work.span },
    work,
  );
}

function reduction(operator: typeof ops.ReduceSum, op: EnumOf<"Reduction">, types: readonly DataType[]): Lowering {
  return lowering(operator, {
    types,
    lower(plan, { inputs: [x, axes], outputs: [y], attributes }) {
      reduce(plan, x, y, reducedAxes(plan.dimsOf(x).length, plan.parameter(axes), attributes.noop_with_empty_axes), op);
    },
  });
}

function globalPool(operator: typeof ops.GlobalMaxPool, op: EnumOf<"Reduction">): Lowering {
  return lowering(operator, {
    types: FLOAT32,
    lower: (plan, { inputs: [x], outputs: [y] }) => reduce(plan, x, y, allAxes(plan.dimsOf(x).length).slice(2), op),
  });
}

function argExtreme(operator: typeof ops.ArgMax, is_max: boolean): Lowering {
  return lowering(operator, {
    types: ["float32", "float64", ...INTEGERS],
    lower(plan, { inputs: [x], outputs: [y], attributes }) {
      const axes = [resolveAxis(attributes.axis, plan.dimsOf(x).length)];
      const { input, around, order } = arrangeAround(plan, plan.viewOf(x), axes);
      const output = allocateReduced(plan, x, y, axes, order);
      const work = divideWork(around.outer * around.inner, around.size * 8 * ELEMENT_COST);
      const mode = { type: typeCode(input.type), is_max, takes_last: attributes.select_last_index };
      plan.emit("arg_extreme", { output, input, around, span: work.span, ...mode }, work);
    },
  });
}

const NUMBERS: readonly DataType[] = ["float32", ...INTEGERS];

export const reductions: readonly Lowering[] = [
  reduction(ops.ReduceSum, "sum", NUMBERS),
  reduction(ops.ReduceProd, "product", NUMBERS),
  reduction(ops.ReduceMax, "max", [...NUMBERS, "bool"]),
  reduction(ops.ReduceMin, "min", [...NUMBERS, "bool"]),
  reduction(ops.ReduceMean, "mean", FLOAT32),
  reduction(ops.ReduceLogSumExp, "log_sum_exp", FLOAT32),
  globalPool(ops.GlobalAveragePool, "mean"),
  globalPool(ops.GlobalMaxPool, "max"),
  argExtreme(ops.ArgMax, true),
  argExtreme(ops.ArgMin, false),
];
