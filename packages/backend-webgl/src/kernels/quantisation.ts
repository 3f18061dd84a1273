import type { DataType } from "@sardonyx/core";
import { counterAlong, declinesQuantising, QUANTISABLE } from "@sardonyx/core/internal";
import { DequantizeLinear, QuantizeLinear } from "@sardonyx/core/operators";
import { DATA_TYPES, resolveAxis, type Strided, scaleGeometry } from "@sardonyx/core/plugin";
import { converted } from "../glsl/cast.ts";
import { float, glslType, int } from "../glsl/types.ts";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { dense } from "../shaders/copy.ts";
import type { Formula } from "../shaders/formula.ts";
import { map } from "../shaders/map.ts";

type Inputs = readonly [x: View, scales: View, zeros: View | undefined];
type Granularity = Parameters<typeof scaleGeometry>[2];

/**
 * Completes a formula whose body may use the element `x`, its `scale`, and its `zero` point as an
 * int.
 */
function mapScaled(
  plan: PlanBuilder,
  [x, scales, zeros]: Inputs,
  granularity: Granularity,
  own: Omit<Formula, "operands">,
): View {
  const { dims } = x;
  const geometry = scaleGeometry(dims, scales.dims, granularity);
  const axis = geometry.granularity === "tensor" ? -1 : resolveAxis(granularity.axis, dims.length);
  const table = dense(plan, scales);
  const start: Strided =
    geometry.granularity === "block"
      ? { dims, strides: table.strides.with(axis, 0), offset: 0 }
      : counterAlong(dims, -1);
  return map(plan, dims, {
    type: own.type,
    operands: { x, start, position: counterAlong(dims, axis) },
    sources: { scales: table, ...(zeros && { zeros: dense(plan, zeros) }) },
    uniforms: {
      block: int(geometry.block),
      blockStride: int(geometry.strides[1]),
      ...own.uniforms,
    },
    body: /* glsl */ `
int address = start + position / block * blockStride;
float scale = scales_at(address);
int zero = ${zeros ? "int(zeros_at(address))" : "0"};
${own.body}`,
  });
}

export const quantisationKernels = [
  kernel(DequantizeLinear, {
    types: QUANTISABLE,
    emit(plan, inputs, { attributes }) {
      const type = attributes.output_dtype || "float32";
      const value = "toFloat(subtract(widen(int(x)), widen(zero))) * scale";
      return [
        mapScaled(plan, inputs, attributes, {
          type,
          body: `return ${converted(value, "float32", type)};`,
        }),
      ];
    },
  }),

  kernel(QuantizeLinear, {
    types: QUANTISABLE,
    declines: declinesQuantising,
    emit(plan, inputs, { node, attributes }) {
      const type = node.outputs[0].type as DataType;
      const { bits, kind } = DATA_TYPES[type];
      const least = kind === "signed" ? -(2 ** (bits - 1)) : 0;
      const uniforms = { least: float(least), greatest: float(least + 2 ** bits - 1) };
      const body = /* glsl */ `
float level = nearestWhole(divide(toFloat(x), scale)) + float(zero);
return ${glslType(type)}(less(least, level) ? min(level, greatest) : least);`;
      return [mapScaled(plan, inputs, attributes, { type, uniforms, body })];
    },
  }),
];
