import type { Rewrite } from "../graph/edit.ts";
import { Gelu } from "../operators/activation.ts";
import { Add, Mul, Pow } from "../operators/arithmetic.ts";
import { Erf, Tanh } from "../operators/maths.ts";
import {
  either,
  matchFloatPattern,
  named,
  op,
  type Pattern,
  scalar,
  scaled,
  scaledProduct,
} from "./pattern.ts";

const x = named("x");
const cube = either(op(Pow, x, scalar(3)), op(Mul, x, op(Mul, x, x)));
const gated = (curve: Pattern) => scaledProduct(x, op(Add, curve, scalar(1)), 0.5);

const exact = gated(op(Erf, scaled(x, Math.SQRT1_2)));
const approximate = gated(
  op(Tanh, scaled(op(Add, x, scaled(cube, 0.044715)), Math.sqrt(2 / Math.PI))),
);

/** Recognises `x / 2 * (1 + erf(x / sqrt 2))` and its tanh approximation. */
export const recogniseGelu: Rewrite = (node, build) => {
  const exactMatch = matchFloatPattern(exact, node);
  const match = exactMatch ?? matchFloatPattern(approximate, node);
  return match && build.op(Gelu, [match.values.x], { approximate: exactMatch ? "none" : "tanh" });
};
