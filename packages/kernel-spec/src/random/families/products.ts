import { Gemm, MatMul, Transpose } from "@sardonyx/core/operators";
import { allAxes, type Dims } from "@sardonyx/core/plugin";
import type { Draft, DraftValue, Family } from "../draft.ts";
import { drawBroadcastable } from "./operands.ts";

function drawSizes(draft: Draft) {
  const rows = draft.chance(4) ? 1 : draft.size(1, draft.pick([8, 8, 70]));
  return { rows, depth: draft.int(1, draft.pick([8, 40, 40, 1100])), columns: draft.int(1, draft.pick([8, 40, 140])) };
}

function swapLastTwo(items: Dims): number[] {
  return [...items.slice(0, -2), ...items.slice(-2).reverse()];
}

/** An operand of these dims, which is sometimes the Transpose of what `make` makes. */
function maybeTransposed(draft: Draft, dims: Dims, make: (dims: Dims) => DraftValue): DraftValue {
  if (dims.length < 2 || !draft.chance(3)) return make(dims);
  return draft.op(Transpose, [make(swapLastTwo(dims))], { perm: swapLastTwo(allAxes(dims.length)) });
}

export const matMul: Family = (draft) => {
  const { rows, depth, columns } = drawSizes(draft);
  const batch = draft.list(draft.int(0, 2), () => draft.int(1, 3));
  const [aDims, bDims] = [
    [rows, depth],
    [depth, columns],
  ].map((matrix) => {
    return draft.chance(10) ? [depth] : [...drawBroadcastable(draft, batch), ...matrix];
  });
  const a = maybeTransposed(draft, aDims, (dims) => draft.feed(dims));
  const b = maybeTransposed(draft, bDims, (dims) => draft.filter(dims, depth));
  return [draft.op(MatMul, [a, b])];
};

export const gemm: Family = (draft) => {
  const { rows, depth, columns } = drawSizes(draft);
  const [transA, transB] = [draft.chance(3), draft.chance()];
  const a = draft.feed(transA ? [depth, rows] : [rows, depth]);
  const b = draft.filter(transB ? [columns, depth] : [depth, columns], depth);
  const c = draft.chance(4) ? undefined : draft.weight(drawBroadcastable(draft, [rows, columns]));
  const [alpha, beta] = draft.list(2, () => draft.pick([1, 1, 1, 0.5, -2, 0]));
  return [draft.op(Gemm, [a, b, c], { alpha, beta, transA, transB })];
};
