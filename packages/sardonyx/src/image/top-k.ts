import { type DataType, Tensor, type TensorLike } from "@sardonyx/core";
import { cast, formatDims } from "@sardonyx/core/plugin";
import { invalid } from "../invalid.ts";

export interface RankedClass {
  readonly index: number;
  readonly score: number;
}

function readScores(scores: TensorLike | ArrayLike<number>): number[] {
  if (!("dims" in scores)) return Array.from(scores);
  if (scores.dims.filter((size) => size !== 1).length > 1) {
    throw invalid(
      `topK ranks one row of scores, not a tensor of dims ${formatDims(scores.dims)}. Pass each row.`,
    );
  }
  const tensor = new Tensor(scores.type as DataType, scores.data as Float32Array, scores.dims);
  return Array.from(cast(tensor, "float64").data as Float64Array);
}

function toProbabilities(logits: readonly number[]): number[] {
  const largest = logits.reduce((most, logit) => Math.max(most, logit), -Infinity);
  const powers = logits.map((logit) => Math.exp(logit - largest));
  const total = powers.reduce((sum, power) => sum + power, 0);
  return powers.map((power) => power / total);
}

/**
 * The `k` highest scores, best first. Ties keep their order, and NaN comes last. `softmax` is for
 * logits.
 */
export function topK(
  scores: TensorLike | ArrayLike<number>,
  k = 5,
  options: { readonly softmax?: boolean } = {},
): RankedClass[] {
  if (!(Number.isInteger(k) && k >= 0)) {
    throw invalid(`topK takes a whole number of classes, not ${k}.`);
  }
  const values = readScores(scores);
  const shown = options.softmax ? toProbabilities(values) : values;
  const isMissing = (index: number) => Number(Number.isNaN(values[index]));
  const order = [...values.keys()].sort(
    (a, b) => isMissing(a) - isMissing(b) || values[b] - values[a] || 0,
  );
  return order.slice(0, k).map((index) => ({ index, score: shown[index] }));
}
