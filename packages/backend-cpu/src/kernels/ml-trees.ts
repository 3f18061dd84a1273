import type { DataType, Tensor } from "@sardonyx/core";
import {
  type Forest,
  findList,
  forestOf,
  requiredList,
  TreeEnsemble,
  TreeEnsembleClassifier,
  TreeEnsembleRegressor,
  type TreeNode,
} from "@sardonyx/core/extra-operators";
import { cast, type Dims, numbersOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { Floats } from "../support/floats.ts";
import {
  classifySamples,
  firstBest,
  type PostTransform,
  scoreSamples,
  splitScore,
  transform,
} from "../support/scores.ts";

type Aggregate = "AVERAGE" | "SUM" | "MIN" | "MAX";

function holds({ mode, split, members }: TreeNode, value: number): boolean {
  switch (mode) {
    case "BRANCH_LEQ":
      return value <= split;
    case "BRANCH_LT":
      return value < split;
    case "BRANCH_GTE":
      return value >= split;
    case "BRANCH_GT":
      return value > split;
    case "BRANCH_EQ":
      return value === split;
    case "BRANCH_NEQ":
      return value !== split;
    default:
      return members?.has(value) === true;
  }
}

function leafOf(root: TreeNode, sample: Floats): TreeNode {
  let node = root;
  while (node.onTrue && node.onFalse) {
    const value = sample[node.feature];
    node = (Number.isNaN(value) ? node.tracksTrue : holds(node, value))
      ? node.onTrue
      : node.onFalse;
  }
  return node;
}

const add = (a: number, b: number) => a + b;
const COMBINE: Record<Aggregate, typeof add> = {
  AVERAGE: add,
  SUM: add,
  MIN: Math.min,
  MAX: Math.max,
};

/**
 * A function from a sample to each target's score: its base value, plus the votes for it if there
 * are any.
 */
function tally({ roots }: Forest, attributes: object, targets: number, aggregate: Aggregate) {
  const baseList = findList(attributes, "base_values");
  const bases = baseList ? numbersOf(cast(baseList, "float64")) : [];
  const combine = COMBINE[aggregate];
  const divisor = aggregate === "AVERAGE" ? Math.max(roots.length, 1) : 1;
  return (sample: Floats): number[] => {
    const totals = new Array<number | undefined>(targets).fill(undefined);
    for (const root of roots) {
      for (const { target, weight } of leafOf(root, sample).votes ?? []) {
        const total = totals[target];
        totals[target] = total === undefined ? weight : combine(total, weight);
      }
    }
    return totals.map((total = 0, target) => total / divisor + (bases[target] ?? 0));
  };
}

interface Regression {
  readonly aggregate_function: Aggregate;
  readonly post_transform: PostTransform;
}

function regress(
  x: Tensor,
  type: DataType,
  dims: Dims,
  forest: Forest,
  attributes: Regression,
): Tensor {
  const scoresOf = tally(forest, attributes, dims[1], attributes.aggregate_function);
  return scoreSamples(x, type, dims, (sample) =>
    transform(scoresOf(sample), attributes.post_transform),
  );
}

export const treeKernels = [
  kernel(TreeEnsemble, ([x], attributes, [dims]) => [
    regress(x, x.type, dims, forestOf(attributes), attributes),
  ]),
  kernel(TreeEnsembleRegressor, ([x], attributes, [dims]) => [
    regress(x, "float32", dims, forestOf(attributes), attributes),
  ]),

  kernel(TreeEnsembleClassifier, ([x], attributes, shapes) => {
    const { post_transform } = attributes;
    const forest = forestOf(attributes);
    const classes = requiredList(attributes, "classlabels").size;
    const scoresOf = tally(forest, attributes, classes, "SUM");
    // Binary models vote under one id only, and always for the second class: with probabilities, or
    // else with margins.
    const [onlyTarget] = classes === 2 && forest.targets.size === 1 ? forest.targets : [];
    const total = forest.hasNegativeWeight || post_transform === "LOGISTIC" ? 0 : 1;
    return classifySamples(x, attributes, shapes, (sample) => {
      const scores = scoresOf(sample);
      if (onlyTarget === undefined) return [firstBest(scores), transform(scores, post_transform)];
      const winner = Math.fround(scores[onlyTarget]) > total / 2 ? 1 : 0;
      return [
        winner,
        onlyTarget === 0
          ? splitScore(scores[0], total, post_transform)
          : transform(scores, post_transform),
      ];
    });
  }),
];
