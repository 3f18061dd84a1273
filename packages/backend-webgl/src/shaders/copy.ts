// Copies that change how a value lies. Each is made only if the view does not already lie as it is
// wanted.

import type { DataType } from "@sardonyx/core";
import { isDense, isWide, tryReshape } from "@sardonyx/core/internal";
import { allAxes, type Dims, denseView, sizeOf } from "@sardonyx/core/plugin";
import type { Shader } from "../gl/programs.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, isAligned, type View } from "../plan/view.ts";
import { texelsOf } from "../words.ts";
import type { Formula } from "./formula.ts";
import { mapShader, move } from "./map.ts";
import { shaderSource } from "./source.ts";
import { declareWalk, findPlaces, runsOf, walkUniforms } from "./walk.ts";

/** It finds each element by itself, so its result needs no padding. */
function denseShader(type: DataType): Shader {
  const lanes = allAxes(isWide(type) ? 2 : 4);
  const shade = () => /* glsl */ `
out uvec4 result;
void shade() {
  ${findPlaces(
    1,
    lanes.map((lane) => `${lanes.length} * ownTexel() + ${lane}`),
  )}
  result = uvec4(${lanes.map((lane) => `x_at(place${lane}_at0.x)`)});
}`;
  return {
    key: `dense ${lanes}`,
    source: () => shaderSource({ x: asBits({ type }) }, declareWalk(1), shade()),
  };
}

function identity(x: View): Formula {
  return { type: asBits(x).type, operands: { x: asBits(x) }, body: "return x;" };
}

export function denseCopy(plan: PlanBuilder, x: View): View {
  const storage = { texels: texelsOf(x.type, sizeOf(x.dims)) };
  const uniforms = walkUniforms(runsOf(x.dims, allAxes(x.dims.length), [x]), [x], 1);
  plan.draw({ shader: denseShader(x.type), target: storage, textures: { x }, uniforms });
  return { ...denseView(x.dims), type: x.type, storage };
}

/** Row-major from the start of its storage. */
export function dense(plan: PlanBuilder, x: View): View {
  plan.expect(denseShader(x.type));
  return x.offset === 0 && isDense(x) ? x : denseCopy(plan, x);
}

export function reshape(plan: PlanBuilder, x: View, dims: Dims): View {
  plan.expect(denseShader(x.type));
  return tryReshape(x, dims) ?? { ...denseCopy(plan, x), ...denseView(dims) };
}

/** With the last axis of `order` along texels, so that one fetch gives four of its entries. */
export function aligned(plan: PlanBuilder, x: View, order: readonly number[]): View {
  plan.expect(mapShader(identity(x)));
  if (isAligned(x, order[order.length - 1])) return x;
  return (
    plan.weights.pack(x, order) ??
    move(plan, x.dims, { ...identity(x), type: x.type }, { order, isolatesInner: true })
  );
}
