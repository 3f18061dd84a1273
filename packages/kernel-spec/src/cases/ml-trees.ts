import {
  TreeEnsemble,
  TreeEnsembleClassifier,
  TreeEnsembleRegressor,
} from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import { float32, float64, int64, NAN, ramp, uint8 } from "../tensors.ts";

const x = float32([0, 1, 1, 1, 2, 0, NAN, NAN], [4, 2]);
const stumps = {
  nodes_treeids: [0, 0, 0, 4, 4, 4],
  nodes_nodeids: [0, 1, 2, 0, 5, 3],
  nodes_modes: ["BRANCH_LEQ", "LEAF", "LEAF", "BRANCH_EQ", "LEAF", "LEAF"],
  nodes_featureids: [0, 0, 0, 1, 0, 0],
  nodes_values: [1, 0, 0, 1, 0, 0],
  nodes_truenodeids: [1, 0, 0, 5, 0, 0],
  nodes_falsenodeids: [2, 0, 0, 3, 0, 0],
  nodes_missing_value_tracks_true: [1, 0, 0, 0, 0, 0],
};
const regressor = {
  ...stumps,
  n_targets: 2,
  target_treeids: [0, 0, 4, 4],
  target_nodeids: [1, 2, 5, 3],
  target_ids: [0, 0, 0, 1],
  target_weights: [1, -2, 4, 8],
};
const classifier = {
  ...stumps,
  class_treeids: [0, 0, 4, 4],
  class_nodeids: [1, 2, 5, 3],
  class_ids: [0, 0, 0, 0],
  class_weights: [0.5, 0.125, 0.25, 0],
  classlabels_int64s: [5, 7],
};
const indexed = {
  n_targets: 2,
  tree_roots: [0],
  nodes_modes: uint8([6, 1]),
  nodes_featureids: [0, 1],
  nodes_splits: float32([0, 1]),
  membership_values: float32([0, 2, NAN]),
  nodes_trueleafs: [0, 1],
  nodes_truenodeids: [1, 0],
  nodes_falseleafs: [1, 1],
  nodes_falsenodeids: [2, 1],
  leaf_targetids: [0, 1, 1],
  leaf_weights: float32([1, 2, 3]),
};

