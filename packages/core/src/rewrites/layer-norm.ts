import type { Builder } from "../graph/builder.ts";
import type { Rewrite } from "../graph/edit.ts";
import { isA } from "../graph/operator.ts";
import type { Node, Value } from "../graph/typed-graph.ts";
import { Add, Div, Mul, Sub } from "../operators/arithmetic.ts";
import { Reciprocal, Sqrt } from "../operators/maths.ts";
import { Expand } from "../operators/movement.ts";
import { LayerNormalization } from "../operators/normalisation.ts";
import { ReduceMean } from "../operators/reduce.ts";
import { numbersOf } from "../tensor/elements.ts";
import {
  either,
  type Match,
  matchFloatPattern,
  named,
  op,
  scalar,
  scalarOf,
  squared,
} from "./pattern.ts";

const x = named("x");
const centred = named("centred", op(Sub, x, op(ReduceMean, x)));
const deviation = op(Sqrt, op(Add, op(ReduceMean, squared(centred)), named("epsilon", scalar())));
const normalised = either(op(Div, centred, deviation), op(Mul, centred, op(Reciprocal, deviation)));
const scaled = op(Mul, normalised, named("scale"));
const shifted = op(Add, op(LayerNormalization, x), named("bias"));

function isMeanOfLastAxis(node: Node, rank: number): boolean {
  const axes = node.inputs[1]?.constant;
  if (!isA(node, ReduceMean) || !node.attributes.keepdims || axes?.size !== 1) return false;
  return [-1, rank - 1].includes(numbersOf(axes)[0]);
}

/**
 * Whether a value is a constant that may have one number for each entry of the last axis of
 * `input`.
 */
function isFeatureVector({ constant }: Value, input: Value): boolean {
  const features = input.dims?.at(-1) ?? Number.NaN;
  return constant?.dims.length === 1 && (constant.size === features || Number.isNaN(features));
}

/**
 * Whether a match takes its means over the last axis of "x", and has a "scale" for each entry of
 * that axis.
 */
export function isOverFeatures({ nodes, values: { x, scale } }: Match): boolean {
  const means = nodes.filter(({ operator }) => operator === ReduceMean);
  return (
    means.every((mean) => isMeanOfLastAxis(mean, x.dims?.length ?? 0)) && isFeatureVector(scale, x)
  );
}

/**
 * The input of a matched normalisation. A last axis of unknown size may turn out to be 1, which the
 * scale then widens. Repeating an entry changes neither mean nor variance, so it is widened first,
 * which for any other size does nothing.
 */
export function widenedInput(build: Builder, { values: { x, scale } }: Match): Value {
  const features = scale.constant?.size as number;
  return x.dims?.at(-1) === features ? x : build.op(Expand, [x, build.ints([features])]);
}

/**
 * Recognises `(x - mean) / sqrt(variance + epsilon) * scale` over the last axis, as exports before
 * opset 17 have it.
 */
export const recogniseLayerNorm: Rewrite = (node, build) => {
  const match = matchFloatPattern(scaled, node);
  if (!match || !isOverFeatures(match)) return undefined;
  const { scale, epsilon } = match.values;
  return build.op(LayerNormalization, [widenedInput(build, match), scale], {
    epsilon: scalarOf(epsilon),
  });
};

/** Takes the addition after a LayerNormalization as its bias. */
export const absorbLayerNormBias: Rewrite = (node, build) => {
  const match = matchFloatPattern(shifted, node);
  if (!match) return undefined;
  const { x, bias } = match.values;
  const norm = match.nodes[1];
  const [, scale, presentBias] = norm.inputs;
  if (presentBias || !isFeatureVector(bias, x) || bias.constant?.size !== scale?.dims?.at(-1)) {
    return undefined;
  }
  return build.op(LayerNormalization, [x, scale, bias], norm.attributes);
};
