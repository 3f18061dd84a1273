import {
  Add,
  Div,
  GRU,
  LSTM,
  MatMul,
  Mul,
  RNN,
  Softmax,
  Transpose,
  Where,
} from "@sardonyx/core/operators";
import type { Dims } from "@sardonyx/core/plugin";
import type { Draft, DraftValue, Family } from "../draft.ts";
import { withEpilogue } from "./chains.ts";
import { drawBroadcastable } from "./operands.ts";
import { maybeTransposed } from "./products.ts";

/** A row that it hides altogether has NaN as its result. */
function drawMask(draft: Draft, scores: Dims): DraftValue {
  const dims = draft.chance(6)
    ? [2, ...scores.map((size) => (size === 1 ? 3 : size))]
    : drawBroadcastable(draft, scores);
  if (draft.chance(3)) return draft.feed(dims);
  const hidden = draft.pick([Number.NEGATIVE_INFINITY, Number.NEGATIVE_INFINITY, -3.4e38]);
  return draft.op(Where, [draft.feed(dims, "bool"), draft.scalar(0), draft.scalar(hidden)]);
}

/** MatMul, a scale, a mask, Softmax and MatMul, which a backend may run as one. */
export const attention: Family = (draft) => {
  const batch = draft.list(draft.pick([2, 2, 2, 1, 0]), () => draft.int(1, 3));
  const queries = draft.chance(4) ? 1 : draft.size(1, draft.pick([9, 9, 80]));
  const keys = draft.size(1, draft.pick([9, 40, 40, queries < 10 ? 1100 : 130]));
  const [depth, width] = draft.list(2, () => draft.int(1, draft.pick([9, 35])));
  const operand = (
    stack: Dims,
    rows: number,
    columns: number,
    make: (dims: Dims) => DraftValue,
  ) => {
    if (stack.length < 2 || draft.chance()) {
      return maybeTransposed(draft, [...stack, rows, columns], make);
    }
    return draft.op(Transpose, [make([stack[0], rows, stack[1], columns])], { perm: [0, 2, 1, 3] });
  };
  const shared = () => (draft.chance(3) ? drawBroadcastable(draft, batch) : batch);
  const stored = (dims: Dims) => (draft.chance(8) ? draft.fixed(dims) : draft.feed(dims));
  const q = operand(draft.chance(6) ? shared() : batch, queries, depth, (dims) => draft.feed(dims));
  const [k, v] = [operand(shared(), depth, keys, stored), operand(shared(), keys, width, stored)];

  const steps = [draft.op(MatMul, [q, k])];
  const last = () => steps[steps.length - 1];
  const scale = () =>
    steps.push(draft.op(draft.pick([Mul, Div]), [last(), draft.scalar(draft.pick([0.5, 1.5]))]));
  if (!draft.chance(4)) scale();
  if (!draft.chance(4)) {
    steps.push(draft.op(Add, draft.shuffle([last(), drawMask(draft, last().dims)])));
  }
  steps.push(
    draft.op(Softmax, [last()], {
      axis: draft.chance(10) ? -2 : draft.pick([-1, last().dims.length - 1]),
    }),
  );
  // A mask may have made several keys of one.
  const blended = draft.op(MatMul, [
    last(),
    last().dims.at(-1) === keys ? v : draft.feed([3, width]),
  ]);
  const middle = draft.chance(5) ? [draft.pick(steps)] : [];
  return [...middle, ...(draft.chance(4) ? withEpilogue(draft, blended) : [blended])];
};

export const recurrence: Family = (draft) => {
  const [operator, gates, states] = draft.pick([
    [RNN, 1, 1],
    [GRU, 3, 1],
    [LSTM, 4, 2],
  ]);
  const direction = draft.pick(["forward", "reverse", "bidirectional"]);
  const directions = direction === "bidirectional" ? 2 : 1;
  const [steps, batch] = [draft.size(1, 6), draft.size(1, draft.pick([1, 4, 4, 60]))];
  const [features, hidden] = draft.list(2, () => draft.int(1, draft.pick([5, 37])));
  const layout = draft.chance(3);
  const withBatch = (other: number, size: number) =>
    layout ? [batch, other, size] : [other, batch, size];
  const inputs = [
    draft.feed(withBatch(steps, features)),
    draft.filter([directions, gates * hidden, features], features),
    draft.filter([directions, gates * hidden, hidden], 2 * hidden),
    draft.chance(4) ? undefined : draft.weight([directions, 2 * gates * hidden]),
    draft.chance() ? draft.feed([batch], "int32", { min: 0, max: steps }) : undefined,
    ...draft.list(states, () =>
      draft.chance() ? draft.feed(withBatch(directions, hidden)) : undefined,
    ),
  ];
  const linear_before_reset = gates === 3 ? draft.chance() : undefined;
  const attributes = { direction, layout, hidden_size: hidden, linear_before_reset };
  const outputs = draft.ops(operator, inputs, attributes, draft.int(1, states + 1));
  return draft.chance(4) ? [draft.pick(outputs)] : outputs;
};