export const treeCases = [
  // A target without a vote still has its base value, as the standard says. onnxruntime gives 0
  // there.
  spec(TreeEnsembleRegressor, "adds the SUM of the votes to the base", {
    attributes: { ...regressor, aggregate_function: "SUM", base_values: [10, 20] },
    inputs: [x],
    expected: [float32([15, 20, 15, 20, 8, 28, 11, 28], [4, 2])],
  }),
  spec(TreeEnsembleRegressor, "adds the AVERAGE of the votes to the base", {
    attributes: { ...regressor, aggregate_function: "AVERAGE", base_values: [10, 20] },
    inputs: [x],
    expected: [float32([12.5, 20, 12.5, 20, 9, 24, 10.5, 24], [4, 2])],
  }),
  spec(TreeEnsembleRegressor, "adds the MIN of the votes to the base", {
    attributes: { ...regressor, aggregate_function: "MIN", base_values: [10, 20] },
    inputs: [x],
    expected: [float32([11, 20, 11, 20, 8, 28, 11, 28], [4, 2])],
  }),
  spec(TreeEnsembleRegressor, "adds the MAX of the votes to the base", {
    attributes: { ...regressor, aggregate_function: "MAX", base_values: [10, 20] },
    inputs: [x],
    expected: [float32([14, 20, 14, 20, 8, 28, 11, 28], [4, 2])],
  }),
  spec(TreeEnsembleRegressor, "has LT and NEQ", {
    attributes: {
      ...regressor,
      nodes_modes: ["BRANCH_LT", "LEAF", "LEAF", "BRANCH_NEQ", "LEAF", "LEAF"],
    },
    inputs: [float32([0, 1, 1, 2, 2, 0], [3, 2])],
    expected: [float32([1, 8, 2, 0, 2, 0], [3, 2])],
  }),
  spec(TreeEnsembleRegressor, "has GTE and GT", {
    attributes: {
      ...regressor,
      nodes_modes: ["BRANCH_GTE", "LEAF", "LEAF", "BRANCH_GT", "LEAF", "LEAF"],
    },
    inputs: [float32([0, 1, 1, 2, 2, 0], [3, 2])],
    expected: [float32([-2, 8, 5, 0, 1, 8], [3, 2])],
  }),
  spec(TreeEnsembleRegressor, "refuses a cycle", {
    attributes: { ...regressor, nodes_truenodeids: [0, 0, 0, 5, 0, 0] },
    inputs: [x],
    error: /a tree has a cycle/,
  }),
  spec(TreeEnsembleRegressor, "refuses a branch to another tree's node", {
    attributes: { ...regressor, nodes_truenodeids: [5, 0, 0, 5, 0, 0] },
    inputs: [x],
    error: /tree 0 has no node 5/,
  }),
  spec(TreeEnsembleRegressor, "refuses too few features", {
    attributes: regressor,
    inputs: [ramp(1, 1)],
    error: /read 2 features/,
  }),
  spec(TreeEnsembleRegressor, "refuses a target out of range", {
    attributes: { ...regressor, n_targets: 1 },
    inputs: [x],
    error: /target 1 of 1/,
  }),

  spec(TreeEnsembleClassifier, "reads votes under one id as the chance of the second class", {
    attributes: classifier,
    inputs: [x],
    expected: [
      int64([7, 7, 5, 5]),
      float32([0.25, 0.75, 0.25, 0.75, 0.875, 0.125, 0.5, 0.5], [4, 2]),
    ],
  }),
  spec(TreeEnsembleClassifier, "reads mixed votes as a margin", {
    attributes: { ...classifier, class_weights: [0.25, -1, 0.125, -0.5] },
    inputs: [x],
    expected: [
      int64([7, 7, 5, 5]),
      float32([-0.375, 0.375, -0.375, 0.375, 1.5, -1.5, 0.25, -0.25], [4, 2]),
    ],
  }),
  spec(TreeEnsembleClassifier, "reads logits, with a base value", {
    attributes: {
      ...classifier,
      class_weights: [0.25, -1, 0.125, -0.5],
      base_values: [0.375],
      post_transform: "LOGISTIC",
    },
    inputs: [x],
    expected: [
      int64([7, 7, 5, 7]),
      float32(
        [0.3208213, 0.6791787, 0.3208213, 0.6791787, 0.754915, 0.245085, 0.4687906, 0.5312094],
        [4, 2],
      ),
    ],
  }),
  spec(TreeEnsembleClassifier, "picks the best of three classes", {
    attributes: {
      ...classifier,
      class_ids: [0, 1, 2, 1],
      classlabels_int64s: [9, 3, 1152921504606846977n],
      base_values: [0, 0.25, 0],
      post_transform: "SOFTMAX",
    },
    inputs: [x],
    expected: [
      int64([9, 9, 3, 9]),
      float32(
        [
          0.3909913, 0.3045044, 0.3045044, 0.3909913, 0.3045044, 0.3045044, 0.2894363, 0.4211274,
          0.2894363, 0.419229, 0.3264959, 0.2542752,
        ],
        [4, 3],
      ),
    ],
  }),
  spec(TreeEnsembleClassifier, "picks the better of two classes that both have votes", {
    attributes: { ...classifier, class_ids: [0, 1, 1, 0] },
    inputs: [x],
    expected: [int64([5, 5, 7, 5])],
  }),

  spec(TreeEnsemble, "takes the true branch at the split itself", {
    attributes: {
      n_targets: 1,
      tree_roots: [0],
      nodes_featureids: [0],
      nodes_modes: uint8([0]),
      nodes_splits: float32([0.5]),
      nodes_truenodeids: [0],
      nodes_trueleafs: [1],
      nodes_falsenodeids: [1],
      nodes_falseleafs: [1],
      leaf_targetids: [0, 0],
      leaf_weights: float32([10, 20]),
    },
    inputs: [float32([0, 0.5, 1], [3, 1])],
    expected: [float32([10, 10, 20], [3, 1])],
  }),
  spec(TreeEnsemble, "tests membership", {
    attributes: indexed,
    inputs: [x],
    expected: [float32([0, 2, 0, 3, 1, 0, 0, 3], [4, 2])],
  }),
  spec(TreeEnsemble, "takes post_transform 1 as SOFTMAX, and keeps float64", {
    attributes: { ...indexed, post_transform: 1 },
    inputs: [float64([2, 0], [1, 2])],
    expected: [float64([0.7310585786300049, 0.2689414213699951], [1, 2])],
  }),
  spec(TreeEnsemble, "refuses a cycle", {
    attributes: { ...indexed, nodes_trueleafs: [0, 0] },
    inputs: [x],
    error: /a tree has a cycle/,
  }),
  spec(TreeEnsemble, "refuses a leaf out of range", {
    attributes: { ...indexed, nodes_falsenodeids: [3, 1] },
    inputs: [x],
    error: /there is no leaf 3/,
  }),
];
