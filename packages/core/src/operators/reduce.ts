import { check } from "../errors.ts";
import { broadcastView } from "../geometry/broadcast.ts";
import { reducedAxes, reducedDims } from "../geometry/reduce.ts";
import { denseView } from "../geometry/views.ts";
import { flag, int } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { INDEX, input, NUMERIC, optional, parameter } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { cast } from "../tensor/cast.ts";
import { type DataType, isFloat } from "../tensor/data-types.ts";
import { type Dims, resolveAxis, sizeOf, unknownDims } from "../tensor/dims.ts";
import { elementsOf, fromElements, newElements, numbersOf } from "../tensor/elements.ts";
import { walker } from "../tensor/strided.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { Mul } from "./arithmetic.ts";
import { Abs, Log, Sqrt } from "./maths.ts";
import { checkCount } from "./operands.ts";

/** Builds a reduction of floats from `sum`, which adds over the node's axes. */
type FromSum = (build: Builder, x: Value, sum: (terms: Value) => Value) => Value;

type Compute = (x: Tensor, axes: readonly number[], dims: Dims) => Tensor;

function reduction(
  name: string,
  types: readonly DataType[] = NUMERIC,
  fromSum?: FromSum,
  compute?: Compute,
) {
  return defineOperator(name, {
    attributes: { keepdims: flag(true), noop_with_empty_axes: flag(false) },
    inputs: [input("data", types), parameter(optional("axes", INDEX))],
    shapes([{ dims }, axes], { keepdims, noop_with_empty_axes }) {
      if (axes && !axes.constant && sizeOf(axes.dims) !== 0) {
        return [unknownDims(keepdims ? dims.length : dims.length - sizeOf(axes.dims))];
      }
      return [
        reducedDims(dims, reducedAxes(dims.length, axes?.constant, noop_with_empty_axes), keepdims),
      ];
    },
    evaluate:
      compute &&
      (([x, axes], { noop_with_empty_axes }, [dims]) => [
        compute(x, reducedAxes(x.dims.length, axes, noop_with_empty_axes), dims),
      ]),
    expand(build, [x, axes], attributes): Value[] | undefined {
      if (!fromSum || !isFloat(x.type as DataType)) return undefined;
      return [fromSum(build, x, (terms) => build.op(ReduceSum, [terms, axes], attributes))];
    },
  });
}

const sumOfSquares: FromSum = (build, x, sum) => sum(build.op(Mul, [x, x]));

function sumOver(x: Tensor, axes: readonly number[], dims: Dims): Tensor {
  const terms = isFloat(x.type) ? cast(x, "float64") : x;
  const nextPlace = walker(broadcastView(denseView(reducedDims(x.dims, axes, true)), x.dims));
  const sums = newElements<number>(terms.type, sizeOf(dims));
  for (const term of elementsOf<number>(terms)) sums[nextPlace()] += term;
  return cast(fromElements(terms.type, sums, dims), x.type);
}

/** Core can evaluate it, since that is how a decoder finds the length of its attention mask. */
export const ReduceSum = reduction("ReduceSum", NUMERIC, undefined, sumOver);
export const ReduceMean = reduction("ReduceMean");
export const ReduceProd = reduction("ReduceProd");
export const ReduceMax = reduction("ReduceMax", [...NUMERIC, "bool"]);
export const ReduceMin = reduction("ReduceMin", [...NUMERIC, "bool"]);
export const ReduceLogSumExp = reduction("ReduceLogSumExp");
export const ReduceSumSquare = reduction("ReduceSumSquare", NUMERIC, sumOfSquares);
export const ReduceL1 = reduction("ReduceL1", NUMERIC, (build, x, sum) => sum(build.op(Abs, [x])));
export const ReduceL2 = reduction("ReduceL2", NUMERIC, (build, x, sum) =>
  build.op(Sqrt, [sumOfSquares(build, x, sum)]),
);
export const ReduceLogSum = reduction("ReduceLogSum", NUMERIC, (build, x, sum) =>
  build.op(Log, [sum(x)]),
);

/** A NaN counts as the extreme, as in NumPy and PyTorch. */
function argExtreme(name: string) {
  return defineOperator(name, {
    attributes: { axis: int(0), keepdims: flag(true), select_last_index: flag(false) },
    inputs: [input("data", NUMERIC)],
    types: () => ["int64"],
    shapes([{ dims }], attributes) {
      const axis = resolveAxis(attributes.axis, dims.length);
      check(dims[axis] !== 0, () => `axis ${axis} is empty`);
      return [reducedDims(dims, [axis], attributes.keepdims)];
    },
  });
}

export const ArgMax = argExtreme("ArgMax");
export const ArgMin = argExtreme("ArgMin");

function cumulative(name: string) {
  return defineOperator(name, {
    attributes: { exclusive: flag(false), reverse: flag(false) },
    inputs: [input("x", NUMERIC), parameter(input("axis", INDEX))],
    shapes([{ dims }, axis]) {
      checkCount(axis, 1, "axis");
      if (axis.constant) resolveAxis(numbersOf(axis.constant)[0], dims.length);
      return [dims];
    },
  });
}

export const CumSum = cumulative("CumSum");
export const CumProd = cumulative("CumProd");
