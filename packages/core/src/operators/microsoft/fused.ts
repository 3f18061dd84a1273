// onnxruntime's names for a few standard operators in a row.

import { checkBroadcastsTo } from "../../geometry/broadcast.ts";
import { float } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { FLOAT, input, like, optional } from "../../graph/inputs.ts";
import { defineOperator, type Operand, sameShape } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import type { Dims } from "../../tensor/dims.ts";
import { Gelu, Swish } from "../activation.ts";
import { Add, Sub } from "../arithmetic.ts";
import { plus } from "../attention-parts.ts";
import { LayerNormalization, SimplifiedLayerNormalization } from "../normalisation.ts";
import { checkShape } from "../operands.ts";
import { domain } from "./parts.ts";

function checkVectors({ dims }: Operand, vectors: readonly (Operand | undefined)[]): void {
  for (const vector of vectors) checkShape(vector, dims.slice(-1), "a scale or bias");
}

function biasedGelu(name: string, approximate: string) {
  return defineOperator(name, {
    domain,
    inputs: [input("X", FLOAT), optional("bias", like("X"))],
    isAlwaysExpanded: true,
    shapes([x, bias]) {
      checkVectors(x, [bias]);
      return [x.dims];
    },
    expand: (build, [x, bias]) => [build.op(Gelu, [plus(build, x, bias)], { approximate })],
  });
}

export const MicrosoftGelu = biasedGelu("Gelu", "none");
export const BiasGelu = biasedGelu("BiasGelu", "none");
export const FastGelu = biasedGelu("FastGelu", "tanh");

export const QuickGelu = defineOperator("QuickGelu", {
  domain,
  attributes: { alpha: float(1.702) },
  inputs: [input("X", FLOAT)],
  isAlwaysExpanded: true,
  shapes: sameShape,
  expand: (build, [x], attributes) => [build.op(Swish, [x], attributes)],
});

const skipInputs = [
  input("input", FLOAT),
  input("skip", like("input")),
  input("gamma", like("input")),
] as const;

/** The outputs are the result, the mean, the inverse deviation, and the sum that was normalised. */
const skipRules = {
  domain,
  attributes: { epsilon: float(1e-12) },
  outputs: 4,
  types: ([{ type }]: readonly [Pick<Value, "type">, ...unknown[]]) =>
    [type, "float32", "float32", type] as const,
  shapes([x, skip, ...vectors]: readonly [Operand, Operand, ...(Operand | undefined)[]]): Dims[] {
    checkBroadcastsTo(skip.dims, x.dims, "skip");
    checkVectors(x, vectors);
    const statistics = [...x.dims.slice(0, -1), 1];
    return [x.dims, statistics, statistics, x.dims];
  },
};

function skipSum(build: Builder, x: Value, skip: Value, bias: Value | undefined): Value {
  return build.op(Add, [plus(build, x, bias), skip]);
}

export const SkipLayerNormalization = defineOperator("SkipLayerNormalization", {
  ...skipRules,
  inputs: [...skipInputs, optional("beta", like("input")), optional("bias", like("input"))],
  expand(build, [x, skip, gamma, beta, bias], attributes) {
    const sum = skipSum(build, x, skip, bias);
    return [...build.ops(LayerNormalization, [sum, gamma, beta], attributes, 3), sum];
  },
});

export const SkipSimplifiedLayerNormalization = defineOperator("SkipSimplifiedLayerNormalization", {
  ...skipRules,
  inputs: [...skipInputs, optional("bias", like("input"))],
  expand(build, [x, skip, gamma, bias], attributes) {
    const sum = skipSum(build, x, skip, bias);
    const [y, inverse] = build.ops(SimplifiedLayerNormalization, [sum, gamma], attributes, 2);
    const noMean = build.op(Sub, [inverse, inverse]);
    return [y, noMean, inverse, sum];
  },
});
