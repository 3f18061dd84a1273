// Pad and Resize. Core's geometry fills tables, which a shader applies.

import { Tensor } from "@sardonyx/core";
import { counterAlong, laneStarts, MOVABLE } from "@sardonyx/core/internal";
import { Pad, Resize } from "@sardonyx/core/operators";
import {
  cast,
  type Dims,
  describeInput,
  fromElements,
  newElements,
  padGeometry,
  padSource,
  type ResizeTable,
  resizeGeometry,
  resizeTable,
  sizeOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, type View } from "../plan/view.ts";
import { map, move } from "../shaders/map.ts";
import { repeat } from "../wgsl/types.ts";

/** In a table of offsets, it stands for the filler. */
const OUTSIDE = -(2 ** 31);

/**
 * Gives each entry of each axis the input entry that `pick` names, or for -1 the one element of
 * `filler`.
 */
function pickEntries(
  plan: PlanBuilder,
  x: View,
  dims: Dims,
  pick: (axis: number, entry: number) => number,
  filler: View,
) {
  const offsets = new Int32Array(dims.reduce((sum, size) => sum + size, 0));
  const counters = [];
  for (let axis = 0, start = 0; axis < dims.length; start += dims[axis++]) {
    counters.push([`entry${axis}`, counterAlong(dims, axis, 1, start)]);
    for (let entry = 0; entry < dims[axis]; entry++) {
      const source = pick(axis, entry);
      offsets[start + entry] = source < 0 ? OUTSIDE : source * x.strides[axis];
    }
  }
  const follow = (axis: number) => /* wgsl */ `
if (offsets_at(entry${axis}) == ${OUTSIDE}) { return filler_at(u.filler); }
address += offsets_at(entry${axis});`;
  return move(plan, dims, {
    type: x.type,
    operands: Object.fromEntries(counters),
    reads: {
      x: asBits(x),
      filler: asBits(filler),
      offsets: plan.table(new Tensor("int32", offsets)),
    },
    uniforms: { start: x.offset, filler: filler.offset },
    body: `var address = u.start;${repeat(dims.length, follow)}\nreturn x_at(address);`,
  });
}

function blendEntries(
  plan: PlanBuilder,
  x: View,
  axis: number,
  { starts, indices, weights }: ResizeTable,
): View {
  const dims = x.dims.with(axis, starts.length - 1);
  return map(plan, dims, {
    type: "float32",
    operands: { start: laneStarts(x, axis, dims), entry: counterAlong(dims, axis) },
    reads: {
      x,
      starts: plan.table(new Tensor("int32", starts)),
      indices: plan.table(new Tensor("int32", indices)),
      weights: plan.table(new Tensor("float32", Float32Array.from(weights))),
    },
    uniforms: { stride: x.strides[axis] },
    turns: Math.ceil(indices.length / dims[axis]),
    body: /* wgsl */ `var sum = 0.0;
for (var tap = starts_at(entry); tap < starts_at(entry + 1); tap++) {
  sum += weights_at(tap) * x_at(start + indices_at(tap) * u.stride);
}
return sum;`,
  });
}

export const resamplingKernels = [
  kernel(Pad, {
    types: MOVABLE,
    emit(plan, [x, , value], { attributes: { mode }, known: [, pads, , axes], shapes: [dims] }) {
      const hasValue = value && sizeOf(value.dims) > 0;
      const filler = hasValue
        ? value
        : plan.table(fromElements(x.type, newElements(x.type, 1), []));
      const geometry = padGeometry(x.dims, mode, pads, axes);
      return [
        pickEntries(plan, x, dims, (axis, entry) => padSource(geometry[axis], mode, entry), filler),
      ];
    },
  }),

  kernel(Resize, {
    types: MOVABLE,
    declines(node) {
      const canRun = node.attributes.mode === "nearest" || node.inputs[0].type === "float32";
      return canRun
        ? undefined
        : `${describeInput(node, 0)}; webgpu blends only float32 and the 16-bit floats`;
    },
    emit(plan, [x], { attributes, known: [, ...targets], shapes: [dims] }) {
      const tables = resizeGeometry(x.dims, targets, attributes).map((axis) =>
        resizeTable(axis, attributes),
      );
      const blends = attributes.mode !== "nearest";
      let result = x;
      for (const [axis, table] of blends ? tables.entries() : []) {
        const source = result;
        result = plan.either(
          table.isIdentity,
          () => source,
          () => blendEntries(plan, source, axis, table),
        );
      }
      if (blends && attributes.coordinate_transformation_mode !== "tf_crop_and_resize") {
        return [result];
      }

      const pick = (axis: number, entry: number) => {
        const { starts, indices } = tables[axis];
        if (starts[entry] === starts[entry + 1]) return -1;
        return blends ? entry : indices[starts[entry]];
      };
      const filler = plan.table(
        cast(new Tensor("float64", [attributes.extrapolation_value]), x.type),
      );
      return [pickEntries(plan, result, dims, pick, filler)];
    },
  }),
];
