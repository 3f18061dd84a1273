import { Gemm, MatMul, Transpose } from "@sardonyx/core/operators";
import { allAxes, type Dims } from "@sardonyx/core/plugin";
import type { Draft, DraftValue, Family } from "../draft.ts";
import { withEpilogue } from "./chains.ts";
import { drawBroadcastable } from "./operands.ts";

export interface ProductSizes {
  readonly rows: number;
  readonly depth: number;
  readonly columns: number;
}

export function drawSizes(draft: Draft): ProductSizes {
  const rows = draft.chance(4) ? 1 : draft.size(1, draft.pick([8, 8, 70]));
  return {
    rows,
    depth: draft.int(1, draft.pick([8, 40, 40, 1100])),
    columns: draft.int(1, draft.pick([8, 40, 140])),
  };
}

/** Sizes that take a blocked product through several passes or tiles, on two of its three axes. */
export function drawLargeSizes(draft: Draft): ProductSizes {
  const small = draft.int(0, 2);
  const [rows, depth, columns] = [
    [193, 400],
    [1025, 2100],
    [257, 600],
  ].map(([least, most], axis) => (axis === small ? draft.int(1, 21) : draft.int(least, most)));
  return { rows, depth, columns };
}

/** The dims of both operands: stacks of matrices that broadcast, or now and then a vector. */
export function drawOperandDims(draft: Draft, { rows, depth, columns }: ProductSizes): Dims[] {
  const batch = draft.list(draft.int(0, 2), () => draft.int(1, 3));
  const stacked = (...matrix: number[]) =>
    draft.chance(10) ? [depth] : [...drawBroadcastable(draft, batch), ...matrix];
  return [stacked(rows, depth), stacked(depth, columns)];
}

function swapLastTwo(items: Dims): number[] {
  return [...items.slice(0, -2), ...items.slice(-2).reverse()];
}

/** An operand of these dims, which is sometimes the Transpose of what `make` makes. */
export function maybeTransposed(
  draft: Draft,
  dims: Dims,
  make: (dims: Dims) => DraftValue,
): DraftValue {
  if (dims.length < 2 || !draft.chance(3)) return make(dims);
  return draft.op(Transpose, [make(swapLastTwo(dims))], {
    perm: swapLastTwo(allAxes(dims.length)),
  });
}

export const matMul: Family = (draft) => {
  const sizes = drawSizes(draft);
  const [aDims, bDims] = drawOperandDims(draft, sizes);
  const a = maybeTransposed(draft, aDims, (dims) => draft.feed(dims));
  const b = maybeTransposed(draft, bDims, (dims) => draft.filter(dims, sizes.depth));
  return [draft.op(MatMul, [a, b])];
};

/**
 * An epilogue must be applied once, after the last pass, and to the right rows and columns of each
 * tile.
 */
export const largeMatMul: Family = (draft) => {
  const { rows, depth, columns } = drawLargeSizes(draft);
  const a = maybeTransposed(draft, [rows, depth], (dims) => draft.feed(dims));
  const b = maybeTransposed(draft, [depth, columns], (dims) => draft.filter(dims, depth));
  return withEpilogue(draft, draft.op(MatMul, [a, b]));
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
