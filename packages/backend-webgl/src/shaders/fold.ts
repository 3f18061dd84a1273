import { type Combination, counterAlong, identityOf } from "@sardonyx/core/internal";
import { broadcastView, type Dims, type Strided } from "@sardonyx/core/plugin";
import { int, scalar } from "../glsl/types.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import type { Formula } from "./formula.ts";
import { map, mapShader } from "./map.ts";
import { perOperand } from "./walk.ts";

/**
 * One invocation combines no more. That spreads a long lane over the GPU, and keeps the rounding of
 * its sum small.
 */
const MOST_TURNS = 32;

/** A formula whose `term` is an expression. It may use `index`, its place along the lane. */
export type Terms = Omit<Formula, "body"> & { readonly term: string };

function stepFormula(dims: Dims, combination: Combination, terms: Terms, turns: number): Formula {
  return {
    ...terms,
    operands: { ...terms.operands, index: counterAlong(dims, dims.length - 1) },
    uniforms: {
      ...terms.uniforms,
      initial: scalar(identityOf(combination, terms.type)),
      turns: int(turns),
      laneLength: int(dims[dims.length - 1]),
    },
    body: `return index < laneLength ? ${combination}(total, ${terms.term}) : total;`,
  };
}

/**
 * Shortens each lane to a few totals. Total `i` of `n` takes every `n`th term, so neighbours read
 * one texel.
 */
function foldOnce(plan: PlanBuilder, dims: Dims, combination: Combination, terms: Terms): View {
  const length = dims[dims.length - 1];
  const totals = length <= MOST_TURNS ? 1 : 4 * Math.ceil(length / MOST_TURNS / 4);
  const formula = stepFormula(dims, combination, terms, Math.ceil(length / totals));
  const stepOf = (operand: Strided) =>
    totals * broadcastView(operand, dims).strides[dims.length - 1];
  const steps = Object.values(formula.operands).map(stepOf);
  return map(plan, dims.with(-1, totals), formula, { loop: perOperand("steps", [steps]) });
}

/** Combines terms along the last axis of `dims`, which has size 1 in the result. */
export function fold(plan: PlanBuilder, dims: Dims, combination: Combination, terms: Terms): View {
  const termsOf = (x: View): Terms => ({ type: x.type, operands: { x }, term: "x" });
  let totals = foldOnce(plan, dims, combination, terms);
  plan.expect(mapShader(stepFormula(dims, combination, termsOf(totals), 0), true));
  while (totals.dims[dims.length - 1] > 1) {
    totals = foldOnce(plan, totals.dims, combination, termsOf(totals));
  }
  return totals;
}

export function foldView(plan: PlanBuilder, x: View, combination: Combination): View {
  return fold(plan, x.dims, combination, { type: x.type, operands: { x }, term: "x" });
}
