import { COMPUTABLE, counterAlong, FLOAT, identityOf } from "@sardonyx/core/internal";
import { AveragePool, MaxPool } from "@sardonyx/core/operators";
import {
  type Dims,
  denseView,
  isUsed,
  type Strided,
  sizeOf,
  stridesOf,
  type WindowAxis,
  windowGeometry,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import type { Formula } from "../shaders/formula.ts";
import { map } from "../shaders/map.ts";
import { scalar } from "../shaders/uniforms.ts";
import { windowUniforms } from "../shaders/window.ts";
import { call, repeat, zeroOf } from "../wgsl/types.ts";

/** How many taps of an axis lie before an input position. */
function tapsBefore(position: string, axis: number): string {
  const distance = `max(${position} - corner${axis}, 0)`;
  return `min((${distance} + u.dilation${axis} - 1) / u.dilation${axis}, u.kernel${axis})`;
}

/**
 * Sets `first0`, `end0` and so on to the taps that lie on the input, and runs `visit` on each
 * `value` there.
 */
function eachTap(rank: number, visit: string): string {
  const bounds = (axis: number) => /* wgsl */ `
let first${axis} = ${tapsBefore("0", axis)};
let end${axis} = ${tapsBefore(`u.input${axis}`, axis)};`;
  const loop = (axis: number) => /* wgsl */ `
for (var tap${axis} = first${axis}; tap${axis} < end${axis}; tap${axis}++) {
  let position${axis} = corner${axis} + tap${axis} * u.dilation${axis};`;
  return /* wgsl */ `${repeat(rank, bounds)}${repeat(rank, loop)}
  let value = x_at(start ${repeat(rank, (axis) => `+ position${axis} * u.gap${axis}`)});
  ${visit}
${"}".repeat(rank)}`;
}

/** Counts as a view does along the batch and the channels. */
export function planeStarts({ strides, offset }: Strided, dims: Dims): Strided {
  return { dims, strides: strides.map((stride, axis) => (axis < 2 ? stride : 0)), offset };
}

function pool(
  plan: PlanBuilder,
  x: View,
  window: readonly WindowAxis[],
  dims: Dims,
  own: Formula,
): View {
  const corners = window.map(({ stride, padBefore }, axis) => {
    return [`corner${axis}`, counterAlong(dims, 2 + axis, stride, -padBefore)];
  });
  return map(plan, dims, {
    ...own,
    operands: { start: planeStarts(x, dims), ...Object.fromEntries(corners), ...own.operands },
    reads: { x },
    uniforms: { ...windowUniforms(window, x.strides.slice(2)), ...own.uniforms },
    turns: sizeOf(window.map((axis) => Math.min(axis.kernel, axis.input))),
  });
}

/** The flat index of each window's first maximum, or -1 where it covers nothing but padding. */
function maximumIndices(x: View, dims: Dims, isColumnMajor: boolean): Formula {
  const spatial = x.dims.slice(2);
  const strides = isColumnMajor ? stridesOf(spatial.toReversed()).reverse() : stridesOf(spatial);
  const isNan = (name: string) => call("isNan", x.type, name);
  const isGreater = `${isNan("value")} || ${call("less", x.type, "best", "value")}`;
  const visit = /* wgsl */ `if (found < 0 || (!${isNan("best")} && (${isGreater}))) {
    best = value;
    found = plane ${repeat(spatial.length, (axis) => `+ position${axis} * u.indexStride${axis}`)};
  }`;
  return {
    type: "int64",
    operands: { plane: planeStarts(denseView(x.dims), dims) },
    uniforms: Object.fromEntries(strides.map((stride, axis) => [`indexStride${axis}`, stride])),
    body: /* wgsl */ `var found = -1;
var best = ${zeroOf(x.type)};${eachTap(spatial.length, visit)}
return widen_i32(found);`,
  };
}

export const poolKernels = [
  kernel(MaxPool, {
    types: COMPUTABLE,
    emit(plan, [x], { node, attributes, shapes: [dims] }) {
      const window = windowGeometry(x.dims.slice(2), attributes.kernel_shape, attributes);
      const visit = `best = ${call("larger", x.type, "best", "value")};`;
      const maxima = pool(plan, x, window, dims, {
        type: x.type,
        operands: {},
        uniforms: { least: scalar(identityOf("larger", x.type)) },
        body: `var best = u.least;${eachTap(window.length, visit)}\nreturn best;`,
      });
      if (!isUsed(node.outputs[1])) return [maxima];
      return [
        maxima,
        pool(plan, x, window, dims, maximumIndices(x, dims, attributes.storage_order)),
      ];
    },
  }),

  kernel(AveragePool, {
    types: FLOAT,
    emit(plan, [x], { attributes, shapes: [dims] }) {
      const window = windowGeometry(x.dims.slice(2), attributes.kernel_shape, attributes);
      const counted = (axis: number) =>
        attributes.count_include_pad
          ? tapsBefore(`u.input${axis} + u.padAfter${axis}`, axis)
          : `end${axis} - first${axis}`;
      const body = /* wgsl */ `var sum = 0.0;${eachTap(window.length, "sum += value;")}
let tapCount = 1.0 ${repeat(window.length, (axis) => `* f32(${counted(axis)})`)};
return divide_f32(sum, max(tapCount, 1.0));`;
      return [pool(plan, x, window, dims, { type: x.type, operands: {}, body })];
    },
  }),
];
