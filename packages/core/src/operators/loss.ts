import { check } from "../errors.ts";
import { choice, int, maybe } from "../graph/attributes.ts";
import { FLOAT, INDEX, input, like, optional } from "../graph/inputs.ts";
import { defineOperator, type Operand } from "../graph/operator.ts";
import type { Dims } from "../tensor/dims.ts";
import { LogSoftmax } from "./activation.ts";
import { checkShape } from "./operands.ts";

const attributes = { ignore_index: maybe(int()), reduction: choice(["none", "sum", "mean"], "mean") };

function lossDims([{ dims }, labels, weights]: readonly [Operand, Operand, Operand?], reduction: string): Dims {
  check(dims.length >= 2, "the scores must have a batch axis and a class axis");
  const samples = dims.toSpliced(1, 1);
  checkShape(labels, samples, "the labels");
  checkShape(weights, [dims[1]], "the weights");
  return reduction === "none" ? samples : [];
}

export const NegativeLogLikelihoodLoss = defineOperator("NegativeLogLikelihoodLoss", {
  attributes,
  inputs: [input("input", FLOAT), input("target", INDEX), optional("weight", like("input"))],
  shapes: (inputs, { reduction }) => [lossDims(inputs, reduction)],
});

export const SoftmaxCrossEntropyLoss = defineOperator("SoftmaxCrossEntropyLoss", {
  attributes,
  inputs: [input("scores", FLOAT), input("labels", INDEX), optional("weights", like("scores"))],
  outputs: 2,
  isAlwaysExpanded: true,
  shapes: (inputs, { reduction }) => [lossDims(inputs, reduction), inputs[0].dims],
  expand(build, [scores, labels, weights], given) {
    const logProbabilities = build.op(LogSoftmax, [scores], { axis: 1 });
    return [build.op(NegativeLogLikelihoodLoss, [logProbabilities, labels, weights], given), logProbabilities];
  },
});
