import {
  LinearClassifier,
  LinearRegressor,
  SVMClassifier,
  SVMRegressor,
} from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import { float32, int64, ramp, string } from "../tensors.ts";

const x = float32([1, -2, -0.5, 1], [2, 2]);
const threeLines = {
  coefficients: [1, 0, 0, 1, -1, -1],
  intercepts: [0, -1, 0.5],
};
const oneLine = {
  coefficients: [1, 0.25],
  intercepts: [0.125],
  classlabels_ints: [5, 7],
};
const twoVectors = {
  support_vectors: [1, -1, -1, 0.5],
  coefficients: [1, -0.75],
  rho: [0.125],
  kernel_params: [0.5, 1, 2],
};
const threeClasses = {
  support_vectors: [1, -1, -1, 0.5, 0, 2, 1, 1],
  vectors_per_class: [1, 2, 1],
  coefficients: [1, -0.5, -0.5, -1, 0.75, 0.5, 0.25, -0.75],
  rho: [0.125, 0, -0.25],
  kernel_type: "RBF",
  kernel_params: [0.5, 0, 0],
  classlabels_strings: ["a", "b", "c"],
};

export const vectorModelCases = [
  spec(LinearRegressor, "has a row of coefficients for each target", {
    attributes: { ...threeLines, targets: 3 },
    inputs: [x],
    expected: [float32([1, -3, 1.5, -0.5, 0, 0], [2, 3])],
  }),
  spec(LinearRegressor, "gives the probit", {
    attributes: { coefficients: [1], post_transform: "PROBIT" },
    inputs: [float32([0.25, 0.5, 0.9], [3, 1])],
    expected: [float32([-0.6745743, 0, 1.281713], [3, 1])],
    tolerance: { absolute: 1e-5, relative: 1e-4 },
  }),
  spec(LinearRegressor, "refuses the wrong number of features", {
    attributes: { coefficients: [1, 2] },
    inputs: [ramp(1, 3)],
    error: /coefficients has 2 values/,
  }),
  spec(LinearClassifier, "picks a label, and applies SOFTMAX", {
    attributes: { ...threeLines, classlabels_strings: ["a", "b", "c"], post_transform: "SOFTMAX" },
    inputs: [x],
    expected: [
      string(["c", "b"]),
      float32([0.3749479, 0.006867411, 0.6181846, 0.2326965, 0.3836517, 0.3836517], [2, 3]),
    ],
  }),
  spec(LinearClassifier, "picks an integer label", {
    attributes: { ...threeLines, classlabels_ints: [10, 20, 30], post_transform: "SOFTMAX" },
    inputs: [x],
    expected: [
      int64([30, 20]),
      float32([0.3749479, 0.006867411, 0.6181846, 0.2326965, 0.3836517, 0.3836517], [2, 3]),
    ],
  }),
  spec(LinearClassifier, "picks a label, and applies SOFTMAX_ZERO", {
    attributes: {
      ...threeLines,
      classlabels_strings: ["a", "b", "c"],
      post_transform: "SOFTMAX_ZERO",
    },
    inputs: [x],
    expected: [string(["c", "b"]), float32([0.3749479, 0.006867411, 0.6181846, 1, 0, 0], [2, 3])],
  }),
  spec(LinearClassifier, "splits one score between two classes", {
    attributes: oneLine,
    inputs: [x],
    expected: [int64([7, 5]), float32([0.375, 0.625, 1.125, -0.125], [2, 2])],
  }),
  spec(LinearClassifier, "splits one logit between two classes", {
    attributes: { ...oneLine, post_transform: "LOGISTIC" },
    inputs: [x],
    expected: [int64([7, 5]), float32([0.3486451, 0.6513549, 0.5312094, 0.4687906], [2, 2])],
  }),
  spec(LinearClassifier, "takes one bare row of integers", {
    attributes: oneLine,
    inputs: [int64([-1, 0])],
    expected: [int64([5]), float32([1.875, -0.875], [1, 2])],
  }),

  spec(SVMRegressor, "has the LINEAR kernel", {
    attributes: { ...twoVectors, n_supports: 2, kernel_type: "LINEAR" },
    inputs: [x],
    expected: [float32([4.625, -2.125], [2, 1])],
  }),
  spec(SVMRegressor, "has the POLY kernel", {
    attributes: { ...twoVectors, n_supports: 2, kernel_type: "POLY" },
    inputs: [x],
    expected: [float32([6.375, -1.5], [2, 1])],
  }),
  spec(SVMRegressor, "has the RBF kernel", {
    attributes: { ...twoVectors, n_supports: 2, kernel_type: "RBF" },
    inputs: [x],
    expected: [float32([0.727071, -0.4151636], [2, 1])],
  }),
  spec(SVMRegressor, "has the SIGMOID kernel", {
    attributes: { ...twoVectors, n_supports: 2, kernel_type: "SIGMOID" },
    inputs: [x],
    expected: [float32([1.111614, -0.3089425], [2, 1])],
  }),
  spec(SVMRegressor, "gives only a sign for one class", {
    attributes: { ...twoVectors, n_supports: 2, one_class: 1 },
    inputs: [x],
    expected: [float32([1, -1], [2, 1])],
  }),
  spec(SVMRegressor, "is linear without support vectors", {
    attributes: { coefficients: [1, 2], rho: [0.5], kernel_params: [0, 0, 0] },
    inputs: [x],
    expected: [float32([-2.5, 2], [2, 1])],
  }),
  spec(SVMClassifier, "gives a margin and its opposite for two classes", {
    attributes: { ...twoVectors, vectors_per_class: [1, 1], classlabels_ints: [5, 7] },
    inputs: [x],
    expected: [int64([5, 7]), float32([-4.625, 4.625, 2.125, -2.125], [2, 2])],
  }),
  spec(SVMClassifier, "votes with a decision for each pair", {
    attributes: threeClasses,
    inputs: [x],
    expected: [
      string(["a", "b"]),
      float32([0.7284558, 0.443789, -0.2553078, -0.4880942, -0.2916998, 0.0297264], [2, 3]),
    ],
  }),
  spec(SVMClassifier, "couples the pairs into probabilities", {
    attributes: { ...threeClasses, prob_a: [-2, -1.5, -3], prob_b: [0.25, 0, -0.5] },
    inputs: [x],
    expected: [
      string(["a", "b"]),
      float32([0.5511372, 0.1796427, 0.2692202, 0.1695521, 0.5403474, 0.2901005], [2, 3]),
    ],
  }),
  spec(SVMClassifier, "refuses too few coefficients", {
    attributes: { ...threeClasses, coefficients: [1] },
    inputs: [x],
    error: /coefficients has 1 values/,
  }),
];
