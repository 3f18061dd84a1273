import { broadcast, transpose, tryReshape } from "@sardonyx/core/internal";
import { Gemm, MatMul, Transpose } from "@sardonyx/core/operators";
import {
  allAxes,
  type Dims,
  isA,
  matMulGeometry,
  resolvePermutation,
  type Value,
} from "@sardonyx/core/plugin";
import { withRows } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { hasConsecutiveRows, type View } from "../plan/view.ts";
import { FLOAT32, fusingLowering, type Lowering } from "./define.ts";
import { EpilogueBuilder } from "./epilogue.ts";
import type { Link } from "./links.ts";
import { prepareMatrices } from "./matrices.ts";
import { multiplyPlainly, suitsPlainProduct } from "./plain-product.ts";
import { emitProducts } from "./product.ts";

/**
 * If a Transpose follows that keeps rows whole, as in attention, the result is laid out for it to
 * need no copy.
 */
export function allocateRows(
  plan: SegmentPlanner,
  result: Value,
  canWrite: (part: View) => boolean = hasConsecutiveRows,
): View {
  const rank = plan.dimsOf(result).length;
  const [reader] = result.readers;
  const perm = isA(reader, Transpose) && !result.isOutput ? reader.attributes.perm : undefined;
  const order =
    perm?.length === rank && perm.at(-1) === rank - 1
      ? resolvePermutation(perm, rank)
      : allAxes(rank);
  return plan.allocateInPlace(result, order, canWrite);
}

/** Sees the tensors of a matrix product as stacks of matrices with the same batch axes. */
export class Stacks {
  readonly geometry: ReturnType<typeof matMulGeometry>;

  constructor(aDims: Dims, bDims: Dims) {
    this.geometry = matMulGeometry(aDims, bDims);
  }

  /** For an A with consecutive rows. */
  left(a: View): View {
    const { batch, rows } = this.geometry;
    const matrices = a.dims.length === 1 ? (tryReshape(a, [1, a.dims[0]]) as View) : a;
    return broadcast(matrices, [...batch, rows, a.dims.at(-1) as number]);
  }

  /** A view with the dims of the result, if its rows are consecutive. */
  readonly asRows = (view: View): View | undefined => {
    const { batch, rows, columns, output } = this.geometry;
    // This only adds the axes of size 1 that a vector operand drops, so it cannot fail.
    const matrices =
      output.length === batch.length + 2
        ? view
        : (tryReshape(view, [...batch, rows, columns]) as View);
    return hasConsecutiveRows(matrices) ? matrices : undefined;
  };

  /** The same, if all rows of a matrix are also the same. */
  readonly asOneRow = (view: View): View | undefined => {
    const matrices = this.asRows(view);
    return this.geometry.rows === 1 || matrices?.strides.at(-2) === 0 ? matrices : undefined;
  };

  allocate(plan: SegmentPlanner, result: Value): View {
    return this.asRows(allocateRows(plan, result, (part) => !!this.asRows(part))) as View;
  }
}

interface Operands {
  readonly a: View;
  readonly bDims: Dims;
  readonly packedB: View;
  /** Gemm's C. */
  readonly addend?: View;
}

function multiply(
  plan: SegmentPlanner,
  { a, bDims, packedB, addend }: Operands,
  output: Value,
  tail: readonly Link[],
): number {
  const stacks = new Stacks(a.dims, bDims);
  const builder = new EpilogueBuilder(plan, output, tail);
  const given = addend && withRows(plan, broadcast(addend, stacks.geometry.output));
  const bias = given ? stacks.asOneRow(given) : builder.takeOperand("add", stacks.asOneRow);
  const residual = given && !bias ? given : builder.takeOperand("add", stacks.asRows);
  const epilogue = builder.takeSteps();
  const left = stacks.left(withRows(plan, a));
  const c = stacks.allocate(plan, builder.output);
  emitProducts(plan, {
    c,
    a: left,
    b: packedB,
    bias,
    residual,
    depth: stacks.geometry.depth,
    epilogue,
  });
  return builder.fused;
}

export const products: readonly Lowering[] = [
  fusingLowering(MatMul, {
    types: ["float32", "float64", "int32", "int64"],
    prepare({ inputs: [a, b], outputs: [output] }, weights) {
      const packedB = b.type === "float32" && prepareMatrices(weights, b);
      return (plan, tail) => {
        if (!packedB || (!b.constant && suitsPlainProduct(plan.viewOf(a), plan.viewOf(b)))) {
          multiplyPlainly(plan, plan.viewOf(a), plan.viewOf(b), output);
          return 0;
        }
        return multiply(
          plan,
          { a: plan.viewOf(a), bDims: plan.dimsOf(b), packedB: packedB(plan) },
          output,
          tail,
        );
      };
    },
  }),

  fusingLowering(Gemm, {
    types: FLOAT32,
    limitation({ inputs: [, b, c], attributes: { alpha, beta } }) {
      const isPlain = alpha === 1 && (!c || beta === 1) && (b.dims?.length ?? 2) === 2;
      return !isPlain && "it only for matrices, and without scaling";
    },
    prepare({ inputs: [a, b, c], outputs: [output], attributes: { transA, transB } }, weights) {
      const oriented = (view: View, isTransposed: boolean) =>
        isTransposed ? transpose(view, [1, 0]) : view;
      const packedB = prepareMatrices(weights, b, transB);
      return (plan, tail) => {
        const [left, right] = [
          oriented(plan.viewOf(a), transA),
          !b.constant && !c && oriented(plan.viewOf(b), transB),
        ];
        if (right && suitsPlainProduct(left, right)) {
          multiplyPlainly(plan, left, right, output);
          return 0;
        }
        const bDims = transB ? plan.dimsOf(b).toReversed() : plan.dimsOf(b);
        const operands = { a: left, bDims, packedB: packedB(plan) };
        return multiply(plan, { ...operands, addend: c && plan.viewOf(c) }, output, tail);
      };
    },
  }),
];
