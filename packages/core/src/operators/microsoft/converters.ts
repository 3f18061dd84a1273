// What PyTorch, tf2onnx and skl2onnx write for operators that the standard lacks, as far as those
// expand.

import { check } from "../../errors.ts";
import { choice, int } from "../../graph/attributes.ts";
import { ANY_TENSOR, FLOAT, INDEX, input, like, optional, parameter } from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import { allAxes, differ, resolveAxis } from "../../tensor/dims.ts";
import { Add, Max, Mul } from "../arithmetic.ts";
import { reshape } from "../attention-parts.ts";
import { ConvTranspose } from "../convolution.ts";
import { axesFrom, deriveRange, rangeTo, reshapeTo, ruledShape } from "../derive.ts";
import { Gather } from "../gather.ts";
import { Neg, Sqrt } from "../maths.ts";
import { MatMul } from "../matmul.ts";
import { Pad, Transpose } from "../movement.ts";
import { ReduceSumSquare } from "../reduce.ts";
import { domain, expanded } from "./parts.ts";

/**
 * The distance of each row of A from each row of B. Like onnxruntime, it takes |a|² + |b|² - 2ab,
 * which is one product.
 */
export const CDist = defineOperator("CDist", {
  domain,
  attributes: { metric: choice(["sqeuclidean", "euclidean"], "sqeuclidean") },
  inputs: [input("A", FLOAT), input("B", like("A"))],
  shapes([a, b]) {
    check(a.dims.length === 2 && b.dims.length === 2, "A and B must be matrices");
    check(!differ(a.dims[1], b.dims[1]), "the rows of A and B must have the same length");
    return [[a.dims[0], b.dims[0]]];
  },
  expand(build, [a, b], { metric }, node) {
    const shape = ruledShape(build, node);
    const columns = build.op(Transpose, [b]);
    const normsOf = (matrix: Value, axis: number) =>
      build.op(ReduceSumSquare, [matrix, build.ints([axis])]);
    const products = build.op(MatMul, [build.op(Mul, [a, build.scalar(a, -2)]), columns]);
    const sum = build.op(Add, [build.op(Add, [products, normsOf(columns, 0)]), normsOf(a, 1)]);
    // Rounding may take the distance of a row from itself below zero.
    const squares = build.op(Max, [sum, build.scalar(a, 0)]);
    return [reshapeTo(build, metric === "euclidean" ? build.op(Sqrt, [squares]) : squares, shape)];
  },
});

/** The padding of a ConvTranspose is what it crops from its result. */
export const ConvTransposeWithDynamicPads = defineOperator("ConvTransposeWithDynamicPads", {
  ...expanded,
  attributes: ConvTranspose.attributes,
  inputs: [
    input("X", FLOAT),
    input("W", like("X")),
    parameter(optional("Pads", INDEX)),
    optional("B", like("X")),
  ],
  expand(build, [x, weights, pads, bias], attributes) {
    const takesPads = pads && attributes.auto_pad === "NOTSET";
    if (!takesPads) return [build.op(ConvTranspose, [x, weights, bias], attributes)];
    const whole = build.op(ConvTranspose, [x, weights, bias], { ...attributes, pads: undefined });
    return [build.op(Pad, [whole, build.op(Neg, [pads]), undefined, axesFrom(build, weights, 2)])];
  },
});

function countWindows(length: number, { size, step }: { size: number; step: number }): number {
  return Math.floor((length - size) / step) + 1;
}

/** PyTorch's `unfold`: the windows along one axis, each on a new last axis. */
export const UnfoldTensor = defineOperator("UnfoldTensor", {
  domain,
  attributes: { dim: int(-1), size: int(), step: int(1) },
  inputs: [input("input", ANY_TENSOR)],
  types([x], { size, step }) {
    check(size >= 1 && step >= 1, "size and step must be at least 1");
    return [x.type];
  },
  shapes([{ dims }], attributes) {
    const axis = resolveAxis(attributes.dim, dims.length);
    check(
      !(attributes.size > dims[axis]),
      () => `a window of ${attributes.size} does not fit axis ${axis}`,
    );
    return [[...dims.with(axis, countWindows(dims[axis], attributes)), attributes.size]];
  },
  expand(build, [x], attributes, node) {
    if (!x.dims || !node.outputs[0].dims) return undefined;
    const axis = resolveAxis(attributes.dim, x.dims.length);
    const shape = ruledShape(build, node);
    const windows = deriveRange(build, [x], (dims) =>
      Math.max(countWindows(dims[axis], attributes), 0),
    );
    const starts = build.op(Mul, [
      reshape(build, windows, [-1, 1]),
      build.scalar(windows, attributes.step),
    ]);
    const picks = build.op(Add, [starts, rangeTo(build, build.scalar(windows, attributes.size))]);
    const perm = [...allAxes(x.dims.length + 1).toSpliced(axis + 1, 1), axis + 1];
    return [
      reshapeTo(
        build,
        build.op(Transpose, [build.op(Gather, [x, picks], { axis })], { perm }),
        shape,
      ),
    ];
  },
});
