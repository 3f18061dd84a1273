import type { DataType, Tensor } from "@sardonyx/core";
import { requiredList, samplesOf } from "@sardonyx/core/extra-operators";
import { cast, type Dims, elementsOf, generate, isFloat } from "@sardonyx/core/plugin";
import { type Floats, floatsOf, newFloatTensor } from "./floats.ts";
import { sigmoid } from "./functions.ts";
import { maxOf, sumOf } from "./statistics.ts";

// What the classifiers and regressors of ai.onnx.ml share. The standard says little of binary
// classifiers, so they follow onnxruntime, which exporters write for.

export type PostTransform = "NONE" | "SOFTMAX" | "LOGISTIC" | "SOFTMAX_ZERO" | "PROBIT";

/**
 * Winitzki's approximation, good to 0.2%, which is what onnxruntime and ONNX's reference mean by
 * PROBIT.
 */
function probit(probability: number): number {
  const a = 0.147;
  const logarithm = Math.log(4 * probability * (1 - probability));
  const middle = 2 / (Math.PI * a) + logarithm / 2;
  return (
    Math.sign(probability - 0.5) *
    Math.sqrt(2 * (Math.sqrt(middle * middle - logarithm / a) - middle))
  );
}

function softmax(scores: readonly number[], counts: (score: number) => boolean): number[] {
  const largest = maxOf(scores.filter(counts));
  const terms = scores.map((score) => (counts(score) ? Math.exp(score - largest) : 0));
  const total = sumOf(terms);
  return total === 0 ? terms : terms.map((term) => term / total);
}

const TRANSFORMS: Record<PostTransform, (scores: readonly number[]) => readonly number[]> = {
  NONE: (scores) => scores,
  SOFTMAX: (scores) => softmax(scores, () => true),
  SOFTMAX_ZERO: (scores) => softmax(scores, (score) => !(Math.abs(score) <= 1e-7)),
  LOGISTIC: (scores) => scores.map(sigmoid),
  PROBIT: (scores) => scores.map(probit),
};

/** The winning class, and the final scores. */
export type Verdict = readonly [winner: number, scores: readonly number[]];

export function transform(scores: readonly number[], name: PostTransform): readonly number[] {
  return TRANSFORMS[name](scores);
}

/** The first of the highest scores, as the float32 output shows them. */
export function firstBest(scores: readonly number[]): number {
  return scores.reduce(
    (best, score, index) => (Math.fround(score) > Math.fround(scores[best]) ? index : best),
    0,
  );
}

/**
 * The final scores of two classes that share one, which is the second's. The two add up to `total`.
 */
export function splitScore(score: number, total: 0 | 1, name: PostTransform): readonly number[] {
  if (name === "LOGISTIC") return transform([-score, score], name);
  return name === "PROBIT" ? transform([1 - score, score], name) : [total - score, score];
}

/** The product of a sample and one row of a matrix that has a column for each feature. */
export function dotRow(sample: Floats, matrix: readonly number[], row: number): number {
  let sum = 0;
  for (let index = 0; index < sample.length; index++) {
    sum += sample[index] * matrix[row * sample.length + index];
  }
  return sum;
}

/** A matrix with a row of scores for each sample. */
export function scoreSamples(
  x: Tensor,
  type: DataType,
  dims: Dims,
  score: (sample: Floats) => readonly number[],
): Tensor {
  const { samples, features } = samplesOf(x.dims);
  const values = floatsOf(isFloat(x.type) ? x : cast(x, "float64"));
  const [y, result] = newFloatTensor(type, dims);
  for (let row = 0; row < samples; row++) {
    result.set(score(values.subarray(row * features, (row + 1) * features)), row * dims[1]);
  }
  return y;
}

/** The label of each sample, and its scores if the node has that output. */
export function classifySamples(
  x: Tensor,
  attributes: object,
  [dims, scoreDims]: readonly Dims[],
  judge: (sample: Floats) => Verdict,
): Tensor[] {
  const winners: number[] = [];
  const scores = scoreSamples(x, "float32", scoreDims ?? [dims[0], 0], (sample) => {
    const [winner, row] = judge(sample);
    winners.push(winner);
    return scoreDims ? row : [];
  });
  const labels = requiredList(attributes, "classlabels");
  return [generate(labels.type, dims, (index) => elementsOf(labels)[winners[index]]), scores];
}
