import { Tensor } from "@sardonyx/core";
import {
  BlackmanWindow,
  EyeLike,
  HammingWindow,
  HannWindow,
  narrow,
  orderOf,
  restride,
  reverseView,
} from "@sardonyx/core/internal";
import * as ops from "@sardonyx/core/operators";
import {
  cast,
  fromBytes,
  type Operator,
  padGeometry,
  padSource,
  resolveAxis,
  sizeOf,
  type Value,
} from "@sardonyx/core/plugin";
import { copyInto, fill, reshaped, zeroFill } from "../plan/copy.ts";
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
      const isInPlace = grown
        ? index === 0
        : plan.isWrittenInPlace(inputs[index], y) && part.offset === place.offset;
      if (!isInPlace) copyInto(plan, place, part);
      start += part.dims[axis];
    }
  },
});

type PadAxes = ReturnType<typeof padGeometry>;

/**
 * What fills a border of an axis, given the part that has been written, and whether the border
 * comes before it.
 */
type Border = (inside: View, axis: number, size: number, isBefore: boolean) => View;

const BORDERS: Record<"edge" | "reflect" | "wrap", Border> = {
  edge: (inside, axis, _, isBefore) =>
    narrow(inside, axis, isBefore ? 0 : inside.dims[axis] - 1, 1),
  wrap: (inside, axis, size, isBefore) =>
    narrow(inside, axis, isBefore ? inside.dims[axis] - size : 0, size),
  reflect(inside, axis, size, isBefore) {
    return restride(
      inside,
      reverseView(narrow(inside, axis, isBefore ? 1 : inside.dims[axis] - 1 - size, size), axis),
    );
  },
};

/** Copies what is kept, and then widens that by its borders, from the innermost axis out. */
function padInPlace(
  plan: SegmentPlanner,
  input: View,
  border: Border,
  axes: PadAxes,
  y: Value,
): void {
  const order = orderOf(input);
  const parts = [plan.allocate(y, order)];
  let kept = input;
  for (const axis of order) {
    const padding = axes[axis];
    parts.push(
      narrow(parts[parts.length - 1], axis, Math.min(padding.before, padding.output), padding.kept),
    );
    kept = narrow(kept, axis, padding.start, padding.kept);
  }
  copyInto(plan, parts[parts.length - 1], kept);
  for (const [position, axis] of [...order.entries()].reverse()) {
    const [whole, inside] = [parts[position], parts[position + 1]];
    const before = Math.min(axes[axis].before, whole.dims[axis]);
    const after = whole.dims[axis] - before - inside.dims[axis];
    if (before > 0) fill(plan, narrow(whole, axis, 0, before), border(inside, axis, before, true));
    if (after > 0) {
      fill(
        plan,
        narrow(whole, axis, whole.dims[axis] - after, after),
        border(inside, axis, after, false),
      );
    }
  }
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
      return padInPlace(plan, view, () => reshaped(plan, filler, []), axes, y);
    }
    const isRepeated = axes.some(
      ({ before, kept, output }) =>
        Math.max(before, output - before - kept) >= kept && output > kept,
    );
    if (mode === "edge" || !isRepeated) return padInPlace(plan, view, BORDERS[mode], axes, y);
    for (const [axis, padding] of axes.entries()) {
      const sources = () =>
        new Int32Array(padding.output).map((_, index) => padSource(padding, mode, index));
      const onlyCrops = padding.output === padding.kept;
      view = onlyCrops
        ? narrow(view, axis, padding.start, padding.kept)
        : gatherAlong(plan, view, axis, plan.table(new Tensor(sources())));
    }
    plan.bind(y, view);
  },
});

/** All its inputs are parameters, so its result is known with the plan. */
function tabulated(operator: Operator): Lowering {
  return lowering(operator, {
    types,
    lower(plan, { inputs, outputs: [y], attributes }) {
      const parameters = (inputs as readonly Value[]).map((input) => plan.parameter(input));
      plan.bind(
        y,
        plan.table(operator.evaluate?.(parameters, attributes, [plan.dimsOf(y)])[0] as Tensor),
      );
    },
  });
}

const eye = lowering(EyeLike, {
  types,
  lower(plan, { outputs: [y], attributes: { k } }) {
    const output = plan.allocate(y);
    const [rows, columns] = output.dims;
    zeroFill(plan, output);
    const length = Math.min(rows + Math.min(k, 0), columns - Math.max(k, 0));
    const diagonal = restride(output, {
      dims: [length],
      strides: [columns + 1],
      offset: k < 0 ? -k * columns : k,
    });
    if (length > 0) {
      fill(plan, diagonal, plan.table(cast(new Tensor("bool", [1], []), output.type)));
    }
  },
});

export const movements: readonly Lowering[] = [
  eye,
  Concat,
  Pad,
  ...[ops.Range, HannWindow, HammingWindow, BlackmanWindow].map(tabulated),
];
