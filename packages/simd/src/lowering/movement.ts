import { Tensor } from "@sardonyx/core";
import * as ops from "@sardonyx/core/operators";
import {
  fromBytes,
  numbersOf,
  type Operator,
  padGeometry,
  padSource,
  resolveAxis,
  resolvePermutation,
  sizeOf,
  sliceView,
  tileView,
  type Value,
} from "@sardonyx/core/plugin";
import { copyInto, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { broadcast, narrow, orderOf, restride, transpose, type View, widthOf } from "../plan/view.ts";
import { type Lowering, lowering, MOVABLE } from "./define.ts";
import { gatherAlong } from "./gather.ts";

const types = MOVABLE;

function reshaping(operator: Operator): Lowering {
  return lowering(operator, {
    types,
    lower: (plan, { inputs: [x], outputs: [y] }) =>
      plan.bind(y, reshaped(plan, plan.viewOf(x as Value), plan.dimsOf(y))),
  });
}

const Concat = lowering(ops.Concat, {
  types,
  lower(plan, { inputs, outputs: [y], attributes }) {
    const parts = (inputs as readonly Value[]).map((input) => plan.viewOf(input));
    const largest = parts.reduce((a, b) => (sizeOf(b.dims) > sizeOf(a.dims) ? b : a));
    // Some producers may have written their parts in place already.
    const whole = plan.placeOf(y) ?? plan.allocate(y, orderOf(largest));
    const axis = resolveAxis(attributes.axis, whole.dims.length);
    let start = 0;
    for (const [index, part] of parts.entries()) {
      const place = narrow(whole, axis, start, part.dims[axis]);
      const isInPlace = plan.isWrittenInPlace(inputs[index], y) && part.offset === place.offset;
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
  ...[ops.Reshape, ops.Flatten, ops.Squeeze, ops.Unsqueeze].map(reshaping),
  Concat,
  Pad,
  lowering(ops.Transpose, {
    types,
    lower(plan, { inputs: [x], outputs: [y], attributes: { perm } }) {
      plan.bind(y, transpose(plan.viewOf(x), resolvePermutation(perm, plan.dimsOf(x).length)));
    },
  }),
  lowering(ops.Slice, {
    types,
    lower(plan, { inputs: [x, starts, ends, axes, steps], outputs: [y] }) {
      const bounds = [
        plan.parameter(starts),
        plan.parameter(ends),
        plan.parameter(axes),
        plan.parameter(steps),
      ] as const;
      plan.bind(y, restride(plan.viewOf(x), sliceView(plan.viewOf(x), bounds)));
    },
  }),
  lowering(ops.Split, {
    types,
    lower(plan, { inputs: [x], outputs, attributes }) {
      const axis = resolveAxis(attributes.axis, plan.dimsOf(x).length);
      let start = 0;
      for (const output of outputs) {
        start += plan.bind(output, narrow(plan.viewOf(x), axis, start, plan.dimsOf(output)[axis])).dims[axis];
      }
    },
  }),
  lowering(ops.Expand, {
    types,
    lower: (plan, { inputs: [x], outputs: [y] }) => plan.bind(y, broadcast(plan.viewOf(x), plan.dimsOf(y))),
  }),
  lowering(ops.Tile, {
    types,
    lower(plan, { inputs: [x, repeats], outputs: [y] }) {
      const tiled = restride(plan.viewOf(x), tileView(plan.viewOf(x), numbersOf(plan.parameter(repeats))));
      plan.bind(y, reshaped(plan, tiled, plan.dimsOf(y)));
    },
  }),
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
