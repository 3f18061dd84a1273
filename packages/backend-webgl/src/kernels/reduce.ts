import type { DataType } from "@sardonyx/core";
import {
  COMPUTABLE,
  type Combination,
  counterAlong,
  FLOAT,
  identityOf,
  type TypeSet,
} from "@sardonyx/core/internal";
import * as op from "@sardonyx/core/operators";
import {
  allAxes,
  DATA_TYPES,
  narrowView,
  numbersOf,
  reducedAxes,
  resolveAxis,
} from "@sardonyx/core/plugin";
import { converted } from "../glsl/cast.ts";
import { float, int, scalar, wrapped } from "../glsl/types.ts";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { reshape } from "../shaders/copy.ts";
import { map } from "../shaders/map.ts";
import { Lanes } from "./lanes.ts";

type Reduce = (plan: PlanBuilder, lanes: Lanes, type: DataType) => View;

function plain(combination: Combination, term = "x"): Reduce {
  return (plan, lanes, type) => {
    const total = lanes.fold(combination, term);
    const result = wrapped(type, "total");
    return result === "total"
      ? total
      : map(plan, total.dims, { type, operands: { total }, body: `return ${result};` });
  };
}

/** Integers are summed in 64 bits. */
const mean: Reduce = (plan, lanes, type) => {
  if (type === "float32") {
    const sum = lanes.fold("add");
    const uniforms = { count: float(lanes.length) };
    return map(plan, sum.dims, {
      type,
      operands: { sum },
      uniforms,
      body: "return divide(sum, count);",
    });
  }
  const wide = DATA_TYPES[type].kind === "signed" ? "int64" : "uint64";
  const sum = lanes.fold("add", "widen(x)", { type: wide });
  const mean = `divide(sum, ${converted("count", "int32", wide)})`;
  const body = `return ${converted(mean, wide, type)};`;
  return map(plan, sum.dims, {
    type,
    operands: { sum },
    uniforms: { count: int(lanes.length) },
    body,
  });
};

const logSumExp: Reduce = (plan, lanes, type) => {
  const operands = lanes.exponentials();
  return map(plan, operands.top.dims, {
    type,
    operands,
    body: "return isFinite(top) ? top + logarithm(sum) : top;",
  });
};

function reduction(operator: typeof op.ReduceSum, types: TypeSet, reduce: Reduce) {
  return kernel(operator, {
    types,
    emit(plan, [x], { attributes, known, shapes: [dims] }) {
      const lanes = new Lanes(
        plan,
        x,
        reducedAxes(x.dims.length, known[1], attributes.noop_with_empty_axes),
      );
      return [reshape(plan, reduce(plan, lanes, x.type), dims)];
    },
  });
}

function globalPool(operator: typeof op.GlobalMaxPool, reduce: Reduce) {
  return kernel(operator, {
    types: FLOAT,
    emit: (plan, [x]) => [
      reduce(plan, new Lanes(plan, x, allAxes(x.dims.length).slice(2)), x.type),
    ],
  });
}

function argExtreme(operator: typeof op.ArgMax, extreme: "larger" | "smaller") {
  return kernel(operator, {
    types: COMPUTABLE,
    emit(plan, [x], { attributes: { axis, select_last_index }, shapes: [dims] }) {
      const lanes = new Lanes(plan, x, [resolveAxis(axis, x.dims.length)]);
      const found = reshape(plan, lanes.findExtreme(extreme, select_last_index), dims);
      return [
        map(plan, dims, { type: "int64", operands: { found }, body: "return widen(abs(found));" }),
      ];
    },
  });
}

/** Each draw combines an element with the one twice as far back as the draw before did. */
function cumulative(operator: typeof op.CumSum, combination: Combination) {
  return kernel(operator, {
    types: COMPUTABLE,
    emit(plan, [input], { attributes: { exclusive, reverse }, known }) {
      const { type, dims } = input;
      const axis = resolveAxis(numbersOf(known[1])[0], dims.length);
      const direction = reverse ? -1 : 1;
      const position = counterAlong(dims, axis, direction, reverse ? dims[axis] - 1 : 0);
      const draw = (x: View, back: number, result: string) =>
        map(plan, dims, {
          type,
          operands: {
            x,
            earlier: { ...x, ...narrowView(x, axis, -direction * back, dims[axis]) },
            position,
          },
          uniforms: { back: int(back), identity: scalar(identityOf(combination, type)) },
          body: `return ${result};`,
        });
      const combined = `position < back ? x : ${wrapped(type, `${combination}(earlier, x)`)}`;
      let totals = draw(input, 1, combined);
      for (let back = 2; back < dims[axis]; back *= 2) totals = draw(totals, back, combined);
      return [exclusive ? draw(totals, 1, "position < back ? identity : earlier") : totals];
    },
  });
}

export const reduceKernels = [
  reduction(op.ReduceSum, COMPUTABLE, plain("add")),
  reduction(op.ReduceProd, COMPUTABLE, plain("multiply")),
  reduction(op.ReduceMax, COMPUTABLE, plain("larger")),
  reduction(op.ReduceMin, COMPUTABLE, plain("smaller")),
  reduction(op.ReduceL1, COMPUTABLE, plain("add", "magnitude(x)")),
  reduction(op.ReduceSumSquare, COMPUTABLE, plain("add", "multiply(x, x)")),
  reduction(op.ReduceMean, COMPUTABLE, mean),
  reduction(op.ReduceLogSumExp, FLOAT, logSumExp),
  globalPool(op.GlobalAveragePool, mean),
  globalPool(op.GlobalMaxPool, plain("larger")),
  argExtreme(op.ArgMax, "larger"),
  argExtreme(op.ArgMin, "smaller"),
  cumulative(op.CumSum, "add"),
  cumulative(op.CumProd, "multiply"),
];
