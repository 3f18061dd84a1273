import { COMPUTABLE, FLOAT, identityOf, orderOf } from "@sardonyx/core/internal";
import { AveragePool, MaxPool } from "@sardonyx/core/operators";
import {
  type Dims,
  denseView,
  isUsed,
  stridesOf,
  type WindowAxis,
  windowGeometry,
} from "@sardonyx/core/plugin";
import { glslType, int, scalar, zeroOf } from "../glsl/types.ts";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import type { Formula } from "../shaders/formula.ts";
import { map } from "../shaders/map.ts";
import {
  declinesWindow,
  perWindowAxis,
  windowCounters,
  windowTurns,
  windowUniforms,
} from "../shaders/window.ts";

/**
 * Sets `first` and `end` to the taps that lie on the input, and runs `visit` on each `position` and
 * `value`.
 */
function eachTap(x: View, visit: string): string {
  return /* glsl */ `
ivec3 corner = ivec3(corner0, corner1, corner2);
ivec3 first = (max(-corner, 0) + dilation - 1) / dilation;
ivec3 tapsInside = (max(inputSize - corner, 0) + dilation - 1) / dilation;
ivec3 end = clamp(tapsInside, first, max(first, kernel));
for (int i = first.x; i < end.x; i++) {
  for (int j = first.y; j < end.y; j++) {
    for (int k = first.z; k < end.z; k++) {
      ivec3 position = corner + ivec3(i, j, k) * dilation;
      ivec3 offsets = position * inputStride;
      ${glslType(x.type)} value = x_at(start + offsets.x + offsets.y + offsets.z);
      ${visit}
    }
  }
}`;
}

/** Counts as `view` does along the batch and the channels. */
function planeStarts({ strides, offset }: Pick<View, "strides" | "offset">, dims: Dims) {
  return { dims, strides: strides.map((stride, axis) => (axis < 2 ? stride : 0)), offset };
}

function pool(
  plan: PlanBuilder,
  x: View,
  window: readonly WindowAxis[],
  dims: Dims,
  own: Omit<Formula, "sources">,
): View {
  const formula = {
    ...own,
    operands: { start: planeStarts(x, dims), ...windowCounters(dims, window), ...own.operands },
    sources: { x },
    uniforms: {
      ...windowUniforms(window),
      inputStride: perWindowAxis(x.strides.slice(2), 0),
      ...own.uniforms,
    },
    turns: windowTurns(window),
  };
  return map(plan, dims, formula, { order: orderOf(x) });
}

/** The flat index of each window's first maximum, or -1 where it covers nothing but padding. */
function maximumIndices(x: View, dims: Dims, isColumnMajor: boolean): Omit<Formula, "sources"> {
  const spatial = x.dims.slice(2);
  const strides = isColumnMajor ? stridesOf(spatial.toReversed()).reverse() : stridesOf(spatial);
  const visit = /* glsl */ `
      if (found >= 0 && (isNan(best) || !(isNan(value) || less(best, value)))) continue;
      best = value;
      ivec3 strided = position * indexStride;
      found = plane + strided.x + strided.y + strided.z;`;
  return {
    type: "int64",
    operands: { plane: planeStarts(denseView(x.dims), dims) },
    uniforms: { indexStride: perWindowAxis(strides, 0) },
    body: /* glsl */ `
int found = -1;
${glslType(x.type)} best = ${zeroOf(x.type)};${eachTap(x, visit)}
return widen(found);`,
  };
}

export const poolKernels = [
  kernel(MaxPool, {
    types: COMPUTABLE,
    declines: declinesWindow,
    emit(plan, [x], { node, attributes, shapes: [dims] }) {
      const window = windowGeometry(x.dims.slice(2), attributes.kernel_shape, attributes);
      const maxima = pool(plan, x, window, dims, {
        type: x.type,
        operands: {},
        uniforms: { least: scalar(identityOf("larger", x.type)) },
        body: /* glsl */ `${glslType(x.type)} best = least;
${eachTap(x, "best = larger(best, value);")}
return best;`,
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
    declines: declinesWindow,
    emit(plan, [x], { attributes, shapes: [dims] }) {
      const window = windowGeometry(x.dims.slice(2), attributes.kernel_shape, attributes);
      const paddedEnds = window.map(({ input, padAfter }) => input + padAfter);
      const uniforms = {
        paddedEnd: perWindowAxis(paddedEnds, 1),
        countsPadding: int(Number(attributes.count_include_pad)),
      };
      const body = /* glsl */ `float sum = 0.0;${eachTap(x, "sum += value;")}
ivec3 withPadding = min((max(paddedEnd - corner, 0) + dilation - 1) / dilation, kernel);
vec3 taps = vec3(countsPadding == 0 ? end - first : withPadding);
return divide(sum, max(taps.x * taps.y * taps.z, 1.0));`;
      return [pool(plan, x, window, dims, { type: x.type, operands: {}, uniforms, body })];
    },
  }),
];
