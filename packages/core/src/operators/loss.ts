import { check } from "../errors.ts";
import { choice, int, maybe } from "../graph/attributes.ts";
import { FLOAT, INDEX, input, like, optional } from "../graph/inputs.ts";
import { defineOperator, type Operand } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import type { Dims } from "../tensor/dims.ts";
import { LogSoftmax } from "./activation.ts";
import { Div, Mul } from "./arithmetic.ts";
import { Cast } from "./cast.ts";
import { deriveRange, reshapeTo, ruledShape, withinRange } from "./derive.ts";
import { Gather, GatherElements } from "./gather.ts";
import { Equal, Where } from "./logic.ts";
import { Neg } from "./maths.ts";
import { Expand } from "./movement.ts";
import { checkShape } from "./operands.ts";
import { ReduceSum } from "./reduce.ts";
import { Shape, Squeeze, Unsqueeze } from "./shape.ts";

const attributes = {
  ignore_index: maybe(int()),
  reduction: choice(["none", "sum", "mean"], "mean"),
};

function lossDims(
  [{ dims }, labels, weights]: readonly [Operand, Operand, Operand?],
  reduction: string,
): Dims {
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
  expand(build, [x, target, weights], { ignore_index, reduction }, node) {
    const shape = ruledShape(build, node);
    const labels = build.op(Cast, [target], { to: "int64" });
    const isIgnored =
      ignore_index === undefined
        ? undefined
        : build.op(Equal, [labels, build.scalar(labels, ignore_index)]);
    const unlessIgnored = (value: Value) =>
      isIgnored ? build.op(Where, [isIgnored, build.scalar(value, 0), value]) : value;
    const classes = withinRange(
      build,
      unlessIgnored(labels),
      deriveRange(build, [x], (dims) => dims[1]),
    );
    const second = build.ints([1]);
    const picked = build.op(Squeeze, [
      build.op(GatherElements, [x, build.op(Unsqueeze, [classes, second])], { axis: 1 }),
      second,
    ]);
    const shares = weights
      ? build.op(Gather, [weights, classes])
      : build.op(Expand, [build.scalar(x, 1), build.op(Shape, [classes])]);
    const losses = unlessIgnored(build.op(Neg, [build.op(Mul, [picked, shares])]));
    const sumOf = (value: Value) => build.op(ReduceSum, [value], { keepdims: false });
    const total = reduction === "none" ? losses : sumOf(losses);
    return [
      reshapeTo(
        build,
        reduction === "mean" ? build.op(Div, [total, sumOf(unlessIgnored(shares))]) : total,
        shape,
      ),
    ];
  },
});

export const SoftmaxCrossEntropyLoss = defineOperator("SoftmaxCrossEntropyLoss", {
  attributes,
  inputs: [input("scores", FLOAT), input("labels", INDEX), optional("weights", like("scores"))],
  outputs: 2,
  isAlwaysExpanded: true,
  shapes: (inputs, { reduction }) => [lossDims(inputs, reduction), inputs[0].dims],
  expand(build, [scores, labels, weights], given) {
    const logProbabilities = build.op(LogSoftmax, [scores], { axis: 1 });
    return [
      build.op(NegativeLogLikelihoodLoss, [logProbabilities, labels, weights], given),
      logProbabilities,
    ];
  },
});
