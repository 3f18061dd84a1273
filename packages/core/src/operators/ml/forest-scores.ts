// A tree ensemble as a backend sees it: the sums of the votes. Labels and probabilities are
// ordinary nodes after that.

import { check } from "../../errors.ts";
import { type Forest, forestOf } from "../../geometry/forest.ts";
import { findList, requiredList, samplesOf } from "../../geometry/ml.ts";
import { type AttributeSpec, int, tensor } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { input } from "../../graph/inputs.ts";
import { defineOperator, type Operand } from "../../graph/operator.ts";
import type { Node, Value } from "../../graph/typed-graph.ts";
import { cast } from "../../tensor/cast.ts";
import type { Dims } from "../../tensor/dims.ts";
import { numbersOf } from "../../tensor/elements.ts";
import { Tensor } from "../../tensor/tensor.ts";
import { Softmax } from "../activation.ts";
import { Sub } from "../arithmetic.ts";
import { reshape } from "../attention-parts.ts";
import { Cast } from "../cast.ts";
import { Gather } from "../gather.ts";
import { Greater } from "../logic.ts";
import { Sigmoid } from "../maths.ts";
import { Concat } from "../movement.ts";
import { ArgMax } from "../reduce.ts";

const forest: AttributeSpec<Forest> = { expected: "a forest", parse: (given) => given as Forest };

export function scoreDims(x: Operand, { features: needed }: Forest, targets: number): Dims {
  const { samples, features } = samplesOf(x.dims);
  check(
    !(features < needed),
    () => `the trees read ${needed} features, but the input has ${features}`,
  );
  return [samples, targets];
}

/** For each target: the sum of its votes, over `divisor`, plus its entry of `bases`. */
export const ForestScores = defineOperator("ForestScores", {
  domain: "sardonyx",
  attributes: { forest, bases: tensor(), divisor: int(1) },
  inputs: [input("X", ["float32"])],
  shapes: ([x], attributes) => [scoreDims(x, attributes.forest, attributes.bases.size)],
});

interface Scoring {
  readonly aggregate_function?: string;
  readonly membership_values?: Tensor;
}

export function hasUsualTransform({ attributes }: Node): boolean {
  return ["NONE", "SOFTMAX", "LOGISTIC"].includes(attributes.post_transform as string);
}

/** Undefined for the rare forms that only a kernel of the whole operator has. */
function sumVotes(build: Builder, x: Value, node: Node, targets: number): Value | undefined {
  const { attributes } = node;
  const { aggregate_function = "SUM", membership_values } = attributes as Scoring;
  const isUsual = ["SUM", "AVERAGE"].includes(aggregate_function) && hasUsualTransform(node);
  if (x.type !== "float32" || !isUsual || membership_values?.size) return undefined;
  const trees = forestOf(attributes as never);
  const baseList = findList(attributes, "base_values");
  const bases = new Float64Array(targets);
  if (baseList) bases.set(numbersOf(cast(baseList, "float64")));
  const divisor = aggregate_function === "AVERAGE" ? Math.max(trees.roots.length, 1) : 1;
  return build.op(ForestScores, [x], { forest: trees, bases: new Tensor(bases), divisor });
}

export function transformed(
  build: Builder,
  scores: Value,
  { attributes: { post_transform } }: Node,
): Value {
  return post_transform === "NONE"
    ? scores
    : build.op(post_transform === "SOFTMAX" ? Softmax : Sigmoid, [scores]);
}

export function regress(
  build: Builder,
  x: Value,
  node: Node,
  targets: number,
): Value[] | undefined {
  const scores = sumVotes(build, x, node, targets);
  return scores && [transformed(build, scores, node)];
}

export function classify(build: Builder, x: Value, node: Node): Value[] | undefined {
  const labels = requiredList(node.attributes, "classlabels");
  const scores = sumVotes(build, x, node, labels.size);
  if (!scores) return undefined;
  const labelOf = (winners: Value) => build.op(Gather, [build.constant(labels), winners]);
  const { targets, hasNegativeWeight } = forestOf(node.attributes as never);
  // Binary models vote under one id only, and always for the second class: with probabilities, or
  // else with margins.
  const [onlyTarget] = labels.size === 2 && targets.size === 1 ? targets : [];
  if (onlyTarget === undefined) {
    return [
      labelOf(build.op(ArgMax, [scores], { axis: 1, keepdims: false })),
      transformed(build, scores, node),
    ];
  }
  const isLogistic = node.attributes.post_transform === "LOGISTIC";
  const total = hasNegativeWeight || isLogistic ? 0 : 1;
  const score = build.op(Gather, [scores, build.ints([onlyTarget])], { axis: 1 });
  const isSecond = build.op(Greater, [reshape(build, score, [0]), build.scalar(score, total / 2)]);
  const label = labelOf(build.op(Cast, [isSecond], { to: "int64" }));
  if (onlyTarget !== 0) return [label, transformed(build, scores, node)];
  const both = build.op(Concat, [build.op(Sub, [build.scalar(score, total), score]), score], {
    axis: 1,
  });
  return [label, isLogistic ? transformed(build, both, node) : both];
}
