import { Gemm, MatMul, Transpose } from "@sardonyx/core/operators";
import { allAxes, type Dims, isA, matMulGeometry, resolvePermutation, type Value } from "@sardonyx/core/plugin";
import { dense } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { broadcast, hasConsecutiveRows, type Order, transpose, tryReshape, type View } from "../plan/view.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { EpilogueBuilder } from "./epilogue.ts";
import type { Link } from "./links.ts";
import { emitProducts, packMatrix } from "./product.ts";

interface Operands {
  readonly a: View;
  readonly bDims: Dims;
  readonly packedB: View;
  /** Gemm's C. */
  readonly addend?: View;
}

/** If a Transpose follows that keeps rows whole, as in attention, the result is laid out for it to need no copy. */
function orderFor(output: Value, rank: number): Order {
  const [reader] = output.readers;
  const order =
    isA(reader, Transpose) && !output.isOutput ? resolvePermutation(reader.attributes.perm, rank) : undefined;
  return order?.at(-1) === rank - 1 ? order : allAxes(rank);
}

function multiply(plan: SegmentPlanner, { a, bDims, packedB, addend }: Operands, output: Value, tail: Link[]): void {
  const geometry = matMulGeometry(a.dims, bDims);
  const { batch, rows, depth, columns } = geometry;
  const withRows = (view: View) => (hasConsecutiveRows(view) ? view : dense(plan, view));
  // This only adds the axes of size 1 that a vector operand drops, so it cannot fail.
  const asMatrices = (view: View) => tryReshape(view, [...batch, rows, columns]) as View;
  const asResidual = (view: View) => (hasConsecutiveRows(asMatrices(view)) ? asMatrices(view) : undefined);
  const asBias = (view: View) => (rows === 1 || asMatrices(view).strides.at(-2) === 0 ? asResidual(view) : undefined);

  const builder = new EpilogueBuilder(plan, output, tail);
  const given = addend && withRows(broadcast(addend, geometry.output));
  const bias = given ? asBias(given) : builder.takeAddend(asBias);
  const residual = given && !bias ? given : builder.takeAddend(asResidual);
  const epilogue = builder.takeSteps();

  const left = broadcast(tryReshape(withRows(a), geometry.a) as View, [...batch, rows, depth]);
  const order = orderFor(builder.output, geometry.output.length);
  const c = asMatrices(plan.allocateInPlace(builder.output, order, (part) => !!asResidual(part)));
  emitProducts(plan, { c, a: left, b: packedB, bias, residual, depth, epilogue });
}

function asMatrix(b: View): View {
  return b.dims.length === 1 ? (tryReshape(b, [b.dims[0], 1]) as View) : b;
}

export const products: readonly Lowering[] = [
  lowering(MatMul, {
    types: FLOAT32,
    takesTail: true,
    prepare({ inputs: [a, b], outputs: [output] }, weights) {
      const packedB = weights.packed(b, "matrix", (plan, source) => packMatrix(plan, asMatrix(source)));
      return (plan, tail) =>
        multiply(plan, { a: plan.viewOf(a), bDims: plan.dimsOf(b), packedB: packedB(plan) }, output, tail);
    },
  }),

  lowering(Gemm, {
    types: FLOAT32,
    takesTail: true,
    lacks: ({ inputs: [, b, c], attributes: { alpha, beta } }) =>
      (alpha !== 1 || (c && beta !== 1) || (b.dims && b.dims.length !== 2)) &&
      "it only for matrices, and without scaling",
    prepare({ inputs: [a, b, c], outputs: [output], attributes: { transA, transB } }, weights) {
      const oriented = (view: View, isTransposed: boolean) => (isTransposed ? transpose(view, [1, 0]) : view);
      const form = transB ? "transposed matrix" : "matrix";
      const packedB = weights.packed(b, form, (plan, source) => packMatrix(plan, oriented(source, transB)));
      return (plan, tail) => {
        const bDims = transB ? plan.dimsOf(b).toReversed() : plan.dimsOf(b);
        const operands = {
          a: oriented(plan.viewOf(a), transA),
          bDims,
          packedB: packedB(plan),
          addend: c && plan.viewOf(c),
        };
        multiply(plan, operands, output, tail);
      };
    },
  }),
];
