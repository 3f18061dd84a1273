import { check } from "../../errors.ts";
import { type Forest, forestOf } from "../../geometry/forest.ts";
import { findList, requiredList, samplesOf } from "../../geometry/ml.ts";
import { choice, flag, floats, int, ints, maybe, tensor, texts } from "../../graph/attributes.ts";
import { FLOAT, input } from "../../graph/inputs.ts";
import { defineOperator, type Operand } from "../../graph/operator.ts";
import type { DataType } from "../../tensor/data-types.ts";
import { type Dims, differ } from "../../tensor/dims.ts";
import {
  domain,
  FEATURE,
  floatList,
  int64List,
  numbered,
  POST_TRANSFORMS,
  post_transform,
  stringList,
} from "./attributes.ts";
import { classify, regress, scoreDims, transformed } from "./forest-scores.ts";
import { bestLabels, classifyByVectors, linearScores, regressByVectors } from "./vector-models.ts";

const inputs = [input("X", FEATURE)] as const;
const labelAttributes = { classlabels_ints: int64List, classlabels_strings: stringList };

function classCount(attributes: object): number {
  const { size } = requiredList(attributes, "classlabels");
  check(size > 0, "it has no class labels");
  return size;
}

function classifierTypes(attributes: object): DataType[] {
  return [requiredList(attributes, "classlabels").type, "float32"];
}

function classifierDims(x: Operand, scores: number): Dims[] {
  const { samples } = samplesOf(x.dims);
  return [[samples], [samples, scores]];
}

function expectLength(name: string, list: readonly unknown[], length: number): void {
  check(list.length === length, () => `${name} has ${list.length} values, but needs ${length}`);
}

/** Checks a list that has a row of weights, one for each feature, `rows` times. */
function expectRows(name: string, list: readonly number[], rows: number, x: Operand): void {
  const { features } = samplesOf(x.dims);
  const fits = rows >= 1 && list.length % rows === 0 && !differ(list.length, rows * features);
  check(
    fits,
    () =>
      `${name} has ${list.length} values, which are not ${rows} for each of the input's features`,
  );
}

export const LinearClassifier = defineOperator("LinearClassifier", {
  domain,
  attributes: {
    ...labelAttributes,
    coefficients: floats(),
    intercepts: floats([]),
    multi_class: int(0),
    post_transform,
  },
  inputs,
  outputs: 2,
  types: (_, attributes) => classifierTypes(attributes),
  shapes([x], attributes) {
    const { coefficients, intercepts } = attributes;
    const classes = classCount(attributes);
    // Two classes may share one score.
    const isShared =
      classes === 2 &&
      !differ(intercepts.length || coefficients.length / samplesOf(x.dims).features, 1);
    expectRows("coefficients", coefficients, isShared ? 1 : classes, x);
    if (intercepts.length > 0 && !isShared) expectLength("intercepts", intercepts, classes);
    return classifierDims(x, classes);
  },
  expand(build, [x], attributes, node) {
    const scores = linearScores(build, x, node, classCount(attributes));
    return scores && [bestLabels(build, scores, node), transformed(build, scores, node)];
  },
});

export const LinearRegressor = defineOperator("LinearRegressor", {
  domain,
  attributes: { coefficients: floats(), intercepts: floats([]), targets: int(1), post_transform },
  inputs,
  types: () => ["float32"],
  shapes([x], { coefficients, intercepts, targets }) {
    expectRows("coefficients", coefficients, targets, x);
    if (intercepts.length > 0) expectLength("intercepts", intercepts, targets);
    return [[samplesOf(x.dims).samples, targets]];
  },
  expand(build, [x], { targets }, node) {
    const scores = linearScores(build, x, node, targets);
    return scores && [transformed(build, scores, node)];
  },
});

const svmAttributes = {
  coefficients: floats(),
  /** Gamma, coef0 and the degree. */
  kernel_params: floats([]),
  kernel_type: choice(["LINEAR", "POLY", "RBF", "SIGMOID"], "LINEAR"),
  post_transform,
  rho: floats(),
  support_vectors: floats([]),
};

function checkKernelParameters(parameters: readonly number[]): void {
  if (parameters.length > 0) expectLength("kernel_params", parameters, 3);
}

/**
 * Without support vectors it is a linear model. With them it has a decision for each pair of
 * classes.
 */
export const SVMClassifier = defineOperator("SVMClassifier", {
  domain,
  attributes: {
    ...svmAttributes,
    ...labelAttributes,
    prob_a: floats([]),
    prob_b: floats([]),
    vectors_per_class: ints([]),
  },
  inputs,
  outputs: 2,
  types: (_, attributes) => classifierTypes(attributes),
  shapes([x], attributes) {
    const { coefficients, rho, prob_a, prob_b, vectors_per_class } = attributes;
    const classes = classCount(attributes);
    if (vectors_per_class.every((count) => count === 0)) {
      expectRows("coefficients", coefficients, classes, x);
      if (rho.length !== 1) expectLength("rho", rho, classes);
      return classifierDims(x, classes);
    }
    check(classes >= 2, "it needs two classes or more");
    check(!vectors_per_class.some((count) => count < 0), "vectors_per_class has a negative count");
    const vectors = vectors_per_class.reduce((sum, count) => sum + count);
    const pairs = (classes * (classes - 1)) / 2;
    checkKernelParameters(attributes.kernel_params);
    expectLength("vectors_per_class", vectors_per_class, classes);
    expectRows("support_vectors", attributes.support_vectors, vectors, x);
    expectLength("coefficients", coefficients, vectors * (classes - 1));
    expectLength("rho", rho, pairs);
    expectLength("prob_b", prob_b, prob_a.length);
    if (prob_a.length > 0) expectLength("prob_a", prob_a, pairs);
    return classifierDims(x, prob_a.length > 0 ? classes : Math.max(pairs, 2));
  },
  expand: (build, [x], _, node) => classifyByVectors(build, x, node),
});

