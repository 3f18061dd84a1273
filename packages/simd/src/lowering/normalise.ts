import { broadcast, isDense } from "@sardonyx/core/internal";
import * as ops from "@sardonyx/core/operators";
import { allAxes, isUsed, type Node, resolveAxis, sizeOf, type Value } from "@sardonyx/core/plugin";
import { dense, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { arrangeAround, SHORT_LINE } from "./around.ts";
import { lowerSteps } from "./chain.ts";
import { FLOAT32, fusingLowering, type Lowering, lowering } from "./define.ts";
import type { Link } from "./links.ts";
import { reduceView } from "./reduce.ts";
import { compute, type Step } from "./steps.ts";

/**
 * Over an outer axis of up to this size, passes along the rows cost less than transposing. It takes
 * so many elements to pay.
 */
const MOST_STRIDED = 64;
const LEAST_IN_COLUMNS = 1024;
/** A longer line would hold the event loop as one unit of work. */
const LONGEST_LINE = 2 ** 21;

/** For lines too short to fill vectors, or too long for one unit. */
function softmaxInPasses(plan: SegmentPlanner, view: View, axis: number, isLog: boolean): View {
  const { input } = arrangeAround(plan, view, [axis], "in columns");
  const shift: Step = { binary: "sub", other: reduceView(plan, input, [axis], "max") };
  const terms = compute(plan, input, [shift, { unary: "exp" }]);
  const sums = reduceView(plan, terms, [axis], "sum");
  if (!isLog) return compute(plan, terms, [{ binary: "div", other: sums }]);
  return compute(plan, input, [
    shift,
    { binary: "sub", other: compute(plan, sums, [{ unary: "log" }]) },
  ]);
}

function softmax(operator: typeof ops.Softmax, is_log: boolean): Lowering {
  return lowering(operator, {
    types: FLOAT32,
    lower(plan, { inputs: [x], outputs: [y], attributes }) {
      const axis = resolveAxis(attributes.axis, plan.dimsOf(x).length);
      const view = plan.viewOf(x);
      const isShort =
        view.dims[axis] < SHORT_LINE ||
        (Math.abs(view.strides[axis]) >= SHORT_LINE && view.dims[axis] <= MOST_STRIDED);
      if ((isShort && sizeOf(view.dims) > LEAST_IN_COLUMNS) || view.dims[axis] > LONGEST_LINE) {
        return void plan.bind(y, softmaxInPasses(plan, view, axis, is_log));
      }
      const { input, around, order } = arrangeAround(plan, view, [axis], "innermost");
      const work = divideWork(around.outer, (around.size + 16) * 3 * ELEMENT_COST);
      const output = plan.allocate(y, order);
      plan.emit(
        "softmax",
        { output, input, rows: around.outer, columns: around.size, is_log, span: work.span },
        work,
      );
    },
  });
}

interface RowNorm {
  readonly epsilon: number;
  readonly is_rms: boolean;
  readonly scale?: View;
  readonly bias?: View;
}

/** For a dense matrix. */
function normaliseRows(
  plan: SegmentPlanner,
  input: View,
  { epsilon, is_rms, scale, bias }: RowNorm,
): View {
  const [rows, columns] = input.dims;
  const output = plan.temporary("float32", input.dims);
  const work = divideWork(rows, (columns + 16) * 2 * ELEMENT_COST);
  plan.emit(
    "layer_norm",
    { output, input, scale, bias, rows, columns, epsilon, is_rms, span: work.span },
    work,
  );
  return output;
}

function rowNorm(operator: typeof ops.LayerNormalization, is_rms: boolean): Lowering {
  return lowering(operator, {
    types: FLOAT32,
    limitation({ inputs: [x, scale, bias], outputs, attributes: { axis } }) {
      if (outputs.slice(1).some(isUsed)) return "no Mean or InvStdDev output";
      const normalisedRank = axis < 0 ? -axis : (x.dims?.length ?? Number.NaN) - axis;
      const isSameForAllRows = (value: Value | undefined) =>
        !value ||
        (normalisedRank > 0 && value.dims?.slice(0, -normalisedRank).every((size) => size === 1));
      const fits = scale.type === "float32" && isSameForAllRows(scale) && isSameForAllRows(bias);
      return !fits && "it only with one float32 scale and bias for all rows";
    },
    lower(
      plan,
      { inputs: [x, scaleValue, biasValue], outputs: [y], attributes: { axis, epsilon } },
    ) {
      const input = dense(plan, plan.viewOf(x));
      const first = resolveAxis(axis, input.dims.length);
      const [rows, columns] = [sizeOf(input.dims, 0, first), sizeOf(input.dims, first)];
      const oneRow = input.dims.map((size, index) => (index < first ? 1 : size));
      const asRow = (value: Value) => dense(plan, broadcast(plan.viewOf(value), oneRow));
      const norm = {
        epsilon,
        is_rms,
        scale: asRow(scaleValue),
        bias: biasValue && asRow(biasValue),
      };
      plan.bind(
        y,
        reshaped(
          plan,
          normaliseRows(plan, reshaped(plan, input, [rows, columns]), norm),
          input.dims,
        ),
      );
    },
  });
}

/** It works in whatever layout the image has, so nothing is transposed between two convolutions. */
function normaliseGroups(
  plan: SegmentPlanner,
  node: Node,
  groups: number | undefined,
  tail: readonly Link[],
): number {
  const [x, scale, bias] = node.inputs.map((input) => plan.viewOf(input as Value));
  const [batch, channels] = x.dims;
  const perChannel = x.dims.map((size, axis) => (axis < 2 ? size : 1));
  const affine = (factors: View): Step[] => [
    { binary: "mul", other: factors },
    { binary: "add", other: reshaped(plan, bias, perChannel.slice(1)) },
  ];
  const epsilon = node.attributes.epsilon as number;
  if (isDense(x)) {
    const rows = reshaped(plan, x, [
      batch * (groups ?? channels),
      sizeOf(x.dims, 1) / (groups ?? channels),
    ]);
    const normalised = reshaped(
      plan,
      normaliseRows(plan, rows, { epsilon, is_rms: false }),
      x.dims,
    );
    return lowerSteps(
      plan,
      normalised,
      affine(reshaped(plan, scale, perChannel.slice(1))),
      node.outputs[0],
      tail,
    );
  }
  const groupMeans = (image: View): View => {
    const means = reduceView(plan, image, allAxes(x.dims.length).slice(2), "mean");
    if (groups === undefined) return means;
    const grouped = [batch, groups, channels / groups];
    return reshaped(
      plan,
      broadcast(reduceView(plan, reshaped(plan, means, grouped), [2], "mean"), grouped),
      perChannel,
    );
  };
  const centre: Step = { binary: "sub", other: groupMeans(x) };
  const factors = compute(plan, groupMeans(compute(plan, x, [centre, { unary: "square" }])), [
    { binary: "add", other: epsilon },
    { unary: "sqrt" },
    { binary: "div", other: reshaped(plan, scale, perChannel.slice(1)), isReversed: true },
  ]);
  return lowerSteps(plan, x, [centre, ...affine(factors)], node.outputs[0], tail);
}

const lpNorm = fusingLowering(ops.LpNormalization, {
  types: FLOAT32,
  prepare:
    ({ inputs: [x], outputs: [y], attributes: { axis, p } }) =>
    (plan, tail) => {
      const axes = [resolveAxis(axis, plan.dimsOf(x).length)];
      const { input } = arrangeAround(plan, plan.viewOf(x), axes, "in columns");
      // Zeros stay zeros.
      const norms = compute(plan, reduceView(plan, input, axes, p === 1 ? "l1" : "l2"), [
        { binary: "max", other: 2 ** -149 },
      ]);
      return lowerSteps(plan, input, [{ binary: "div", other: norms }], y, tail);
    },
});

export const normalisations: readonly Lowering[] = [
  lpNorm,
  softmax(ops.Softmax, false),
  softmax(ops.LogSoftmax, true),
  rowNorm(ops.LayerNormalization, false),
  rowNorm(ops.RMSNormalization as unknown as typeof ops.LayerNormalization, true),
  fusingLowering(ops.InstanceNormalization, {
    types: FLOAT32,
    prepare: (node) => (plan, tail) => normaliseGroups(plan, node, undefined, tail),
  }),
  fusingLowering(ops.GroupNormalization, {
    types: FLOAT32,
    prepare: (node) => (plan, tail) =>
      normaliseGroups(plan, node, node.attributes.num_groups, tail),
  }),
];
