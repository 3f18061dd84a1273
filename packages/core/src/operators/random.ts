// A seed gives a node the same draws in every new session, and other ones in each run of a session.

import { check } from "../errors.ts";
import { dataType, float, int, ints, maybe } from "../graph/attributes.ts";
import { ANY_TENSOR, FLOAT, INDEX, input, NUMERIC } from "../graph/inputs.ts";
import { defineOperator, sameShape } from "../graph/operator.ts";
import type { Fact } from "../graph/typed-graph.ts";
import type { DataType } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import { chosenType } from "./scalar-rules.ts";

const seed = maybe(float());
const normal = { mean: float(0), scale: float(1), seed };
const uniform = { low: float(0), high: float(1), seed };

const ofShape = {
  inputs: [] as const,
  isRandom: true,
  types: (_: unknown, { dtype }: { dtype: DataType }) => chosenType(dtype, FLOAT),
  shapes: (_: unknown, { shape }: { shape: Dims }) => [shape],
};

const likeInput = {
  inputs: [input("input", ANY_TENSOR)] as const,
  isRandom: true,
  keepsTypes: true,
  types: ([x]: readonly [Fact], { dtype }: { dtype?: DataType }) =>
    chosenType(dtype ?? x.type, FLOAT),
  shapes: sameShape,
};

export const RandomNormal = defineOperator("RandomNormal", {
  attributes: { ...normal, dtype: dataType("float32"), shape: ints() },
  ...ofShape,
});

export const RandomUniform = defineOperator("RandomUniform", {
  attributes: { ...uniform, dtype: dataType("float32"), shape: ints() },
  ...ofShape,
});

export const RandomNormalLike = defineOperator("RandomNormalLike", {
  attributes: { ...normal, dtype: maybe(dataType()) },
  ...likeInput,
});

export const RandomUniformLike = defineOperator("RandomUniformLike", {
  attributes: { ...uniform, dtype: maybe(dataType()) },
  ...likeInput,
});

export const Bernoulli = defineOperator("Bernoulli", {
  attributes: { dtype: maybe(dataType()), seed },
  inputs: [input("input", FLOAT)],
  isRandom: true,
  types: ([x], { dtype }) => chosenType(dtype ?? x.type, [...NUMERIC, "bool"]),
  shapes: sameShape,
});

export const Multinomial = defineOperator("Multinomial", {
  attributes: { dtype: dataType("int32"), sample_size: int(1), seed },
  inputs: [input("input", FLOAT)],
  isRandom: true,
  types: (_, { dtype }) => chosenType(dtype, INDEX),
  shapes([{ dims }], { sample_size }) {
    check(
      dims.length === 2 && dims[1] !== 0,
      "the input must have shape [batch, classes], with at least one class",
    );
    return [[dims[0], sample_size]];
  },
});
