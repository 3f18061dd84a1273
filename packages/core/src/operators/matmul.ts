import { check } from "../errors.ts";
import { checkBroadcastsTo } from "../geometry/broadcast.ts";
import { matMulGeometry } from "../geometry/matmul.ts";
import { flag, float } from "../graph/attributes.ts";
import { input, like, NUMERIC, optional } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { type DataType, isFloat } from "../tensor/data-types.ts";
import { Add, Mul } from "./arithmetic.ts";
import { Cast } from "./cast.ts";
import { Transpose } from "./movement.ts";

export const MatMul = defineOperator("MatMul", {
  inputs: [input("A", NUMERIC), input("B", like("A"))],
  shapes: ([a, b]) => [matMulGeometry(a.dims, b.dims).output],
});

export const Gemm = defineOperator("Gemm", {
  attributes: { alpha: float(1), beta: float(1), transA: flag(false), transB: flag(false) },
  inputs: [input("A", NUMERIC), input("B", like("A")), optional("C", like("A"))],
  shapes([a, b, c], { transA, transB }) {
    check(a.dims.length === 2 && b.dims.length === 2, "A and B must be matrices");
    const { output } = matMulGeometry(
      transA ? a.dims.toReversed() : a.dims,
      transB ? b.dims.toReversed() : b.dims,
    );
    if (c) checkBroadcastsTo(c.dims, output, "C");
    return [output];
  },
  expand(build, [a, b, c], { alpha, beta, transA, transB }) {
    // Integers are scaled by a fraction in float64.
    const areWhole = Number.isInteger(alpha) && Number.isInteger(beta);
    const to = isFloat(a.type as DataType) || areWhole ? a.type : "float64";
    const transposed = (matrix: Value, isWanted: boolean) =>
      isWanted ? build.op(Transpose, [matrix]) : matrix;
    const scaled = (term: Value, factor: number) => {
      const converted = build.op(Cast, [term], { to });
      return factor === 1 ? converted : build.op(Mul, [converted, build.scalar(converted, factor)]);
    };
    const product = scaled(build.op(MatMul, [transposed(a, transA), transposed(b, transB)]), alpha);
    const sum = c && beta !== 0 ? build.op(Add, [product, scaled(c, beta)]) : product;
    return [build.op(Cast, [sum], { to: a.type })];
  },
});
