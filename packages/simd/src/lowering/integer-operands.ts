// The operands of an integer product, in the forms that its kernel reads.
import { Tensor } from "@sardonyx/core";
import { allAxes, sizeOf, type Value } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { copyInto, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { broadcast, narrow, tryReshape, type View } from "../plan/view.ts";
import { roundUp } from "../plan/work.ts";
import { centring } from "./quantise.ts";
import { compute, emitChain, inputsOf, type Step } from "./steps.ts";

/**
 * Takes the zero point off 8-bit integers, which makes them int16, and pads their last axis to whole pairs. The result
 * is a dense view of those pairs as 4-byte elements, which code that only moves float32 can move.
 */
export function centredPairs(plan: PlanBuilder, x: View, zero: View | undefined): View {
  const last = x.dims.length - 1;
  const depth = x.dims[last];
  const padded = plan.temporary("int16", x.dims.with(last, roundUp(depth, 2)));
  const steps = centring(zero);
  emitChain(plan, narrow(padded, last, 0, depth), inputsOf(x, steps, x.dims), steps);
  if (depth % 2 === 1) {
    const spare = narrow(padded, last, depth, 1);
    copyInto(plan, spare, broadcast(plan.table(new Tensor("int16", [0], [])), spare.dims));
  }
  const strides = padded.strides.map((stride, axis) => (axis === last ? 1 : stride / 2));
  return { type: "float32", block: padded.block, dims: x.dims.with(last, Math.ceil(depth / 2)), strides, offset: 0 };
}

/** One value or one for each column, after some steps, as a dense vector with one for each column. */
export function perColumn(
  plan: PlanBuilder,
  values: View,
  columns: number,
  steps: Step[] = [],
  type = values.type,
): View {
  return compute(plan, broadcast(reshaped(plan, values, [sizeOf(values.dims)]), [columns]), steps, type, allAxes(1));
}

/** The zero points of packed weights, which have lost 128 if they were unsigned. Undefined if all are 0. */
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

/** What turns integer sums into levels of the output: `first * second / output`, in onnxruntime's order. */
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
