import type { DataType } from "@sardonyx/core";
import * as ops from "@sardonyx/core/operators";
import { allAxes, numbersOf, reducedAxes, resolveAxis, type Value } from "@sardonyx/core/plugin";
import { codeOf, type EnumOf, LIMITS } from "../commands/constants.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { FLOAT32, INTEGERS, type Lowering, lowering } from "./define.ts";
import { typeCode } from "./steps.ts";

/** Neighbouring columns are summed together, so a tile takes at least some cache lines of them. */
const COLUMN_QUANTUM = 64;

/** The result keeps the reduced axes, with size 1, and the layout of the input. */
export function reduceView(plan: PlanBuilder, view: View, axes: readonly number[], op: EnumOf<"Reduction">): View {
  const { input, around, order } = arrangeAround(plan, view, axes, op === "log_sum_exp");
  const kept = view.dims.map((size, axis) => (axes.includes(axis) ? 1 : size));
  const output = plan.temporary(view.type, kept, order);
  const work = divideWork(
    around.outer * around.inner,
    (around.size + 1) * ELEMENT_COST,
    around.inner > 1 ? COLUMN_QUANTUM : 1,
  );
  const mode = { op: codeOf("Reduction", op), type: typeCode(view.type) };
  plan.emit("reduce", { output, input, around, span: work.span, ...mode }, work);
  return output;
}

function reduce(plan: SegmentPlanner, x: Value, y: Value, axes: readonly number[], op: EnumOf<"Reduction">): void {
  plan.bind(y, reshaped(plan, reduceView(plan, plan.viewOf(x), axes, op), plan.dimsOf(y)));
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

const NUMBERS: readonly DataType[] = ["float32", ...INTEGERS];

function running(operator: typeof ops.CumSum, is_product: boolean): Lowering {
  return lowering(operator, {
    types: [...NUMBERS, "float64"],
    lower(plan, { inputs: [x, given], outputs: [y], attributes }) {
      const axis = resolveAxis(numbersOf(plan.parameter(given))[0], plan.dimsOf(x).length);
      const { input, around, order } = arrangeAround(plan, plan.viewOf(x), [axis]);
      const quantum = around.inner < LIMITS.FEWEST_RUNNING_LINES ? 1 : COLUMN_QUANTUM;
      const work = divideWork(around.outer * around.inner, around.size * 8 * ELEMENT_COST, quantum);
      const mode = {
        type: typeCode(input.type),
        is_product,
        is_exclusive: attributes.exclusive,
        is_reversed: attributes.reverse,
      };
      plan.emit("running", { output: plan.allocate(y, order), input, around, ...mode, span: work.span }, work);
    },
  });
}

export const reductions: readonly Lowering[] = [
  running(ops.CumSum, false),
  running(ops.CumProd, true),
  reduction(ops.ReduceSum, "sum", NUMBERS),
  reduction(ops.ReduceProd, "product", NUMBERS),
  reduction(ops.ReduceMax, "max", [...NUMBERS, "bool"]),
  reduction(ops.ReduceMin, "min", [...NUMBERS, "bool"]),
  reduction(ops.ReduceMean, "mean", FLOAT32),
  reduction(ops.ReduceLogSumExp, "log_sum_exp", FLOAT32),
  globalPool(ops.GlobalAveragePool, "mean"),
  globalPool(ops.GlobalMaxPool, "max"),
];
