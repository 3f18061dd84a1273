import { narrow, type Order, transpose } from "@sardonyx/core/internal";
import { ArgMax, ArgMin, TopK } from "@sardonyx/core/operators";
import { allAxes, isFloat, resolveAxis, sizeOf } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/constants.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { reshaped } from "../plan/copy.ts";
import { type View, widthOf } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { castView } from "./combine.ts";
import { type Lowering, lowering, NUMBERS } from "./define.ts";
import { moveElements } from "./elements.ts";
import { typeCode } from "./steps.ts";

const COMPARISON_COST = 8 * ELEMENT_COST;
export const CANDIDATE_BYTES = 16;
/** What one tile sorts in a few milliseconds. */
const LONGEST_PART = 2 ** 16;
/** In a longer line, few elements beat the best so far, and skipping the others is faster. */
const LONGEST_IN_LANES = 128;

/** The same order, in one of the three types that the kernels rank. */
function comparable(plan: PlanBuilder, view: View): View {
  return isFloat(view.type)
    ? view
    : castView(plan, view, widthOf(view.type) < 4 ? "float32" : "int64");
}

function argExtreme(operator: typeof ArgMax, is_max: boolean): Lowering {
  return lowering(operator, {
    types: NUMBERS,
    lower(plan, { inputs: [x], outputs: [y], attributes }) {
      const axis = resolveAxis(attributes.axis, plan.dimsOf(x).length);
      const view = comparable(plan, plan.viewOf(x));
      // A few long columns would leave most lanes idle.
      const isNarrow =
        Math.abs(view.strides[axis]) < plan.host.lanes && view.dims[axis] > LONGEST_IN_LANES;
      const { input, around, order } = arrangeAround(
        plan,
        view,
        [axis],
        view.type === "float32" && !isNarrow ? "in columns" : "innermost",
      );
      const output = plan.temporary("int64", input.dims.with(axis, 1), order);
      const work = divideWork(
        around.outer * around.inner,
        around.size * COMPARISON_COST,
        around.inner > 1 ? plan.host.lanes : 1,
      );
      const mode = { type: typeCode(input.type), is_max, takes_last: attributes.select_last_index };
      plan.emit("arg_extreme", { output, input, around, span: work.span, ...mode }, work);
      plan.bind(y, reshaped(plan, output, plan.dimsOf(y)));
    },
  });
}

/** Lists of candidates are `[lists, length, 2]`: a rank and an index. This halves their number. */
function mergePairs(plan: PlanBuilder, input: View, most: number): View {
  const [pairs, length] = [input.dims[0] / 2, input.dims[1]];
  const k = Math.min(2 * length, most);
  const output = plan.temporary("int64", [pairs, k, 2]);
  const { span, tiles, cost } = divideWork(k, COMPARISON_COST);
  plan.emit(
    "merge_candidates",
    { output, input, length, k, span },
    { tiles: tiles * pairs, cost: cost * pairs },
  );
  return output;
}

/** The indices of the best `most` of each of the dense lines, as `[lines, most, 1]`. */
function bestIndices(
  plan: PlanBuilder,
  input: View,
  [lines, size]: readonly number[],
  most: number,
  is_largest: boolean,
): View {
  const parts = 2 ** Math.max(Math.ceil(Math.log2(size / LONGEST_PART)), 0);
  const [part, lists] = [Math.ceil(size / parts), lines * parts];
  const k = Math.min(most, part);
  let output = plan.temporary("int64", [lists, k, 2]);
  // In a rising line every element becomes a candidate, and is compared several times.
  const { span, ...work } = divideWork(
    lists,
    (4 * part + 2 * k * Math.log2(k + 1)) * COMPARISON_COST,
  );
  const fields = {
    output,
    input,
    size,
    parts,
    part,
    lists,
    type: typeCode(input.type),
    k,
    is_largest,
    span,
  };
  plan.emit("top_k", fields, { ...work, scratch: (4 * k + 3) * CANDIDATE_BYTES });
  while (output.dims[0] > lines) output = mergePairs(plan, output, most);
  return narrow(output, 2, 1, 1);
}

/** The indices of the best along an axis, and the order in which they lie. */
function selectAlong(
  plan: PlanBuilder,
  view: View,
  axis: number,
  k: number,
  is_largest: boolean,
): [View, Order] {
  const [size, dims] = [view.dims[axis], view.dims.with(axis, k)];
  const areFew =
    view.type === "float32" &&
    k <= LIMITS.MOST_FEW &&
    size <= LONGEST_IN_LANES &&
    sizeOf(dims) >= k * plan.host.lanes;
  if (areFew) {
    const place = Math.abs(view.strides[axis]) >= plan.host.lanes ? "where they lie" : "outermost";
    const { input, around, order } = arrangeAround(plan, view, [axis], place);
    const output = plan.temporary("int32", dims, order);
    const work = divideWork(
      around.outer * around.inner,
      size * k * 2 * ELEMENT_COST,
      plan.host.lanes,
    );
    plan.emit("top_few", { output, input, around, k, is_largest, span: work.span }, work);
    return [castView(plan, output, "int64"), order];
  }
  const { input, around, order } = arrangeAround(plan, view, [axis], "innermost");
  const best = bestIndices(plan, input, [around.outer, around.size], k, is_largest);
  const inOrder = reshaped(
    plan,
    best,
    order.map((own) => dims[own]),
  );
  return [
    transpose(
      inOrder,
      allAxes(dims.length).map((own) => order.indexOf(own)),
    ),
    order,
  ];
}

const topK = lowering(TopK, {
  types: NUMBERS,
  lower(plan, { inputs: [x], outputs: [y, positions], attributes }) {
    const axis = resolveAxis(attributes.axis, plan.dimsOf(y).length);
    const [indices, order] = selectAlong(
      plan,
      comparable(plan, plan.viewOf(x)),
      axis,
      plan.dimsOf(y)[axis],
      attributes.largest,
    );
    moveElements(plan, [plan.viewOf(x), indices, plan.allocate(y, order)], axis, {}, order);
    if (positions) plan.bind(positions, indices);
  },
});

export const selections: readonly Lowering[] = [
  argExtreme(ArgMax, true),
  argExtreme(ArgMin, false),
  topK,
];
