import { isWide, orderOf } from "@sardonyx/core/internal";
import { allAxes, broadcastView, type Dims, type Strided } from "@sardonyx/core/plugin";
import type { Shader, Uniforms } from "../gl/programs.ts";
import { glslType, toBits } from "../glsl/types.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, isView, type View } from "../plan/view.ts";
import { texelsOf } from "../words.ts";
import { declareFormula, type Formula, keyOf, readOperands, viewsOf } from "./formula.ts";
import { shaderSource } from "./source.ts";
import { declareWalk, eachSet, findPlaces, LANES, walkInRows } from "./walk.ts";

export interface MapOptions {
  /**
   * The result's axes, outermost first. By default it follows the first operand that is not
   * broadcast.
   */
  readonly order?: readonly number[];
  /** Each run along the innermost axis is to start a texel. */
  readonly isolatesInner?: boolean;
  /** Makes the formula one step of a loop, in which `total` is its last result. See `fold`. */
  readonly loop?: Uniforms;
}

function mapSource(formula: Formula, loops: boolean): string {
  const { type } = formula;
  const operands = Object.keys(formula.operands).length;
  const { fetches, argumentsOf } = readOperands(formula);
  // A texel holds only half of a step's 64-bit elements.
  const lanes = allAxes(isWide(type) ? 2 : 4);
  const computes = lanes.map((lane) => {
    return `value${lane} = compute(${[...(loops ? [`value${lane}`] : []), ...argumentsOf(lane)]});`;
  });
  const step = [fetches, ...computes].join("\n");
  const skipped = (set: number) => (isWide(type) ? `2 * (ownTexel() & 1) * gaps${set}` : "0");
  const advance = eachSet(operands, (set) => `at${set} += steps${set};`);
  return shaderSource(
    viewsOf(formula),
    declareWalk(operands),
    declareFormula(formula, loops ? [`${glslType(type)} total`] : []),
    /* glsl */ `
out uvec4 result;
void shade() {
  ${findPlaces(operands, [isWide(type) ? "ownTexel() >> 1" : "ownTexel()"])}
  ${eachSet(operands, (set) => `ivec4 at${set} = place0_at${set} + ${skipped(set)};`)}
  ${glslType(type)} ${lanes.map((lane) => `value${lane}${loops ? " = initial" : ""}`)};
  ${loops ? `for (int turn = 0; turn < turns; turn++) {\n${step}\n${advance}\n}` : step}
  result = uvec4(${lanes.map((lane) => toBits(type, `value${lane}`))});
}`,
  );
}

export function mapShader(formula: Formula, loops = false): Shader {
  return { key: `map ${loops} ${keyOf(formula)}`, source: () => mapSource(formula, loops) };
}

function leadingOrder(dims: Dims, operands: readonly Strided[]): readonly number[] {
  const lead = operands.find((operand) => {
    return isView(operand) && dims.every((size, axis) => size === 1 || operand.strides[axis] !== 0);
  });
  return lead ? orderOf(lead) : allAxes(dims.length);
}

/** Computes a formula at every place of `dims`. */
export function map(
  plan: PlanBuilder,
  dims: Dims,
  formula: Formula,
  options: MapOptions = {},
): View {
  const operands = Object.values(formula.operands).map((operand) => ({
    ...operand,
    ...broadcastView(operand, dims),
  }));
  const walk = walkInRows(
    dims,
    options.order ?? leadingOrder(dims, operands),
    operands,
    options.isolatesInner,
  );
  const storage = { texels: texelsOf(formula.type, walk.elements) };
  plan.draw({
    shader: mapShader(formula, options.loop !== undefined),
    target: storage,
    textures: viewsOf(formula),
    uniforms: { ...walk.uniforms, ...formula.uniforms, ...options.loop },
    turns: LANES.length * (formula.turns ?? 0),
  });
  return { ...walk.result, type: formula.type, storage };
}

/**
 * As `map`, for a formula that only moves elements of `type`. It moves their bits, so types of one
 * width share it.
 */
export function move(plan: PlanBuilder, dims: Dims, formula: Formula, options?: MapOptions): View {
  return {
    ...map(plan, dims, { ...formula, type: asBits(formula).type }, options),
    type: formula.type,
  };
}
