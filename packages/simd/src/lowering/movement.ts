import { Tensor } from "@sardonyx/core";
import { broadcast, narrow, orderOf } from "@sardonyx/core/internal";
import * as ops from "@sardonyx/core/operators";
import { fromBytes, padGeometry, padSource, resolveAxis, sizeOf, type Value } from "@sardonyx/core/plugin";
import { copyInto, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type View, widthOf } from "../plan/view.ts";
import { type Lowering, lowering, MOVABLE } from "./define.ts";
import { gatherAlong } from "./gather.ts";

const types = MOVABLE;

const Concat = lowering(ops.Concat, {
  types,
  lower(plan, { inputs, outputs: [y], attributes }) {
    const parts = (inputs as readonly Value[]).map((input) => plan.viewOf(input));
    const largest = parts.reduce((a, b) => (sizeOf(b.dims) > sizeOf(a.dims) ? b : a));
    const grown = plan.bindInPlace(y, inputs[0]);
    // Some producers may have written their parts in place already.
    const whole = plan.bindings.find(y) ?? plan.allocate(y, orderOf(largest));
    const axis = resolveAxis(attributes.axis, whole.dims.length);
    let start = 0;
    for (const [index, part] of parts.entries()) {
      const place = narrow(whole, axis, start, part.dims[axis]);
      const isInPlace = grown ? index === 0 : plan.isWrittenInPlace(inputs[index], y) && part.offset === place.offset;
      if (!isInPlace) copyInto(plan, place, part);
      start += part.dims[axis];
    }
  },
});

type PadAxes = ReturnType<typeof padGeometry>;

function padWithConstant(plan: SegmentPlanner, input: View, filler: View, axes: PadAxes, y: Value): void {
  let inside = plan.allocate(y, orderOf(input));
  let kept = input;
  const fill = (border: View) => copyInto(plan, border, broadcast(filler, border.dims));
  for (const [axis, padding] of axes.entries()) {
    const before = Math.min(padding.before, padding.output);
    fill(narrow(inside, axis, 0, before));
    fill(narrow(inside, axis, before + padding.kept, padding.output - before - padding.kept));
    inside = narrow(inside, axis, before, padding.kept);
    kept = narrow(kept, axis, padding.start, padding.kept);
  }
  copyInto(plan, inside, kept);
}

const Pad = lowering(ops.Pad, {
  types,
  lower(plan, { inputs: [x, pads, value, padded], outputs: [y], attributes: { mode } }) {
    let view = plan.viewOf(x);
    const axes = padGeometry(view.dims, mode, plan.parameter(pads), plan.parameter(padded));
    if (mode === "constant") {
      const isGiven = value && sizeOf(plan.dimsOf(value)) > 0;
      const filler = isGiven
        ? plan.viewOf(value)
        : plan.table(fromBytes(view.type, new Uint8Array(widthOf(view.type)), []));
      return padWithConstant(plan, view, reshaped(plan, filler, []), axes, y);
    }
    for (const [axis, padding] of axes.entries()) {
      const sources = () => new Int32Array(padding.output).map((_, index) => padSource(padding, mode, index));
      const onlyCrops = padding.output === padding.kept;
      view = onlyCrops
        ? narrow(view, axis, padding.start, padding.kept)
        : gatherAlong(plan, view, axis, plan.table(new Tensor(sources())));
    }
    plan.bind(y, view);
  },
});

export const movements: readonly Lowering[] = [
  Concat,
  Pad,
  lowering(ops.Range, {
    types,
    // All its inputs are parameters, so its result is known with the plan.
    lower(plan, { inputs, outputs: [y], attributes }) {
      const bounds = (inputs as readonly Value[]).map((input) => plan.parameter(input));
      const range = ops.Range.evaluate?.(bounds, attributes, [plan.dimsOf(y)])[0];
      plan.bind(y, plan.table(range as Tensor));
    },
  }),
];
