import type { DataType } from "@sardonyx/core";
import { broadcast } from "@sardonyx/core/internal";
import * as ops from "@sardonyx/core/operators";
import {
  allAxes,
  DATA_TYPES,
  isFloat,
  numbersOf,
  reducedAxes,
  resolveAxis,
  sizeOf,
  type Value,
} from "@sardonyx/core/plugin";
import { codeOf, type EnumOf } from "../commands/constants.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST, TURN_COST } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { castView, combine } from "./combine.ts";
import { FLOAT32, type Lowering, lowering, NUMBERS } from "./define.ts";
import { compute, typeCode } from "./steps.ts";

/** Neighbouring columns are summed together, so a tile takes at least some cache lines of them. */
const COLUMN_QUANTUM = 64;

const COMBINATIONS = {
  sum: "add",
  mean: "add",
  product: "mul",
  max: "max",
  min: "min",
  l1: "add",
  l2: "add",
} as const;
type Reduction = keyof typeof COMBINATIONS;

/** The result over an empty axis, for a type other than float32. */
function identityOf(op: Reduction, type: DataType): number | bigint {
  if (op !== "max" && op !== "min") return Number(op === "product");
  const { kind, bits } = DATA_TYPES[type];
  if (kind === "bool" || kind === "float") {
    return kind === "bool" ? Number(op === "min") : op === "min" ? Infinity : -Infinity;
  }
  const least = kind === "signed" ? -(2n ** BigInt(bits - 1)) : 0n;
  const limit = op === "max" ? least : least + 2n ** BigInt(bits) - 1n;
  return bits > 32 ? limit : Number(limit);
}

/** The result keeps the reduced axes, with size 1. Means and norms are only for float32. */
export function reduceView(
  plan: PlanBuilder,
  view: View,
  axes: readonly number[],
  op: Reduction,
): View {
  const { input, around, order } = arrangeAround(plan, view, axes, "in columns");
  const kept = view.dims.map((size, axis) => (axes.includes(axis) ? 1 : size));
  if (around.size === 0 && view.type !== "float32") {
    return broadcast(plan.scalar(view.type, identityOf(op, view.type)), kept);
  }
  const output = plan.temporary(view.type, kept, order);
  const work = divideWork(
    around.outer * around.inner,
    (around.size + 1) * ELEMENT_COST,
    around.inner > 1 ? COLUMN_QUANTUM : 1,
  );
  const mode = {
    op: codeOf("Reduction", op),
    binary: codeOf("Binary", COMBINATIONS[op]),
    type: typeCode(view.type),
  };
  plan.emit("reduce", { output, input, around, span: work.span, ...mode }, work);
  return output;
}

/** The sum of a mean could overflow a narrow integer. */
function reduceAnyType(
  plan: PlanBuilder,
  view: View,
  axes: readonly number[],
  op: Reduction,
): View {
  if (op !== "mean" || view.type === "float32") return reduceView(plan, view, axes, op);
  const wide = isFloat(view.type) ? "float64" : "int64";
  const total = reduceView(plan, castView(plan, view, wide), axes, "sum");
  const count = plan.scalar(wide, sizeOf(axes.map((axis) => view.dims[axis])));
  return castView(plan, combine(plan, total, "div", total, count), view.type);
}

const LARGEST_FLOAT = 3.4028234663852886e38;

function logSumExp(plan: PlanBuilder, view: View, axes: readonly number[]): View {
  const { input } = arrangeAround(plan, view, axes, "in columns");
  // A finite shift lets an infinity come through, and not turn into NaN.
  const shift = compute(plan, reduceView(plan, input, axes, "max"), [
    { unary: "clamp", alpha: -LARGEST_FLOAT, beta: LARGEST_FLOAT },
  ]);
  const terms = compute(plan, input, [{ binary: "sub", other: shift }, { unary: "exp" }]);
  return compute(plan, reduceView(plan, terms, axes, "sum"), [
    { unary: "log" },
    { binary: "add", other: shift },
  ]);
}

function reduce(
  plan: SegmentPlanner,
  x: Value,
  y: Value,
  axes: readonly number[],
  op: EnumOf<"Reduction">,
): void {
  const view = plan.viewOf(x);
  const result =
    op === "log_sum_exp" ? logSumExp(plan, view, axes) : reduceAnyType(plan, view, axes, op);
  plan.bind(y, reshaped(plan, result, plan.dimsOf(y)));
}

function reduction(
  operator: typeof ops.ReduceSum,
  op: EnumOf<"Reduction">,
  types: readonly DataType[],
): Lowering {
  return lowering(operator, {
    types,
    lower(plan, { inputs: [x, axes], outputs: [y], attributes }) {
      reduce(
        plan,
        x,
        y,
        reducedAxes(plan.dimsOf(x).length, plan.parameter(axes), attributes.noop_with_empty_axes),
        op,
      );
    },
  });
}

function globalPool(operator: typeof ops.GlobalMaxPool, op: EnumOf<"Reduction">): Lowering {
  return lowering(operator, {
    types: FLOAT32,
    lower: (plan, { inputs: [x], outputs: [y] }) =>
      reduce(plan, x, y, allAxes(plan.dimsOf(x).length).slice(2), op),
  });
}

const RUNNING_COST = 4 * ELEMENT_COST;

function running(operator: typeof ops.CumSum, is_product: boolean): Lowering {
  return lowering(operator, {
    types: NUMBERS,
    lower(plan, { inputs: [x, given], outputs: [y], attributes }) {
      const view = plan.viewOf(x);
      const axis = resolveAxis(numbersOf(plan.parameter(given))[0], view.dims.length);
      const wide = isFloat(view.type) ? view : castView(plan, view, "int64");
      const { input, around, order } = arrangeAround(plan, wide, [axis], "in columns");
      const output = plan.temporary(input.type, input.dims, order);
      const lines = around.outer * around.inner;
      const quantum = Math.min(around.inner, COLUMN_QUANTUM);
      const steps = Math.min(Math.ceil(TURN_COST / RUNNING_COST / quantum), around.size);
      const work = divideWork(lines, steps * RUNNING_COST, quantum);
      const fields = {
        ...{ output, input, around, is_product, span: work.span },
        identity: plan.scalar(isFloat(view.type) ? "float64" : "int64", Number(is_product)),
        carried: steps < around.size ? plan.temporary("int64", [lines]) : undefined,
        type: typeCode(input.type),
        is_exclusive: attributes.exclusive,
        is_reversed: attributes.reverse,
      };
      for (let first_step = 0; first_step < around.size; first_step += steps) {
        plan.emit(
          "running",
          { ...fields, first_step, end_step: Math.min(first_step + steps, around.size) },
          work,
        );
      }
      plan.bind(y, castView(plan, output, view.type));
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
  reduction(ops.ReduceMean, "mean", NUMBERS),
  reduction(ops.ReduceLogSumExp, "log_sum_exp", FLOAT32),
  globalPool(ops.GlobalAveragePool, "mean"),
  globalPool(ops.GlobalMaxPool, "max"),
];
