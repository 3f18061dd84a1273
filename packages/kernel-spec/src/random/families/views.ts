import {
  AveragePool,
  Concat,
  Conv,
  Expand,
  Gather,
  LayerNormalization,
  MatMul,
  MaxPool,
  Neg,
  Pad,
  ReduceMean,
  Reshape,
  Slice,
  Softmax,
  Split,
  Sub,
  Tanh,
  Transpose,
  Unsqueeze,
} from "@sardonyx/core/operators";
import { allAxes, sizeOf } from "@sardonyx/core/plugin";
import type { Draft, DraftValue, Family } from "../draft.ts";
import { drawBroadcastable } from "./operands.ts";

type Step = (draft: Draft, x: DraftValue) => DraftValue;

const FAR = 2 ** 40;
/** Values grow no further from here, which keeps the tests quick. */
const LARGE = 2000;

const transpose: Step = (draft, x) =>
  draft.op(Transpose, [x], { perm: draft.shuffle(allAxes(x.dims.length)) });

/** It never leaves an axis empty. */
const slice: Step = (draft, x) => {
  const axis = draft.axis(x.dims.length);
  const step = draft.pick([1, 1, 2, 3, -1, -2]);
  const [skipped, dropped] = draft.list(2, () =>
    Number((x.dims.at(axis) as number) > 2 && draft.chance()),
  );
  const [start, end] =
    step > 0 ? [skipped, dropped ? -1 : FAR] : [-1 - skipped, dropped ? 0 : -FAR];
  return draft.op(Slice, [x, ...[start, end, axis, step].map((bound) => draft.ints([bound]))]);
};

/** Keeps some leading axes, and merges the others or splits a factor off them. */
const reshape: Step = (draft, x) => {
  const kept = draft.list(draft.int(0, Math.min(x.dims.length - 1, 3)), () => 0);
  const rest = sizeOf(x.dims, kept.length);
  const factor = draft.pick([1, 2, 3, 4, 5].filter((candidate) => rest % candidate === 0));
  const tail = draft.pick([[-1], [factor, -1], [-1, factor]]);
  return draft.op(Reshape, [x, draft.ints([...kept, ...tail])]);
};

const expand: Step = (draft, x) => {
  if (sizeOf(x.dims) > LARGE || x.dims.length > 4) return x;
  const axis = draft.int(0, x.dims.length);
  const lifted = draft.op(Unsqueeze, [x, draft.ints([axis])]);
  const shape = lifted.dims.map((_, index) => (index === axis ? draft.int(2, 4) : 1));
  return draft.op(Expand, [lifted, draft.ints(shape)]);
};

const concat: Step = (draft, x) => {
  if (sizeOf(x.dims) > LARGE) return x;
  const axis = draft.axis(x.dims.length);
  const other = () => {
    if (draft.chance()) return draft.chance() ? x : draft.op(Neg, [x]);
    return draft.weight(x.dims.with(axis, draft.int(1, 5)));
  };
  return draft.op(Concat, draft.shuffle([x, ...draft.list(draft.int(1, 2), other)]), { axis });
};

/** Keeps one part, or swaps the two. */
const split: Step = (draft, x) => {
  const axis = draft.axis(x.dims.length);
  if (x.dims.at(axis) === 1) return x;
  const parts = draft.ops(Split, [x], { axis, num_outputs: 2 }, 2);
  return draft.chance(3) ? draft.op(Concat, parts.toReversed(), { axis }) : draft.pick(parts);
};

const convolve: Step = (draft, x) => {
  const [, channels, ...spatial] = x.dims;
  if (spatial.length === 0) return x;
  const kernel = spatial.map(() => draft.pick([1, 3]));
  const isDepthwise = draft.chance(3);
  const dims = isDepthwise ? [channels, 1, ...kernel] : [draft.int(1, 9), channels, ...kernel];
  const attributes = { auto_pad: "SAME_UPPER", group: isDepthwise ? channels : 1 };
  return spatial.length > 3
    ? x
    : draft.op(Conv, [x, draft.filter(dims, sizeOf(dims, 1))], attributes);
};

const pool: Step = (draft, x) => {
  const kernel_shape = x.dims.slice(2).map(() => 2);
  if (kernel_shape.length === 0 || kernel_shape.length > 3) return x;
  return draft.op(draft.pick([MaxPool, AveragePool]), [x], {
    kernel_shape,
    auto_pad: "SAME_LOWER",
  });
};

const multiply: Step = (draft, x) => {
  const isLeft = x.dims.length < 2 || draft.chance();
  const depth = x.dims.at(isLeft ? -1 : -2) as number;
  const other = draft.int(1, 9);
  const w = draft.filter(isLeft ? [depth, other] : [other, depth], depth);
  return draft.op(MatMul, isLeft ? [x, w] : [w, x]);
};

const MOVES = [transpose, transpose, slice, reshape, expand, concat, split];

const COMPUTATIONS: readonly Step[] = [
  convolve,
  pool,
  multiply,
  (draft, x) => draft.op(Tanh, [x]),
  (draft, x) => draft.op(Sub, draft.shuffle([x, draft.weight(drawBroadcastable(draft, x.dims))])),
  (draft, x) => draft.op(Softmax, [x], { axis: draft.axis(x.dims.length) }),
  (draft, x) => draft.op(ReduceMean, [x, draft.ints([draft.axis(x.dims.length)])]),
  (draft, x) => draft.op(LayerNormalization, [x, draft.weight(x.dims.slice(-1))], { epsilon: 0.5 }),
  (draft, x) => draft.op(Gather, [x, draft.ints([-1, 0])], { axis: draft.axis(x.dims.length) }),
  (draft, x) =>
    draft.op(Pad, [x, draft.ints([1, 2]), undefined, draft.ints([draft.axis(x.dims.length)])]),
];

/**
 * Runs of moves between computations, which a backend may keep as strided views or in a layout of
 * its own.
 */
export const views: Family = (draft) => {
  const outputs: DraftValue[] = [];
  let value = draft.feed(draft.dims(1, 4));
  for (let round = draft.int(1, 3); round > 0; round--) {
    for (let moves = draft.int(0, 3); moves > 0; moves--) {
      value = draft.pick(MOVES)(draft, value);
      if (draft.chance(8)) outputs.push(value);
    }
    if (!draft.chance(5)) value = draft.pick(COMPUTATIONS)(draft, value);
  }
  return [...outputs, value];
};
