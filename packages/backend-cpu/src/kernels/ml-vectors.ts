import {
  LinearClassifier,
  LinearRegressor,
  requiredList,
  SVMClassifier,
  SVMRegressor,
  samplesOf,
} from "@sardonyx/core/extra-operators";
import { allAxes } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { Floats } from "../support/floats.ts";
import { clamp, sigmoid } from "../support/functions.ts";
import {
  classifySamples,
  dotRow,
  firstBest,
  scoreSamples,
  splitScore,
  transform,
} from "../support/scores.ts";
import { sumOf } from "../support/statistics.ts";

type Numbers = readonly number[];

/** One intercept may serve all rows, and there may be none. */
function linearScores(
  sample: Floats,
  rows: number,
  coefficients: Numbers,
  intercepts: Numbers,
): number[] {
  return allAxes(rows).map(
    (row) => dotRow(sample, coefficients, row) + (intercepts[row] ?? intercepts[0] ?? 0),
  );
}

interface SupportVectors {
  readonly kernel_type: "LINEAR" | "POLY" | "RBF" | "SIGMOID";
  readonly kernel_params: Numbers;
  readonly support_vectors: Numbers;
}

/** The kernel function of a sample and each of `count` support vectors. */
function similarities(sample: Floats, count: number, machine: SupportVectors): number[] {
  const { kernel_type, support_vectors: vectors } = machine;
  const [gamma = 0, constant = 0, degree = 0] = machine.kernel_params;
  return allAxes(count).map((row) => {
    if (kernel_type === "RBF") {
      let sum = 0;
      for (let index = 0; index < sample.length; index++) {
        sum += (sample[index] - vectors[row * sample.length + index]) ** 2;
      }
      return Math.exp(-gamma * sum);
    }
    const product = dotRow(sample, vectors, row);
    if (kernel_type === "LINEAR") return product;
    return kernel_type === "POLY"
      ? (gamma * product + constant) ** degree
      : Math.tanh(gamma * product + constant);
  });
}

type Pair = readonly [first: number, second: number];

function pairsOf(classes: number): Pair[] {
  return allAxes(classes).flatMap((first, _, all) =>
    all.slice(first + 1).map((second) => [first, second] as const),
  );
}

const LEAST_PROBABILITY = 1e-7;
const MOST_COUPLING_ROUNDS = 100;

/**
 * Turns the chance that the first of each pair beats the second into a probability for each class,
 * by the second method of Wu, Lin and Weng. It stops where LIBSVM does, since the models'
 * probabilities were fitted with that.
 */
function couple(classes: number, pairs: readonly Pair[], chances: Numbers): number[] {
  const q = allAxes(classes).map(() => new Array<number>(classes).fill(0));
  for (const [index, [first, second]] of pairs.entries()) {
    const wins = clamp(chances[index], LEAST_PROBABILITY, 1 - LEAST_PROBABILITY);
    q[first][first] += (1 - wins) ** 2;
    q[second][second] += wins ** 2;
    q[first][second] = -wins * (1 - wins);
    q[second][first] = q[first][second];
  }
  let p = new Array<number>(classes).fill(1 / classes);
  let qp: Numbers = [];
  const weigh = (row: Numbers) => row.reduce((sum, value, index) => sum + value * p[index], 0);
  for (let round = 0; round < MOST_COUPLING_ROUNDS; round++) {
    qp = q.map(weigh);
    const objective = weigh(qp);
    if (qp.every((value) => Math.abs(value - objective) < 0.005 / classes)) break;
    for (const [index, row] of q.entries()) {
      const change = (weigh(qp) - qp[index]) / row[index];
      p[index] += change;
      p = p.map((value) => value / (1 + change));
      qp = qp.map((value, other) => (value + change * row[other]) / (1 + change));
    }
  }
  return p;
}

export const vectorModelKernels = [
  kernel(LinearRegressor, ([x], { coefficients, intercepts, targets, post_transform }, [dims]) => [
    scoreSamples(x, "float32", dims, (sample) =>
      transform(linearScores(sample, targets, coefficients, intercepts), post_transform),
    ),
  ]),

  kernel(LinearClassifier, ([x], attributes, shapes) => {
    const { coefficients, intercepts, post_transform } = attributes;
    const classes = requiredList(attributes, "classlabels").size;
    const isShared = coefficients.length < classes * samplesOf(x.dims).features;
    return classifySamples(x, attributes, shapes, (sample) => {
      const scores = linearScores(sample, isShared ? 1 : classes, coefficients, intercepts);
      if (isShared) return [scores[0] > 0 ? 1 : 0, splitScore(scores[0], 1, post_transform)];
      return [firstBest(scores), transform(scores, post_transform)];
    });
  }),

  kernel(SVMRegressor, ([x], attributes, [dims]) => {
    const { coefficients, n_supports, one_class, post_transform, rho } = attributes;
    const y = scoreSamples(x, "float32", dims, (sample) => {
      const terms =
        n_supports > 0 ? Float64Array.from(similarities(sample, n_supports, attributes)) : sample;
      const score = dotRow(terms, coefficients, 0) + rho[0];
      return transform([one_class ? (score > 0 ? 1 : -1) : score], post_transform);
    });
    return [y];
  }),

  kernel(SVMClassifier, ([x], attributes, shapes) => {
    const { coefficients, post_transform, prob_a, prob_b, rho, vectors_per_class } = attributes;
    const classes = requiredList(attributes, "classlabels").size;
    const vectors = sumOf([...vectors_per_class]);
    if (vectors === 0) {
      return classifySamples(x, attributes, shapes, (sample) => {
        const scores = linearScores(sample, classes, coefficients, rho);
        return [firstBest(scores), transform(scores, post_transform)];
      });
    }
    const pairs = pairsOf(classes);
    const starts = [0];
    for (const [index, count] of vectors_per_class.entries()) starts.push(starts[index] + count);
    return classifySamples(x, attributes, shapes, (sample) => {
      const terms = similarities(sample, vectors, attributes);
      // A class's vectors have a row of coefficients for each other class.
      const support = (own: number, row: number) => {
        let sum = 0;
        for (let index = starts[own]; index < starts[own + 1]; index++) {
          sum += terms[index] * coefficients[row * vectors + index];
        }
        return sum;
      };
      const decisions = pairs.map(
        ([first, second], index) =>
          support(first, second - 1) + support(second, first) + rho[index],
      );
      const votes = new Array<number>(classes).fill(0);
      for (const [index, [first, second]] of pairs.entries()) {
        votes[decisions[index] > 0 ? first : second]++;
      }
      const winner = firstBest(votes);
      if (prob_a.length > 0) {
        const chances = decisions.map((decision, index) =>
          sigmoid(-(decision * prob_a[index] + prob_b[index])),
        );
        return [winner, transform(couple(classes, pairs, chances), post_transform)];
      }
      if (classes > 2) return [winner, transform(decisions, post_transform)];
      return [winner, splitScore(decisions[0], post_transform === "NONE" ? 0 : 1, post_transform)];
    });
  }),
];