export const SVMRegressor = defineOperator("SVMRegressor", {
  domain,
  attributes: { ...svmAttributes, n_supports: int(0), one_class: flag(false) },
  inputs,
  types: () => ["float32"],
  shapes([x], { coefficients, kernel_params, n_supports, rho, support_vectors }) {
    checkKernelParameters(kernel_params);
    expectLength("rho", rho, 1);
    if (n_supports === 0) expectRows("coefficients", coefficients, 1, x);
    else {
      expectLength("coefficients", coefficients, n_supports);
      expectRows("support_vectors", support_vectors, n_supports, x);
    }
    return [[samplesOf(x.dims).samples, 1]];
  },
  expand: (build, [x], _, node) => regressByVectors(build, x, node),
});

const branchAttributes = {
  nodes_featureids: ints(),
  nodes_missing_value_tracks_true: ints([]),
  nodes_truenodeids: ints(),
  nodes_falsenodeids: ints(),
};

const labelledTreeAttributes = {
  ...branchAttributes,
  base_values: floatList,
  base_values_as_tensor: maybe(tensor()),
  nodes_hitrates: floatList,
  nodes_hitrates_as_tensor: maybe(tensor()),
  nodes_modes: texts(),
  nodes_nodeids: ints(),
  nodes_treeids: ints(),
  nodes_values: floatList,
  nodes_values_as_tensor: maybe(tensor()),
  post_transform,
};

/**
 * Checks that every vote is for one of `count` targets. Without a count, there are as many as the
 * votes need.
 */
function targetCount({ targets }: Forest, count?: number): number {
  const total = count ?? [...targets].reduce((most, target) => Math.max(most, target + 1), 1);
  check(total >= 1, "it needs one target or more");
  for (const target of targets) {
    check(target >= 0 && target < total, () => `a leaf votes for target ${target} of ${total}`);
  }
  return total;
}

function checkBaseValues(attributes: object, targets: number): void {
  const size = findList(attributes, "base_values")?.size ?? 0;
  check(
    size <= 1 || size === targets,
    () => `base_values has ${size} values, but needs ${targets}`,
  );
}

function forestDims(x: Operand, forest: Forest, count: number | undefined): Dims {
  return scoreDims(x, forest, targetCount(forest, count));
}

// The trees are checked with the types, which are inferred while loading even where the input's
// rank is unknown.

export const TreeEnsembleClassifier = defineOperator("TreeEnsembleClassifier", {
  domain,
  attributes: {
    ...labelledTreeAttributes,
    class_ids: ints(),
    class_nodeids: ints(),
    class_treeids: ints(),
    class_weights: floatList,
    class_weights_as_tensor: maybe(tensor()),
    classlabels_int64s: int64List,
    classlabels_strings: stringList,
  },
  inputs,
  outputs: 2,
  types(_, attributes) {
    checkBaseValues(attributes, targetCount(forestOf(attributes), classCount(attributes)));
    return classifierTypes(attributes);
  },
  shapes: ([x], attributes) =>
    classifierDims(x, forestDims(x, forestOf(attributes), classCount(attributes))[1]),
  expand: (build, [x], _, node) => classify(build, x, node),
});

const AGGREGATES = ["AVERAGE", "SUM", "MIN", "MAX"] as const;

export const TreeEnsembleRegressor = defineOperator("TreeEnsembleRegressor", {
  domain,
  attributes: {
    ...labelledTreeAttributes,
    aggregate_function: choice(AGGREGATES, "SUM"),
    n_targets: maybe(int()),
    target_ids: ints(),
    target_nodeids: ints(),
    target_treeids: ints(),
    target_weights: floatList,
    target_weights_as_tensor: maybe(tensor()),
  },
  inputs,
  types(_, attributes) {
    checkBaseValues(attributes, targetCount(forestOf(attributes), attributes.n_targets));
    return ["float32"];
  },
  shapes: ([x], attributes) => [forestDims(x, forestOf(attributes), attributes.n_targets)],
  expand: (build, [x], attributes, node) =>
    regress(build, x, node, targetCount(forestOf(attributes), attributes.n_targets)),
});

export const TreeEnsemble = defineOperator("TreeEnsemble", {
  domain,
  attributes: {
    ...branchAttributes,
    aggregate_function: numbered(AGGREGATES, "SUM"),
    leaf_targetids: ints(),
    leaf_weights: tensor(),
    membership_values: maybe(tensor()),
    n_targets: maybe(int()),
    nodes_falseleafs: ints(),
    nodes_hitrates: maybe(tensor()),
    nodes_modes: tensor(),
    nodes_splits: tensor(),
    nodes_trueleafs: ints(),
    post_transform: numbered(POST_TRANSFORMS, "NONE"),
    tree_roots: ints(),
  },
  inputs: [input("X", FLOAT)],
  types([x], attributes) {
    targetCount(forestOf(attributes), attributes.n_targets);
    return [x.type];
  },
  shapes: ([x], attributes) => [forestDims(x, forestOf(attributes), attributes.n_targets)],
  expand: (build, [x], attributes, node) =>
    regress(build, x, node, targetCount(forestOf(attributes), attributes.n_targets)),
});
