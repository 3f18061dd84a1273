import type { Rewrite } from "../graph/edit.ts";
import { Add, Div, Mul } from "../operators/arithmetic.ts";
import { Reciprocal, Sqrt } from "../operators/maths.ts";
import { RMSNormalization } from "../operators/normalisation.ts";
import { ReduceMean } from "../operators/reduce.ts";
import { isOverFeatures, widenedInput } from "./layer-norm.ts";
import { either, matchFloatPattern, named, op, scalar, scalarOf, squared } from "./pattern.ts";

const x = named("x");
const root = op(Sqrt, op(Add, op(ReduceMean, squared(x)), named("epsilon", scalar())));
const inverse = either(op(Reciprocal, root), op(Div, scalar(1), root));
const scaled = op(Mul, either(op(Div, x, root), op(Mul, x, inverse)), named("scale"));

/**
 * Recognises `x / sqrt(mean(x * x) + epsilon) * scale` over the last axis, as exports of Llama and
 * T5 have it.
 */
export const recogniseRmsNorm: Rewrite = (node, build) => {
  const match = matchFloatPattern(scaled, node);
  if (!match || !isOverFeatures(match)) return undefined;
  const { scale, epsilon } = match.values;
  return build.op(RMSNormalization, [widenedInput(build, match), scale], {
    epsilon: scalarOf(epsilon),
  });
};
