import type { DataType } from "@sardonyx/core";
import {
  ArgMax,
  ArgMin,
  CumProd,
  CumSum,
  ReduceL1,
  ReduceL2,
  ReduceLogSum,
  ReduceLogSumExp,
  ReduceMax,
  ReduceMean,
  ReduceMin,
  ReduceProd,
  ReduceSum,
  ReduceSumSquare,
} from "@sardonyx/core/operators";
import {
  cast,
  type Elements,
  elementsOf,
  fromElements,
  isFloat,
  newElements,
  numbersOf,
  reducedAxes,
  resolveAxis,
  sizeOf,
} from "@sardonyx/core/plugin";
import { type Kernel, kernel } from "../kernel.ts";
import { type Combination, combinerOf, wholeElement } from "../support/combine.ts";
import { larger, smaller } from "../support/functions.ts";
import { reduceLanes } from "../support/lanes.ts";
import { limitsOf } from "../support/limits.ts";
import { fold, isNewMax, maxOf, meanOf, sumOf } from "../support/statistics.ts";

interface Reducer {
  readonly float: (lane: Elements<number>) => number;
  /**
   * Exact, for integers and bool. Without it they are reduced in float64, and the result is
   * truncated.
   */
  readonly whole?: (lane: Elements<bigint>, type: DataType) => bigint;
}

function reduction(operator: typeof ReduceSum, { float, whole }: Reducer): Kernel {
  return kernel(operator, ([x, axesTensor], { noop_with_empty_axes }, [dims]) => {
    const axes = reducedAxes(x.dims.length, axesTensor, noop_with_empty_axes);
    if (isFloat(x.type)) return [reduceLanes(x, axes, { type: x.type, dims }, float)];
    if (!whole) {
      return [
        cast(reduceLanes(cast(x, "float64"), axes, { type: "float64", dims }, float), x.type),
      ];
    }
    const type = x.type === "uint64" ? "uint64" : "int64";
    const wide = reduceLanes(cast(x, type), axes, { type, dims }, (lane: Elements<bigint>) =>
      whole(lane, x.type),
    );
    return [cast(wide, x.type)];
  });
}

function wholeSum(lane: Elements<bigint>, term = (value: bigint) => value): bigint {
  return fold(lane, 0n, (sum, value) => sum + term(value));
}

function sumOfSquares(lane: Elements<number>): number {
  return sumOf(lane, (value) => value * value);
}

function logSumExp(lane: Elements<number>): number {
  const max = maxOf(lane);
  return Number.isFinite(max) ? max + Math.log(sumOf(lane, (value) => Math.exp(value - max))) : max;
}

/** `orient` turns the wanted extreme into the maximum. */
function argExtreme(
  operator: typeof ArgMax,
  orient: (value: number | bigint) => number | bigint,
): Kernel {
  return kernel(operator, ([x], { axis, select_last_index }, [dims]) => {
    const find = (lane: Elements<number | bigint>) => {
      let best = 0;
      for (let index = 1; index < lane.length; index++) {
        const isTie =
          select_last_index && (lane[index] === lane[best] || Number.isNaN(lane[index]));
        if (isTie || isNewMax(orient(lane[index]), orient(lane[best]))) best = index;
      }
      return BigInt(best);
    };
    return [reduceLanes(x, [resolveAxis(axis, x.dims.length)], { type: "int64", dims }, find)];
  });
}

function cumulative(operator: typeof CumSum, combination: Combination, identity: number): Kernel {
  return kernel(operator, ([x, axisTensor], { exclusive, reverse }) => {
    const axis = resolveAxis(numbersOf(axisTensor)[0], x.dims.length);
    const [length, inner] = [x.dims[axis], sizeOf(x.dims, axis + 1)];
    const combine = combinerOf(combination, x.type);
    const values = elementsOf(x);
    const result = newElements(x.type, x.size);
    for (let lane = 0; lane < x.size / length; lane++) {
      const start = Math.floor(lane / inner) * length * inner + (lane % inner);
      let running = wholeElement(identity, x.type);
      for (let step = 0; step < length; step++) {
        const position = start + (reverse ? length - 1 - step : step) * inner;
        const next = combine(running, values[position]);
        result[position] = exclusive ? running : next;
        running = next;
      }
    }
    return [fromElements(x.type, result, x.dims)];
  });
}

export const reduceKernels = [
  reduction(ReduceSum, { float: sumOf, whole: (lane) => wholeSum(lane) }),
  reduction(ReduceMean, {
    float: meanOf,
    whole: (lane) => wholeSum(lane) / BigInt(Math.max(lane.length, 1)),
  }),
  reduction(ReduceProd, {
    float: (lane) => fold(lane, 1, (product, value) => product * value),
    whole: (lane) => fold(lane, 1n, (product, value) => BigInt.asIntN(64, product * value)),
  }),
  reduction(ReduceMax, {
    float: maxOf,
    whole: (lane, type) => fold(lane, BigInt(limitsOf(type)[0]), larger),
  }),
  reduction(ReduceMin, {
    float: (lane) => fold(lane, Number.POSITIVE_INFINITY, Math.min),
    whole: (lane, type) => fold(lane, BigInt(limitsOf(type)[1]), smaller),
  }),
  reduction(ReduceL1, {
    float: (lane) => sumOf(lane, Math.abs),
    whole: (lane) => wholeSum(lane, (value) => (value < 0n ? -value : value)),
  }),
  reduction(ReduceSumSquare, {
    float: sumOfSquares,
    whole: (lane) => wholeSum(lane, (value) => value * value),
  }),
  reduction(ReduceL2, { float: (lane) => Math.sqrt(sumOfSquares(lane)) }),
  reduction(ReduceLogSum, { float: (lane) => Math.log(sumOf(lane)) }),
  reduction(ReduceLogSumExp, { float: logSumExp }),
  argExtreme(ArgMax, (value) => value),
  argExtreme(ArgMin, (value) => -value),
  cumulative(CumSum, "add", 0),
  cumulative(CumProd, "mul", 1),
];
