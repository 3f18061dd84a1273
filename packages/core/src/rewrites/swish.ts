import type { Rewrite } from "../graph/edit.ts";
import { Swish } from "../operators/activation.ts";
import { Mul } from "../operators/arithmetic.ts";
import { Sigmoid } from "../operators/maths.ts";
import { either, matchFloatPattern, named, op, scalar, scalarOf } from "./pattern.ts";

const x = named("x");
const swish = op(Mul, x, op(Sigmoid, either(x, op(Mul, x, named("alpha", scalar())))));

/** Recognises SiLU, `x * sigmoid(x)`, and `x * sigmoid(alpha * x)`. */
export const recogniseSwish: Rewrite = (node, build) => {
  const values = matchFloatPattern(swish, node)?.values;
  return values && build.op(Swish, [values.x], { alpha: scalarOf(values.alpha) });
};
