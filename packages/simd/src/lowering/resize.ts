import { Tensor } from "@sardonyx/core";
import { Resize } from "@sardonyx/core/operators";
import { allAxes, type ResizeTap, resizeGeometry, resizeTaps } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { orderOf, type View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { type Lowering, lowering, MOVABLE } from "./define.ts";
import { gatherAlong } from "./gather.ts";

/** `entries` has the taps of each output entry of the axis. */
function resizeAlong(plan: PlanBuilder, view: View, axis: number, entries: readonly ResizeTap[][]): View {
  const taps = entries.flat();
  const onlyPicks = taps.length === entries.length;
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

export const resize: Lowering = lowering(Resize, {
  types: MOVABLE,
  lacks({ inputs: [x], attributes: { mode, coordinate_transformation_mode } }) {
    if (coordinate_transformation_mode === "tf_crop_and_resize") return "no tf_crop_and_resize";
    return mode !== "nearest" && x.type !== "float32" && `${mode} mode only for float32`;
  },
  lower(plan, { inputs: [x, roi, scales, sizes], outputs: [y], attributes }) {
    let view = plan.viewOf(x);
    const geometry = resizeGeometry(
      view.dims,
      [plan.parameter(roi), plan.parameter(scales), plan.parameter(sizes)],
      attributes,
    );
    // Inner axes first: their short copies are the slow ones, and an enlargement has the fewest of them then.
    for (const axis of orderOf(view).toReversed()) {
      const entries = allAxes(geometry[axis].output).map((index) => resizeTaps(geometry[axis], index, attributes));
      view = resizeAlong(plan, view, axis, entries);
    }
    plan.bind(y, view);
  },
});
