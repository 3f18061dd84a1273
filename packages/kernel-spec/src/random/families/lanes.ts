import {
  ArgMax,
  ArgMin,
  LayerNormalization,
  LogSoftmax,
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
  Round,
  Softmax,
} from "@sardonyx/core/operators";
import { allAxes } from "@sardonyx/core/plugin";
import type { Family } from "../draft.ts";
import { drawBroadcastable, drawType } from "./operands.ts";

const OF_ANY_NUMBER = [ReduceSum, ReduceMax, ReduceMin];
const OF_FLOATS = [ReduceMean, ReduceProd, ReduceL1, ReduceL2, ReduceSumSquare, ReduceLogSumExp];

export const reduction: Family = (draft) => {
  const type = draft.chance(4) ? drawType(draft) : "float32";
  const operator = draft.pick(type === "float32" ? [...OF_ANY_NUMBER, ...OF_FLOATS, ReduceLogSum] : OF_ANY_NUMBER);
  const x = draft.feed(draft.dims(0, 5), type, operator === ReduceLogSum ? { min: 0.1, max: 1 } : undefined);
  const rank = x.dims.length;
  const axes = draft.shuffle(allAxes(rank)).slice(0, draft.int(0, rank));
  const given = draft.ints(axes.map((axis) => (draft.chance() ? axis - rank : axis)));
  // A sum of up to 25,000 terms is rounded that many times.
  draft.tolerance = { absolute: 2e-4, relative: 2e-5 };
  return [draft.op(operator, [x, given], { keepdims: draft.chance(), noop_with_empty_axes: draft.chance(4) })];
};

export const softmax: Family = (draft) => {
  draft.tolerance = { absolute: 2e-6, relative: 2e-5 };
  const max = draft.pick([1, 10, 200]);
  const x = draft.feed(draft.dims(1, 4), "float32", { min: -max, max });
  return [draft.op(draft.pick([Softmax, LogSoftmax]), [x], { axis: draft.axis(x.dims.length) })];
};

export const layerNorm: Family = (draft) => {
  const dims = [...draft.dims(0, 3), draft.int(4, draft.pick([9, 70]))];
  const axis = draft.chance() ? draft.axis(dims.length) : -1;
  const affine = () => draft.weight(draft.chance(5) ? drawBroadcastable(draft, dims) : dims.slice(axis));
  const inputs = [draft.feed(dims, "float32", { min: -1, max: 3 }), affine(), draft.chance() ? affine() : undefined];
  const attributes = { axis, epsilon: draft.pick([1e-5, 1e-12, 0.5]) };
  return draft.ops(LayerNormalization, inputs, attributes, draft.pick([1, 1, 1, 3]));
};

export const argExtreme: Family = (draft) => {
  const x = draft.feed(draft.dims(1, 4), drawType(draft));
  // Rounded floats tie.
  const data = x.type === "float32" && draft.chance() ? draft.op(Round, [x]) : x;
  const attributes = { axis: draft.axis(x.dims.length), keepdims: draft.chance(), select_last_index: draft.chance() };
  return [draft.op(draft.pick([ArgMax, ArgMin]), [data], attributes)];
};
