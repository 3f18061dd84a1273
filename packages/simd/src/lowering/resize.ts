import { type DataType, Tensor } from "@sardonyx/core";
import { narrow, orderOf } from "@sardonyx/core/internal";
import { Resize } from "@sardonyx/core/operators";
import { type ResizeTable, resizeGeometry, resizeTable } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { fill } from "../plan/copy.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { castView } from "./combine.ts";
import { type Lowering, lowering, MOVABLE } from "./define.ts";
import { gatherAlong } from "./gather.ts";
import { BYTES } from "./quantise.ts";
import { compute } from "./steps.ts";

function resizeAlong(plan: PlanBuilder, view: View, axis: number, table: ResizeTable): View {
  if (table.isIdentity) return view;
  const indices = plan.table(new Tensor(table.indices));
  if (table.onlyPicks) return gatherAlong(plan, view, axis, indices);

  const starts = plan.table(new Tensor(table.starts));
  const weights = plan.table(new Tensor(new Float32Array(table.weights)));
  const { input, around, order } = arrangeAround(plan, view, [axis]);
  const count = table.starts.length - 1;
  const output = plan.temporary(view.type, view.dims.with(axis, count), order);
  const work = divideWork(
    around.outer * count,
    ((around.inner + 8) * ELEMENT_COST * table.indices.length) / count,
  );
  plan.emit(
    "blend",
    { output, input, starts, indices, weights, around, count, span: work.span },
    work,
  );
  return output;
}

/** Fills the entries that lie outside the region of interest, which are at the ends of an axis. */
function extrapolate(
  plan: PlanBuilder,
  view: View,
  axis: number,
  { starts, indices }: ResizeTable,
  value: number,
): void {
  const filler = plan.scalar("float32", value);
  const first = starts.lastIndexOf(0);
  const end = Math.max(starts.indexOf(indices.length), first);
  for (const border of [
    narrow(view, axis, 0, first),
    narrow(view, axis, end, view.dims[axis] - end),
  ]) {
    fill(plan, border, filler);
  }
}

export const resize: Lowering = lowering(Resize, {
  types: MOVABLE,
  limitation({ inputs: [x], attributes: { mode, coordinate_transformation_mode } }) {
    const crops = coordinate_transformation_mode === "tf_crop_and_resize";
    const isAllowed =
      x.type === "float32" ||
      (!crops && (mode === "nearest" || BYTES.includes(x.type as DataType)));
    return !isAllowed && "it for this type only in nearest mode, without cropping";
  },
  lower(plan, { inputs: [x, ...targets], outputs: [y], attributes }) {
    const given = plan.viewOf(x);
    let view = attributes.mode === "nearest" ? given : castView(plan, given, "float32");
    const [roi, scales, sizes] = targets.map((target) => plan.parameter(target));
    const tables = resizeGeometry(view.dims, [roi, scales, sizes], attributes).map((axis) =>
      resizeTable(axis, attributes),
    );
    // The short copies of an inner axis are the slow ones, so they are made where the image is
    // smallest.
    const order = orderOf(view);
    const shrinks = (axis: number) => plan.dimsOf(y)[axis] < given.dims[axis];
    for (const axis of [
      ...order.filter(shrinks),
      ...order.filter((axis) => !shrinks(axis)).reverse(),
    ])
      view = resizeAlong(plan, view, axis, tables[axis]);
    if (attributes.coordinate_transformation_mode === "tf_crop_and_resize") {
      for (const [axis, table] of tables.entries()) {
        extrapolate(plan, view, axis, table, attributes.extrapolation_value);
      }
    }
    plan.bind(y, view.type === given.type ? view : compute(plan, view, [], given.type));
  },
});
