import {
  Bernoulli,
  Multinomial,
  RandomNormal,
  RandomNormalLike,
  RandomUniform,
  RandomUniformLike,
} from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import {
  bool,
  filled,
  float16,
  float32,
  float64,
  INF,
  int32,
  int64,
  ramp,
  string,
} from "../tensors.ts";

// Each backend has its own draws, so these cases hold for any.
export const randomCases = [
  spec(RandomUniform, "stays within its bounds", {
    attributes: { shape: [8, 8], low: 2, high: 3 },
    inputs: [],
    expected: [filled(2.5, 8, 8)],
    tolerance: { absolute: 0.5, relative: 0 },
  }),
  spec(RandomUniform, "refuses a negative size", {
    attributes: { shape: [-1] },
    inputs: [],
    error: /valid shape/,
  }),
  spec(RandomUniformLike, "takes the input's type", {
    attributes: { low: 4, high: 4 },
    inputs: [float16([0, 0])],
    expected: [float16([4, 4])],
  }),
  spec(RandomUniformLike, "refuses to make integers", {
    inputs: [int32([0])],
    error: /output must be/,
  }),
  spec(RandomNormal, "makes a scalar at its mean", {
    attributes: { shape: [], dtype: "float64", mean: 3, scale: 0 },
    inputs: [],
    expected: [float64(3)],
  }),
  spec(RandomNormalLike, "takes the shape of any tensor", {
    attributes: { dtype: "float32", mean: -1, scale: 0, seed: 1.5 },
    inputs: [string(["a", "b"], [2, 1])],
    expected: [filled(-1, 2, 1)],
  }),
  spec(Bernoulli, "is certain at 0 and 1", {
    attributes: { dtype: "bool" },
    inputs: [float32([0, 1, 1, 0])],
    expected: [bool([0, 1, 1, 0])],
  }),
  spec(Multinomial, "draws only what is possible, from logits of any size", {
    attributes: { sample_size: 3, dtype: "int64" },
    inputs: [float32([-INF, 1000, -INF, -1000, -INF, -INF], [2, 3])],
    expected: [int64([1, 1, 1, 0, 0, 0], [2, 3])],
  }),
  spec(Multinomial, "refuses a row with no possible class", {
    inputs: [filled(-INF, 1, 2)],
    error: /finite/,
  }),
  spec(Multinomial, "refuses a vector", { inputs: [ramp(2)], error: /batch, classes/ }),
];
