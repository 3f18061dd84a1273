// The operators of ai.onnx.ml, as scikit-learn, LightGBM and XGBoost export them.

import { allAxes } from "@sardonyx/core/plugin";
import { fed, list, type Operand, type Row, row, uniformSource } from "../row.ts";

const FEATURES = 32;
const TABLE = fed([4000, FEATURES]);

function floats(length: number, seed = 0): Float32Array {
  const uniform = uniformSource(seed);
  return new Float32Array(length).map(() => 2 * uniform() - 1);
}

function model(
  operator: string,
  inputs: Operand[],
  attributes: Row["attributes"],
  remark = "",
): Row {
  const outputs = operator.endsWith("Classifier") ? 2 : 1;
  return row(operator, inputs, attributes, { domain: "ai.onnx.ml", outputs, remark });
}

/**
 * Whole trees, whose leaves vote for the targets in turn. `prefix` begins the names of the votes'
 * attributes.
 */
function forest(trees: number, depth: number, targets: number, prefix: string): Row["attributes"] {
  const branches = 2 ** depth - 1;
  const nodes = allAxes(trees).flatMap((tree) =>
    allAxes(2 * branches + 1).map((id) => ({ tree, id })),
  );
  const leaves = nodes.filter(({ id }) => id >= branches);
  const child = (side: number) => nodes.map(({ id }) => (id < branches ? 2 * id + side : 0));
  return {
    nodes_treeids: nodes.map(({ tree }) => tree),
    nodes_nodeids: nodes.map(({ id }) => id),
    nodes_modes: { strings: nodes.map(({ id }) => (id < branches ? "BRANCH_LEQ" : "LEAF")) },
    nodes_featureids: nodes.map(({ tree, id }) => (7 * tree + 5 * id) % FEATURES),
    nodes_values: floats(nodes.length),
    nodes_truenodeids: child(1),
    nodes_falsenodeids: child(2),
    [`${prefix}_treeids`]: leaves.map(({ tree }) => tree),
    [`${prefix}_nodeids`]: leaves.map(({ id }) => id),
    [`${prefix}_ids`]: leaves.map(({ tree }) => tree % targets),
    [`${prefix}_weights`]: floats(leaves.length, 1),
  };
}

const forests = [1, 1000].flatMap((rows) => {
  const x = [fed([rows, FEATURES])];
  const classes = {
    ...forest(90, 5, 3, "class"),
    classlabels_int64s: [0, 1, 2],
    post_transform: "SOFTMAX",
  };
  return [
    model(
      "TreeEnsembleRegressor",
      x,
      { ...forest(100, 6, 1, "target"), n_targets: 1 },
      "100 trees of depth 6",
    ),
    model(
      "TreeEnsembleRegressor",
      x,
      { ...forest(200, 1, 1, "target"), n_targets: 1 },
      "200 stumps",
    ),
    model("TreeEnsembleClassifier", x, classes, "90 trees of depth 5"),
  ];
});

const SUPPORTS = 100;
const machine = {
  kernel_type: "RBF",
  kernel_params: Float32Array.of(0.05, 0, 3),
  support_vectors: floats(SUPPORTS * FEATURES),
  coefficients: floats(SUPPORTS, 1),
  rho: floats(1),
};

const models = [
  model("LinearRegressor", [TABLE], { coefficients: floats(FEATURES), intercepts: floats(1) }),
  model("LinearClassifier", [TABLE], {
    coefficients: floats(10 * FEATURES),
    intercepts: floats(10),
    classlabels_ints: allAxes(10),
    post_transform: "SOFTMAX",
  }),
  model("SVMRegressor", [fed([500, FEATURES])], { ...machine, n_supports: SUPPORTS }),
  model("SVMClassifier", [fed([500, FEATURES])], {
    ...machine,
    vectors_per_class: [SUPPORTS / 2, SUPPORTS / 2],
    classlabels_ints: [0, 1],
  }),
];

const categories = fed([10000], "int64", [0, 15]);
const features = [
  model("Scaler", [TABLE], { offset: floats(FEATURES), scale: floats(FEATURES, 1) }),
  model("Normalizer", [TABLE], { norm: "L2" }),
  model("Binarizer", [TABLE], {}),
  model("Imputer", [TABLE], {
    imputed_value_floats: floats(FEATURES),
    replaced_value_float: { float: Number.NaN },
  }),
  model("ArrayFeatureExtractor", [TABLE, list([1, 4, 9, 16, 25])], {}),
  model("FeatureVectorizer", [TABLE, TABLE], { inputdimensions: [FEATURES, FEATURES] }),
  model("OneHotEncoder", [categories], { cats_int64s: allAxes(16) }),
  model("LabelEncoder", [categories], { keys_int64s: allAxes(16), values_floats: floats(16) }),
];

export const classical: readonly Row[] = [...forests, ...models, ...features];
