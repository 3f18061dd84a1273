// Pad and Resize. Core's geometry fills a table for each axis that changes, and a draw applies it.

import { Tensor } from "@sardonyx/core";
import { counterAlong, laneStarts, MOVABLE, orderOf } from "@sardonyx/core/internal";
import { Pad, Resize } from "@sardonyx/core/operators";
import {
  allAxes,
  cast,
  describeInput,
  fromElements,
  newElements,
  padGeometry,
  padSource,
  type ResizeTap,
  resizeGeometry,
  resizeTaps,
  sizeOf,
} from "@sardonyx/core/plugin";
import { int } from "../glsl/types.ts";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, type View } from "../plan/view.ts";
import { reshape } from "../shaders/copy.ts";
import type { Formula } from "../shaders/formula.ts";
import { map, mapShader, move } from "../shaders/map.ts";

/** For each entry of an axis of the result, the entries of the input that it blends. */
type AxisTaps = readonly (readonly ResizeTap[])[];

/**
 * Gives each entry of an axis the input entry that `picks` names, or for -1 the scalar `filler`.
 */
function pickEntries(
  plan: PlanBuilder,
  x: View,
  axis: number,
  picks: readonly number[],
  filler: View,
): View {
  const dims = x.dims.with(axis, picks.length);
  const formula: Formula = {
    type: x.type,
    operands: {
      start: laneStarts(x, axis, dims),
      pick: { ...plan.table(new Tensor("int32", picks)), ...counterAlong(dims, axis) },
      filler: asBits(reshape(plan, filler, [])),
    },
    sources: { x: asBits(x) },
    uniforms: { stride: int(x.strides[axis]) },
    body: "return pick < 0 ? filler : x_at(start + pick * stride);",
  };
  plan.expect(mapShader(asBits(formula)));
  const keepsAll = picks.length === x.dims[axis] && picks.every((pick, index) => pick === index);
  return keepsAll ? x : move(plan, dims, formula, { order: orderOf(x) });
}

function blendEntries(plan: PlanBuilder, x: View, axis: number, taps: AxisTaps): View {
  const dims = x.dims.with(axis, taps.length);
  const tableOf = (type: "int32" | "float32", values: number[]) =>
    plan.table(new Tensor(type, values));
  const all = taps.flat();
  const bounds = [0];
  for (const own of taps) bounds.push(bounds[bounds.length - 1] + own.length);
  const mostTaps = taps.reduce((most, own) => Math.max(most, own.length), 0);
  const first = { ...tableOf("int32", bounds), ...counterAlong(dims, axis) };
  const formula: Formula = {
    type: "float32",
    operands: { start: laneStarts(x, axis, dims), first, end: { ...first, offset: 1 } },
    sources: {
      x,
      offsets: tableOf(
        "int32",
        all.map(({ index }) => index * x.strides[axis]),
      ),
      weights: tableOf(
        "float32",
        all.map(({ weight }) => weight),
      ),
    },
    // Spare lanes read any bounds, so the loop has a limit of its own.
    uniforms: { mostTaps: int(mostTaps) },
    turns: mostTaps,
    body: /* glsl */ `
float sum = 0.0;
for (int tap = first; tap < min(end, first + mostTaps); tap++) {
  sum += weights_at(tap) * x_at(start + offsets_at(tap));
}
return sum;`,
  };
  plan.expect(mapShader(formula));
  const keepsAll =
    taps.length === x.dims[axis] &&
    taps.every((own, index) => own.length === 1 && own[0].index === index);
  return keepsAll ? x : map(plan, dims, formula, { order: orderOf(x) });
}

export const resamplingKernels = [
  kernel(Pad, {
    types: MOVABLE,
    emit(plan, [x, , value], { attributes: { mode }, known: [, pads, , axes] }) {
      const filler =
        value && sizeOf(value.dims) > 0
          ? value
          : plan.table(fromElements(x.type, newElements(x.type, 1), []));
      let result = x;
      for (const [axis, geometry] of padGeometry(x.dims, mode, pads, axes).entries()) {
        const picks = allAxes(geometry.output).map((index) => padSource(geometry, mode, index));
        result = pickEntries(plan, result, axis, picks, filler);
      }
      return [result];
    },
  }),

  kernel(Resize, {
    types: MOVABLE,
    declines(node) {
      const canRun = node.attributes.mode === "nearest" || node.inputs[0].type === "float32";
      return canRun
        ? undefined
        : `${describeInput(node, 0)}; webgl blends only float32 and the 16-bit floats`;
    },
    emit(plan, [x], { attributes, known: [, ...targets] }) {
      const filler = plan.table(
        cast(new Tensor("float64", [attributes.extrapolation_value]), x.type),
      );
      const taps = resizeGeometry(x.dims, targets, attributes).map((axis) => {
        return allAxes(axis.output).map((index) => resizeTaps(axis, index, attributes));
      });
      const blends = attributes.mode !== "nearest";
      let result = x;
      if (blends) {
        for (const [axis, own] of taps.entries()) result = blendEntries(plan, result, axis, own);
      }
      for (const [axis, own] of taps.entries()) {
        const picks = own.map(([tap], index) => (!tap ? -1 : blends ? index : tap.index));
        result = pickEntries(plan, result, axis, picks, filler);
      }
      return [result];
    },
  }),
];
