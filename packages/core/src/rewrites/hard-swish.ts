import type { Rewrite } from "../graph/edit.ts";
import { isA } from "../graph/operator.ts";
import { Clip, HardSigmoid, HardSwish } from "../operators/activation.ts";
import { Add, Mul } from "../operators/arithmetic.ts";
import {
  either,
  matchFloatPattern,
  named,
  op,
  type Pattern,
  scalar,
  scaledProduct,
} from "./pattern.ts";

const x = named("x");

const gate: Pattern = (value, match) => {
  const node = value?.producer;
  const hasSlopeAndOffset =
    isA(node, HardSigmoid) &&
    Math.fround(node.attributes.alpha) === Math.fround(1 / 6) &&
    node.attributes.beta === 0.5;
  return hasSlopeAndOffset ? op(HardSigmoid, x)(value, match) : [];
};

const relu6 = op(Clip, op(Add, x, scalar(3)), scalar(0), scalar(6));
const hardSwish = either(op(Mul, x, gate), scaledProduct(x, relu6, 1 / 6));

/** Recognises `x * clip(x + 3, 0, 6) / 6`, and the same with HardSigmoid. */
export const recogniseHardSwish: Rewrite = (node, build) => {
  const match = matchFloatPattern(hardSwish, node);
  return match && build.op(HardSwish, [match.values.x]);
};
