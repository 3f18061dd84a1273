import type { DataType } from "@sardonyx/core";
import {
  COMPUTABLE,
  type Combination,
  FLOAT,
  restride,
  reverseView,
  type TypeSet,
} from "@sardonyx/core/internal";
import * as op from "@sardonyx/core/operators";
import {
  allAxes,
  DATA_TYPES,
  type Dims,
  numbersOf,
  reducedAxes,
  resolveAxis,
  sizeOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { type Formula, finishing, unchanged } from "../shaders/formula.ts";
import { countPartsOf, LANE_THREADS, Lanes, lengthOf } from "../shaders/lanes.ts";
import { converted } from "../wgsl/cast.ts";
import { call, wgslType, wrapped } from "../wgsl/types.ts";

/** How a reduction of one type is computed. */
interface Fold {
  readonly combination: Combination;
  /** Of the element `x`. */
  readonly term?: string;
  /** That of the total, if it is wider than the elements. */
  readonly type?: DataType;
  /** Of the `total`, and of `u.count` elements. */
  readonly result?: string;
}

/** The lanes of `x`, and where their results go. */
interface Reduction {
  readonly x: View;
  readonly axes: readonly number[];
  readonly dims: Dims;
  readonly epilogue: Formula;
}

/** Lanes that are long and few are cut into parts, whose totals a second dispatch joins. */
const MOST_CUT_LANES = 256;

/** Dispatches a body that declares each lane's `value`, of this type. */
function finishLanes(
  plan: PlanBuilder,
  lanes: Lanes,
  body: string,
  type: DataType,
  output: Pick<Reduction, "dims" | "epilogue">,
  count = 0,
) {
  const result = plan.allocate(output.epilogue.type, output.dims);
  const finish = finishing(output.epilogue, result, type);
  lanes.dispatch(`${body}\nif (isLeader) { finish(lane, value); }`, finish, {
    uniforms: { count },
  });
  return result;
}

function reduce(plan: PlanBuilder, reduction: Reduction, fold: Fold): View {
  const { x, axes, dims } = reduction;
  const { combination, term = "x", type = x.type, result = wrapped(x.type, "total") } = fold;
  const length = lengthOf(x, axes);
  const complete = (lanes: Lanes, each: string) => {
    const body = `${lanes.fold("total", combination, each, type)}\nlet value = ${result};`;
    return finishLanes(plan, lanes, body, x.type, reduction, length);
  };
  const parts = countPartsOf(length);
  const inParts = () => {
    const lanes = new Lanes(plan, x, axes, {}, parts);
    const output = { dims: [sizeOf(dims), parts], epilogue: unchanged(type) };
    const totals = finishLanes(
      plan,
      lanes,
      lanes.fold("value", combination, term, type),
      type,
      output,
    );
    return complete(new Lanes(plan, totals, [1]), "x");
  };
  return plan.either(parts > 1 && sizeOf(dims) <= MOST_CUT_LANES, inParts, () =>
    complete(new Lanes(plan, x, axes), term),
  );
}

/** Integers are summed in 64 bits. */
function mean(type: DataType): Fold {
  if (type === "float32") {
    return { combination: "add", result: "divide_f32(total, toFloat_i32(u.count))" };
  }
  const wide = DATA_TYPES[type].kind === "signed" ? "int64" : "uint64";
  const result = converted(call("divide", wide, "total", "widen_i32(u.count)"), wide, type);
  return { combination: "add", term: call("widen", type, "x"), type: wide, result };
}

type Reduce = (plan: PlanBuilder, reduction: Reduction) => View;

function folding(foldOf: (type: DataType) => Fold): Reduce {
  return (plan, reduction) => reduce(plan, reduction, foldOf(reduction.x.type));
}

function plain(combination: Combination, termOf?: (type: DataType) => string): Reduce {
  return folding((type) => ({ combination, term: termOf?.(type) }));
}

const logSumExp: Reduce = (plan, reduction) => {
  const lanes = new Lanes(plan, reduction.x, reduction.axes);
  const body = /* wgsl */ `${lanes.fold("top", "larger")}
  ${lanes.fold("sum", "add", "exponential(x - top)")}
let value = select(top, top + logarithm(sum), isBounded(top));`;
  return finishLanes(plan, lanes, body, "float32", reduction);
};

function reducing(operator: typeof op.ReduceSum, types: TypeSet, compute: Reduce) {
  return kernel(operator, {
    types,
    takesEpilogue: () => true,
    emit(plan, [x], { attributes, known, shapes: [dims], epilogue }) {
      const axes = reducedAxes(x.dims.length, known[1], attributes.noop_with_empty_axes);
      return [compute(plan, { x, axes, dims, epilogue })];
    },
  });
}

function globalPool(operator: typeof op.GlobalMaxPool, compute: Reduce) {
  return kernel(operator, {
    types: FLOAT,
    takesEpilogue: () => true,
    emit: (plan, [x], { shapes: [dims], epilogue }) => [
      compute(plan, { x, axes: allAxes(dims.length).slice(2), dims, epilogue }),
    ],
  });
}

/** Declares `found`: the index of a lane's first or last extreme. A NaN beats every number. */
export function findExtreme(
  lanes: Lanes,
  type: DataType,
  extreme: "larger" | "smaller",
  prefersLast: boolean,
): string {
  const isBest = `${call("isNan", type, "x")} || ${call("same", type, "x", "best")}`;
  const term = `select(${prefersLast ? "-1" : "u.laneLength"}, index, ${isBest})`;
  return (
    lanes.fold("best", extreme) +
    lanes.fold("found", prefersLast ? "larger" : "smaller", term, "int32")
  );
}

function argExtreme(operator: typeof op.ArgMax, extreme: "larger" | "smaller") {
  return kernel(operator, {
    types: COMPUTABLE,
    takesEpilogue: () => true,
    emit(plan, [x], { attributes: { axis, select_last_index }, shapes: [dims], epilogue }) {
      const lanes = new Lanes(plan, x, [resolveAxis(axis, x.dims.length)]);
      const search = findExtreme(lanes, x.type, extreme, select_last_index);
      const body = `${search}\nlet value = widen_i32(found);`;
      return [finishLanes(plan, lanes, body, "int64", { dims, epilogue })];
    },
  });
}

/**
 * Each thread of a team takes a stretch of the lane, and starts from the total of the stretches
 * before it.
 */
function cumulative(operator: typeof op.CumSum, combination: Combination) {
  return kernel(operator, {
    types: COMPUTABLE,
    emit(plan, [x], { attributes: { exclusive, reverse }, known }) {
      const { type, dims } = x;
      const axis = resolveAxis(numbersOf(known[1])[0], dims.length);
      const oriented = (view: View) => (reverse ? restride(view, reverseView(view, axis)) : view);
      const result = plan.allocate(type, dims);
      const lanes = new Lanes(plan, oriented(x), [axis]);
      const stretch =
        "var index = member * stretch; index < min((member + 1) * stretch, end); index++";
      const add = (term: string) => `total = ${call(combination, type, "total", term)};`;
      const store = "result_put(flatIndex, total);";
      const body = /* wgsl */ `let stretch = (u.laneLength + u.team - 1) / u.team;
  var total = ${lanes.identity(combination, type)};
  if (u.team > 1) {${lanes.each(add("x"), stretch)}
    totals[thread] = total;
    workgroupBarrier();
    total = ${lanes.identity(combination, type)};
    for (var other = 0; other < thread; other++) { ${add("totals[other]")} }
  }${lanes.each(exclusive ? store + add("x") : add("x") + store, stretch)}`;
      const code = `var<workgroup> totals: array<${wgslType(type)}, ${LANE_THREADS}>;`;
      lanes.dispatch(body, { code, writes: { result } });
      return [oriented(result)];
    },
  });
}

export const reduceKernels = [
  reducing(op.ReduceSum, COMPUTABLE, plain("add")),
  reducing(op.ReduceProd, COMPUTABLE, plain("multiply")),
  reducing(op.ReduceMax, COMPUTABLE, plain("larger")),
  reducing(op.ReduceMin, COMPUTABLE, plain("smaller")),
  reducing(
    op.ReduceL1,
    COMPUTABLE,
    plain("add", (type) => call("magnitude", type, "x")),
  ),
  reducing(
    op.ReduceSumSquare,
    COMPUTABLE,
    plain("add", (type) => call("multiply", type, "x", "x")),
  ),
  reducing(op.ReduceMean, COMPUTABLE, folding(mean)),
  reducing(op.ReduceLogSumExp, FLOAT, logSumExp),
  globalPool(op.GlobalAveragePool, folding(mean)),
  globalPool(op.GlobalMaxPool, plain("larger")),
  argExtreme(op.ArgMax, "larger"),
  argExtreme(op.ArgMin, "smaller"),
  cumulative(op.CumSum, "add"),
  cumulative(op.CumProd, "multiply"),
];
