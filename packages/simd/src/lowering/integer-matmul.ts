import { Tensor } from "@sardonyx/core";
import { MatMulInteger, QLinearMatMul } from "@sardonyx/core/operators";
import { matrixScaleDims, sizeOf, type Value } from "@sardonyx/core/plugin";
import { reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { broadcast, restride, type View } from "../plan/view.ts";
import type { Weights } from "../weights.ts";
import { type Lowering, lowering } from "./define.ts";
import { EpilogueBuilder, NO_EPILOGUE } from "./epilogue.ts";
import { centredPairs, perColumn, requantisingFactors, weightZeroPoints } from "./integer-operands.ts";
import { MATRIX, Stacks } from "./matmul.ts";
import { packMatrix } from "./pack.ts";
import { emitProducts } from "./product.ts";
import { BYTES, levelling } from "./quantise.ts";
import { compute } from "./steps.ts";

type Quantised = readonly [data: Value, zero: Value | undefined];

/** The three products of an attention layer read one input, which is centred once for all of them. */
const centredViews = new WeakMap<View, { zero: Value | undefined; pairs: View }>();

function centredRows(plan: SegmentPlanner, [a, zero]: Quantised, stacks: Stacks): View {
  const view = plan.viewOf(a);
  const known = centredViews.get(view);
  if (known && known.zero === zero) return known.pairs;
  const zeroDims = zero && matrixScaleDims(stacks.geometry.a, plan.dimsOf(zero), "rows");
  const pairs = centredPairs(
    plan,
    reshaped(plan, view, stacks.geometry.a),
    zeroDims && reshaped(plan, plan.viewOf(zero), zeroDims),
  );
  centredViews.set(view, { zero, pairs });
  return pairs;
}

/** Returns a function that gives what every integer product of these operands has in common. */
function prepareOperands(a: Quantised, [b, bZero]: Quantised, weights: Weights) {
  const packedB = weights.packed(b, MATRIX, packMatrix);
  return (plan: SegmentPlanner) => {
    const stacks = new Stacks(plan.dimsOf(a[0]), plan.dimsOf(b));
    const { batch, rows, depth, columns } = stacks.geometry;
    const forAllRows = (vector: View | undefined) => vector && broadcast(vector, [...batch, rows, columns]);
    const zeroPoints = forAllRows(weightZeroPoints(plan, b, bZero, columns));
    const left = stacks.left(centredRows(plan, a, stacks));
    return { stacks, forAllRows, operands: { a: left, b: packedB(plan), zeroPoints, depth: Math.ceil(depth / 2) } };
  };
}

function isVector(value: Value | undefined): boolean {
  return !value || (value.dims !== undefined && sizeOf(value.dims, 0, value.dims.length - 1) === 1);
}

function isScalar({ dims }: Value): boolean {
  return dims !== undefined && sizeOf(dims) === 1;
}

const LACKS_FORM = "it only with one scale for each tensor, or for each column of B";

export const integerProducts: readonly Lowering[] = [
  lowering(MatMulInteger, {
    types: BYTES,
    takesTail: true,
    lacks: ({ inputs: [, , , bZero] }) => !isVector(bZero) && LACKS_FORM,
    prepare({ inputs: [a, b, aZero, bZero], outputs: [y] }, weights) {
      const operandsIn = prepareOperands([a, aZero], [b, bZero], weights);
      return (plan, tail) => {
        const { stacks, forAllRows, operands } = operandsIn(plan);
        const builder = new EpilogueBuilder(plan, y, tail);
        if (!builder.takeUnary("convert")) {
          return emitProducts(plan, { ...operands, c: stacks.allocate(plan, y), epilogue: NO_EPILOGUE });
        }
        const { columns } = stacks.geometry;
        const asFactors = (view: View) => {
          const isOneRow = view.dims.every(
            (size, axis) => size === 1 || view.strides[axis] === 0 || axis === view.dims.length - 1,
          );
          if (!isOneRow || view.dims.at(-1) !== columns || plan.dimsOf(b).length === 1) return undefined;
          return perColumn(
            plan,
            restride(view, { dims: [columns], strides: view.strides.slice(-1), offset: view.offset }),
            columns,
          );
        };
        const factors =
          builder.takeOperand("mul", asFactors) ?? perColumn(plan, plan.table(new Tensor("float32", [1])), columns);
        const bias = builder.takeOperand("add", stacks.asOneRow);
        const residual = builder.takeOperand("add", stacks.asRows);
        const epilogue = builder.takeSteps();
        const c = stacks.allocate(plan, builder.output);
        emitProducts(plan, { ...operands, c, factors: forAllRows(factors), bias, residual, epilogue });
      };
    },
  }),

  lowering(QLinearMatMul, {
    types: BYTES,
    lacks({ inputs: [, aScale, , b, bScale, bZero, yScale, yZero] }) {
      if (![b, yZero].every(({ type }) => type.endsWith("int8"))) return "it only for int8 and uint8";
      return !([aScale, yScale, yZero].every(isScalar) && [bScale, bZero].every(isVector)) && LACKS_FORM;
    },
    prepare({ inputs: [a, aScale, aZero, b, bScale, bZero, yScale, yZero], outputs: [y] }, weights) {
      const operandsIn = prepareOperands([a, aZero], [b, bZero], weights);
      return (plan) => {
        const { stacks, forAllRows, operands } = operandsIn(plan);
        const { type, dims } = plan.operandOf(y);
        const factors = forAllRows(requantisingFactors(plan, [aScale, bScale, yScale], stacks.geometry.columns));
        const scaled = plan.temporary("float32", dims);
        emitProducts(plan, { ...operands, c: stacks.asRows(scaled) as View, factors, epilogue: NO_EPILOGUE });
        plan.bind(y, compute(plan, scaled, levelling(type, reshaped(plan, plan.viewOf(yZero), [])), type));
      };
    },
  }),
];
