import {
  ArgMax,
  ArgMin,
  Conv,
  GroupNormalization,
  InstanceNormalization,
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
  RMSNormalization,
  Round,
  Softmax,
  TopK,
  Transpose,
  Where,
} from "@sardonyx/core/operators";
import { allAxes } from "@sardonyx/core/plugin";
import { EXACT } from "../../compare.ts";
import type { Family } from "../draft.ts";
import { withEpilogue } from "./chains.ts";
import { drawBroadcastable, drawType } from "./operands.ts";

const OF_ANY_NUMBER = [ReduceSum, ReduceMax, ReduceMin];
const OF_FLOATS = [ReduceMean, ReduceProd, ReduceL1, ReduceL2, ReduceSumSquare, ReduceLogSumExp];

export const reduction: Family = (draft) => {
  const type = draft.chance(4) ? drawType(draft) : "float32";
  const operator = draft.pick(
    type === "float32" ? [...OF_ANY_NUMBER, ...OF_FLOATS, ReduceLogSum] : OF_ANY_NUMBER,
  );
  const x = draft.feed(
    draft.dims(0, 5),
    type,
    operator === ReduceLogSum ? { min: 0.1, max: 1 } : undefined,
  );
  const rank = x.dims.length;
  const axes = draft.shuffle(allAxes(rank)).slice(0, draft.int(0, rank));
  const given = draft.ints(axes.map((axis) => (draft.chance() ? axis - rank : axis)));
  // A sum of up to 25,000 terms is rounded that many times.
  draft.tolerance = { absolute: 2e-4, relative: 2e-5 };
  return [
    draft.op(operator, [x, given], {
      keepdims: draft.chance(),
      noop_with_empty_axes: draft.chance(4),
    }),
  ];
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
  const affine = () =>
    draft.weight(draft.chance(5) ? drawBroadcastable(draft, dims) : dims.slice(axis));
  const inputs = [
    draft.feed(dims, "float32", { min: -1, max: 3 }),
    affine(),
    draft.chance() ? affine() : undefined,
  ];
  const attributes = { axis, epsilon: draft.pick([1e-5, 1e-12, 0.5]) };
  return draft.ops(LayerNormalization, inputs, attributes, draft.pick([1, 1, 1, 3]));
};

/** After a Conv, an image may lie with its channels last. */
export const imageNorm: Family = (draft) => {
  const groups = draft.int(1, 4);
  const channels = groups * draft.int(1, 9);
  const spatial = draft.list(draft.int(1, 3), () => draft.size(2, 7));
  const ones = spatial.map(() => 1);
  const input = draft.feed([draft.size(1, 3), channels, ...spatial], "float32", {
    min: -1,
    max: 3,
  });
  const x = draft.chance(4)
    ? input
    : draft.op(Conv, [input, draft.filter([channels, channels, ...ones], channels)]);
  // A smaller epsilon would amplify the Conv's rounding wherever a few values happen to be close.
  const epsilon = draft.pick([0.05, 0.5]);
  const affine = () => [x, draft.weight([channels]), draft.weight([channels])];
  const axis = draft.axis(x.dims.length);
  const normalise = draft.pick([
    () => draft.op(InstanceNormalization, affine(), { epsilon }),
    () => draft.op(GroupNormalization, affine(), { epsilon, num_groups: groups }),
    () =>
      draft.op(RMSNormalization, [x, draft.weight(drawBroadcastable(draft, x.dims.slice(axis)))], {
        epsilon,
        axis,
      }),
  ]);
  return withEpilogue(draft, normalise(), [channels, ...ones]);
};

export const topK: Family = (draft) => {
  draft.tolerance = EXACT;
  const type = drawType(draft);
  let x = draft.feed(draft.dims(1, 4), type, type === "float32" ? { min: -3, max: 3 } : undefined);
  if (type === "float32" && draft.chance()) x = draft.op(Round, [x]);
  if (type === "float32" && draft.chance(3)) {
    x = draft.op(Where, [
      draft.feed(x.dims, "bool"),
      draft.scalar(draft.pick([Number.NaN, Number.NaN, Number.NEGATIVE_INFINITY])),
      x,
    ]);
  }
  if (draft.chance(3)) {
    x = draft.op(Transpose, [x], { perm: draft.shuffle(allAxes(x.dims.length)) });
  }
  const axis = draft.axis(x.dims.length);
  const size = x.dims.at(axis) as number;
  const k = draft.ints([draft.chance(4) ? size : draft.int(1, size)]);
  return draft.ops(TopK, [x, k], { axis, largest: draft.chance() }, 2).slice(draft.int(0, 1));
};

export const argExtreme: Family = (draft) => {
  const x = draft.feed(draft.dims(1, 4), drawType(draft));
  // Rounded floats tie.
  const data = x.type === "float32" && draft.chance() ? draft.op(Round, [x]) : x;
  const attributes = {
    axis: draft.axis(x.dims.length),
    keepdims: draft.chance(),
    select_last_index: draft.chance(),
  };
  return [draft.op(draft.pick([ArgMax, ArgMin]), [data], attributes)];
};
