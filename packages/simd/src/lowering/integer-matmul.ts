import { type DataType, Tensor } from "@sardonyx/core";
import { broadcast } from "@sardonyx/core/internal";
import { MatMulInteger, QLinearMatMul } from "@sardonyx/core/operators";
import { type Dims, matrixScaleDims, sizeOf, type Value } from "@sardonyx/core/plugin";
import { copied, dense, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import type { Weights } from "../weights.ts";
import { fusingLowering, type Lowering, lowering } from "./define.ts";
import { dynamicLevels } from "./dynamic-quantise.ts";
import { EpilogueBuilder, NO_EPILOGUE } from "./epilogue.ts";
import {
  asVector,
  asWords,
  fillsWords,
  requantisingFactors,
  viewAsWords,
  weightZeroPoints,
} from "./integer-operands.ts";
import { Stacks } from "./matmul.ts";
import { MATRIX } from "./matrices.ts";
import { narrowWeights } from "./narrow-weights.ts";
import { packMatrix } from "./pack.ts";
import { emitProducts, type Products } from "./product.ts";
import { BYTES, centring, levelling } from "./quantise.ts";
import { compute, type Step } from "./steps.ts";

type Quantised = readonly [data: Value, zero: Value | undefined];

/** The operands of a product other than its result. The vectors have a value for each column. */
type Operands = Pick<Products, "a" | "b" | "elements" | "zeroPoints" | "wholeBias" | "aZeroPoint">;
type OperandsIn = (plan: SegmentPlanner, stacks: Stacks) => Operands;

type WordType = "int8" | "int16";

/**
 * A as words of `type`. `steps` say how its levels change on the way, unless its producer can write
 * the words itself. The three products of an attention layer read one input, which is converted
 * once for all of them.
 */
function wordsOf(
  plan: SegmentPlanner,
  [a, zero]: Quantised,
  dims: Dims,
  type: WordType,
  steps: () => Step[],
): View {
  const byZeroPoint = plan.remember(a, type, () => new Map<Value | undefined, View>());
  const known = byZeroPoint.get(zero);
  if (known) return known;
  const levels = fillsWords(dims, type) ? dynamicLevels(plan, [a, zero], type) : undefined;
  const words = levels
    ? viewAsWords(levels, dims)
    : asWords(plan, reshaped(plan, plan.viewOf(a), dims), steps(), type);
  byZeroPoint.set(zero, words);
  return words;
}

/** Any weights, by an A that has lost its zero point. */
function inPairs([a, aZero]: Quantised, [b, bZero]: Quantised, weights: Weights): OperandsIn {
  const packedB = weights.packed(b, MATRIX, packMatrix);
  return (plan, { geometry }) => {
    const pairs = wordsOf(plan, [a, aZero], geometry.a, "int16", () =>
      centring(
        aZero &&
          reshaped(
            plan,
            plan.viewOf(aZero),
            matrixScaleDims(geometry.a, plan.dimsOf(aZero), "rows"),
          ),
      ),
    );
    return {
      a: pairs,
      b: packedB(plan),
      zeroPoints: weightZeroPoints(plan, b, bZero, geometry.columns),
    };
  };
}

/**
 * Weights of a narrow enough range, by a signed A. What A still has of a zero point is made up for
 * by the sums of the columns.
 */
function inQuads(
  [a, aZero]: Quantised,
  [b, bZero]: Quantised,
  weights: Weights,
): OperandsIn | undefined {
  const { largestQuadLevel } = weights.host;
  const applies = largestQuadLevel > 0 && (!aZero || isScalar(aZero)) && (!bZero || bZero.constant);
  const matrix = b.constant;
  if (!applies || !matrix) return undefined;
  const less = `less ${bZero?.constant?.data}`;
  const narrow = weights.survey(matrix, less, (given) =>
    narrowWeights(given, bZero?.constant, largestQuadLevel),
  );
  if (!narrow) return undefined;
  const packedB = weights.derived(
    matrix,
    `quads of ${b.dims}`,
    () => narrow.words(matrix),
    packMatrix,
  );
  const [zeroPoints, sums] = [narrow.zeroPoints, narrow.sums].map((vector, index) =>
    weights.derived(matrix, `column vector ${index} of ${b.dims} ${less}`, () => vector, copied),
  );
  const shift = a.type === "uint8" ? 128 : 0;
  return (plan, { geometry }) => {
    const quads = wordsOf(plan, [a, aZero], geometry.a, "int8", () => [
      { binary: "sub", other: shift },
    ]);
    const aZeroPoint = aZero
      ? plan.viewOf(aZero)
      : plan.table(new Tensor(a.type as DataType, [0], []));
    return { a: quads, b: packedB, elements: "quads", zeroPoints, wholeBias: sums, aZeroPoint };
  };
}

type Results = Pick<Products, "c" | "factors" | "bias" | "residual" | "epilogue">;

/** Emits a product of operands that are ready. The vectors have a value for each column. */
function multiply(
  plan: SegmentPlanner,
  stacks: Stacks,
  operands: Operands,
  results: Results,
): void {
  const { c, factors, bias, residual, epilogue } = results;
  const { a, b, elements, zeroPoints, wholeBias, aZeroPoint } = operands;
  const forAllRows = (vector: View | undefined) => vector && broadcast(vector, c.dims);
  emitProducts(plan, {
    c,
    a: stacks.left(a),
    b,
    elements,
    depth: a.dims[a.dims.length - 1],
    factors: forAllRows(factors),
    zeroPoints: forAllRows(zeroPoints),
    wholeBias: forAllRows(wholeBias),
    aZeroPoint,
    bias,
    residual,
    epilogue,
  });
}

function prepareOperands(a: Quantised, b: Quantised, weights: Weights): OperandsIn {
  return inQuads(a, b, weights) ?? inPairs(a, b, weights);
}

/** A view of the result's dims as one factor for each column, or one for all, if it is that. */
function asFactors(plan: SegmentPlanner, view: View): View | undefined {
  const row = asVector(view, view.dims.length - 1);
  return row && (row.strides[0] === 0 ? row : dense(plan, row));
}

function isVector(value: Value | undefined): boolean {
  return !value || (value.dims !== undefined && sizeOf(value.dims, 0, value.dims.length - 1) === 1);
}

function isScalar({ dims }: Value): boolean {
  return dims !== undefined && sizeOf(dims) === 1;
}

const FORM_LIMITATION = "it only with one scale for each tensor, or for each column of B";

export const integerProducts: readonly Lowering[] = [
  fusingLowering(MatMulInteger, {
    types: BYTES,
    limitation: ({ inputs: [, , , bZero] }) => !isVector(bZero) && FORM_LIMITATION,
    prepare({ inputs: [a, b, aZero, bZero], outputs: [y] }, weights) {
      const operandsIn = prepareOperands([a, aZero], [b, bZero], weights);
      return (plan, tail) => {
        const stacks = new Stacks(plan.dimsOf(a), plan.dimsOf(b));
        const operands = operandsIn(plan, stacks);
        const builder = new EpilogueBuilder(plan, y, tail);
        if (!builder.takeUnary("convert")) {
          multiply(plan, stacks, operands, { c: stacks.allocate(plan, y), epilogue: NO_EPILOGUE });
          return 0;
        }
        const hasColumns = plan.dimsOf(b).length > 1;
        const given = hasColumns
          ? builder.takeOperand("mul", (view) => asFactors(plan, view))
          : undefined;
        const factors = given ?? plan.table(new Tensor("float32", [1]));
        const bias = builder.takeOperand("add", stacks.asOneRow);
        const residual = builder.takeOperand("add", stacks.asRows);
        const epilogue = builder.takeSteps();
        multiply(plan, stacks, operands, {
          c: stacks.allocate(plan, builder.output),
          factors,
          bias,
          residual,
          epilogue,
        });
        return builder.fused;
      };
    },
  }),

  lowering(QLinearMatMul, {
    types: BYTES,
    limitation({ inputs: [, aScale, , b, bScale, bZero, yScale, yZero] }) {
      if (![b, yZero].every(({ type }) => type.endsWith("int8"))) {
        return "it only for int8 and uint8";
      }
      return (
        !([aScale, yScale, yZero].every(isScalar) && [bScale, bZero].every(isVector)) &&
        FORM_LIMITATION
      );
    },
    prepare(
      { inputs: [a, aScale, aZero, b, bScale, bZero, yScale, yZero], outputs: [y] },
      weights,
    ) {
      const operandsIn = prepareOperands([a, aZero], [b, bZero], weights);
      return (plan) => {
        const stacks = new Stacks(plan.dimsOf(a), plan.dimsOf(b));
        const operands = operandsIn(plan, stacks);
        const { type, dims } = plan.operandOf(y);
        const factors = requantisingFactors(
          plan,
          [aScale, bScale, yScale],
          stacks.geometry.columns,
        );
        const scaled = plan.temporary("float32", dims);
        multiply(plan, stacks, operands, {
          c: stacks.asRows(scaled) as View,
          factors,
          epilogue: NO_EPILOGUE,
        });
        plan.bind(
          y,
          compute(plan, scaled, levelling(reshaped(plan, plan.viewOf(yZero), [])), type),
        );
      };
    },
  }),
];
