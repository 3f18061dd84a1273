import { Tensor } from "@sardonyx/core";
import { Resize } from "@sardonyx/core/operators";
import { allAxes, type ResizeTap, resizeGeometry, resizeTaps } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { copyInto } from "../plan/copy.ts";
import { broadcast, narrow, orderOf, type View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { type Lowering, lowering, MOVABLE } from "./define.ts";
import { gatherAlong } from "./gather.ts";

/** `entries` has the taps of each output entry of the axis. */
function resizeAlong(plan: PlanBuilder, view: View, axis: number, entries: readonly ResizeTap[][]): View {
  const taps = entries.flat();
  const onlyPicks = entries.every(({ length }) => length === 1);
  if (onlyPicks && taps.length === view.dims[axis] && taps.every(({ index }, position) => index === position))
    return view;
  const indices = plan.table(new Tensor(Int32Array.from(taps, ({ index }) => index)));
  if (onlyPicks) return gatherAlong(plan, view, axis, indices);

  const ends = new Int32Array(entries.length + 1);
  for (const [position, { length }] of entries.entries()) ends[position + 1] = ends[position] + length;
  const starts = plan.table(new Tensor(ends));
  const weights = plan.table(new Tensor(Float32Array.from(taps, ({ weight }) => weight)));
  const { input, around, order } = arrangeAround(plan, view, [axis]);
  const count = entries.length;
  const output = plan.temporary(view.type, view.dims.with(axis, count), order);
  const work = divideWork(around.outer * count, ((around.inner + 8) * ELEMENT_COST * taps.length) / count);
  plan.emit("blend", { output, input, starts, indices, weights, around, count, span: work.span }, work);
  return output;
}

/** Fills the entries that lie outside the region of interest, which are at the ends of an axis. */
function extrapolate(
  plan: PlanBuilder,
  view: View,
  axis: number,
  entries: readonly ResizeTap[][],
  value: number,
): void {
  const filler = plan.table(new Tensor("float32", [value], []));
  const first = entries.findIndex((taps) => taps.length > 0);
  const end = entries.findLastIndex((taps) => taps.length > 0) + 1;
  for (const border of [narrow(view, axis, 0, Math.max(first, 0)), narrow(view, axis, end, entries.length - end)]) {
    copyInto(plan, border, broadcast(filler, border.dims));
  }
}

export const resize: Lowering = lowering(Resize, {
  types: MOVABLE,
  lacks({ inputs: [x], attributes: { mode, coordinate_transformation_mode } }) {
    const onlyPicks = mode === "nearest" && coordinate_transformation_mode !== "tf_crop_and_resize";
    return !onlyPicks && x.type !== "float32" && "it for this type only in nearest mode, without cropping";
  },
  lower(plan, { inputs: [x, ...targets], outputs: [y], attributes }) {
    let view = plan.viewOf(x);
    const [roi, scales, sizes] = targets.map((target) => plan.parameter(target));
    const entries = resizeGeometry(view.dims, [roi, scales, sizes], attributes).map((axis) => {
      return allAxes(axis.output).map((index) => resizeTaps(axis, index, attributes));
    });
    // Inner axes first: their short copies are the slow ones, and an enlargement has the fewest of them then.
    for (const axis of orderOf(view).toReversed()) view = resizeAlong(plan, view, axis, entries[axis]);
    for (const [axis, ofAxis] of entries.entries()) {
      if (ofAxis.some((taps) => taps.length === 0))
        extrapolate(plan, view, axis, ofAxis, attributes.extrapolation_value);
    }
    plan.bind(y, view);
  },
});
