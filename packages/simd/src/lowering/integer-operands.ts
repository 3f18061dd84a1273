// The operands of an integer product, in the forms that its kernel reads.

import { type DataType, Tensor } from "@sardonyx/core";
import { broadcast, narrow, restride, tryReshape } from "@sardonyx/core/internal";
import { allAxes, type Dims, denseView, sizeOf, type Value } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { copyInto, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type View, widthOf } from "../plan/view.ts";
import { roundUp } from "../plan/work.ts";
import { compute, emitChain, inputsOf, type Step } from "./steps.ts";

/**
 * Applies some steps to 8-bit integers, stores them as `type`, and pads their last axis with zeros
 * to whole words. The result is a dense view of those words as float32, so that code which only
 * moves floats can move them.
 */
export function asWords(
  plan: PlanBuilder,
  x: View,
  steps: readonly Step[],
  type: "int16" | "int8",
): View {
  const last = x.dims.length - 1;
  const depth = x.dims[last];
  const perWord = 4 / widthOf(type);
  const padded = plan.temporary(type, x.dims.with(last, roundUp(depth, perWord)));
  emitChain(plan, narrow(padded, last, 0, depth), inputsOf(x, steps, x.dims), steps);
  if (depth % perWord > 0) {
    const spare = narrow(padded, last, depth, perWord - (depth % perWord));
    copyInto(plan, spare, broadcast(plan.table(new Tensor(type, [0], [])), spare.dims));
  }
  return viewAsWords(padded, padded.dims);
}

/** Whether rows of these dims need no padding. */
export function fillsWords(dims: Dims, type: DataType): boolean {
  return ((dims.at(-1) as number) * widthOf(type)) % 4 === 0;
}

/** For a whole, dense temporary that `fillsWords`. */
export function viewAsWords({ storage, type }: View, dims: Dims): View {
  return restride(
    { type: "float32", storage },
    denseView(dims.with(-1, ((dims.at(-1) as number) * widthOf(type)) / 4)),
  );
}

/**
 * One value or one for each column, after some steps, as a dense vector with one for each column.
 */
function perColumn(
  plan: PlanBuilder,
  values: View,
  columns: number,
  steps: Step[] = [],
  type: DataType = values.type,
): View {
  return compute(
    plan,
    broadcast(reshaped(plan, values, [sizeOf(values.dims)]), [columns]),
    steps,
    type,
    allAxes(1),
  );
}

/**
 * The zero points of packed weights, which have lost 128 if they were unsigned. Undefined if all
 * are 0.
 */
export function weightZeroPoints(
  plan: SegmentPlanner,
  weights: Value,
  zero: Value | undefined,
  columns: number,
): View | undefined {
  const shift = weights.type === "uint8" ? 128 : 0;
  if (zero ? zero.constant && isAll(zero.constant, shift) : shift === 0) return undefined;
  const values = zero ? plan.viewOf(zero) : plan.table(new Tensor("uint8", [0]));
  return perColumn(plan, values, columns, [{ binary: "sub", other: shift }], "int32");
}

function isAll(constant: Tensor, expected: number): boolean {
  return (constant.data as Uint8Array).every((value) => value === expected);
}

/**
 * What turns integer sums into levels of the output: `first * second / output`, in onnxruntime's
 * order.
 */
export function requantisingFactors(
  plan: SegmentPlanner,
  [first, second, output]: readonly Value[],
  columns: number,
): View {
  const scalar = (value: Value) => tryReshape(plan.viewOf(value), []) as View;
  const steps: Step[] = [
    { binary: "mul", other: scalar(first) },
    { binary: "div", other: scalar(output) },
  ];
  return perColumn(plan, plan.viewOf(second), columns, steps);
}

/** A view that varies along one axis at most, as a vector along that axis. */
export function asVector(view: View, axis: number): View | undefined {
  const { dims, strides, offset } = view;
  const isVector = dims.every(
    (size, other) => size === 1 || strides[other] === 0 || other === axis,
  );
  return isVector
    ? restride(view, { dims: [dims[axis]], strides: [strides[axis]], offset })
    : undefined;
}
