import type { DataType } from "@sardonyx/core";
import { allAxes, type Dims, sizeOf } from "@sardonyx/core/plugin";
import { codeOf, type EnumOf, LIMITS } from "../commands/constants.ts";
import type { Host } from "../host.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { forEachPart, mergedNest, type Nest } from "../plan/nest.ts";
import type { View } from "../plan/view.ts";
import { ELEMENT_COST, evenPart, roundUp } from "../plan/work.ts";
import type { Epilogue } from "./epilogue.ts";
import { panelOf, sharedByRows } from "./pack.ts";
import { typeCode } from "./steps.ts";
import { NO_WINDOW, pointerBytes, type Window } from "./window.ts";

/** Whole tiles of either shape of micro-kernel. */
export const ROW_QUANTUM = 6;
/** What can be counted on of the second-level cache, in floats. */
export const CACHE_FLOATS = 2 ** 17;
/** Among the operands of a product: c, a and the residual. */
const WITH_ROWS = [0, 1, 3];
const ELEMENTS_OF: Partial<Record<DataType, EnumOf<"Elements">>> = {
  int8: "pairs",
  float16: "halves",
};
const LOW_BLOCK = 48;
export const TALL_BLOCK = 192;

/**
 * A stack of products. Every operand has the same batch axes first, and consecutive elements in its
 * rows.
 */
export interface Products {
  /**
   * `[...batch, rows, columns]`, as are the residual and the bias, which does not vary along the
   * rows.
   */
  readonly c: View;
  readonly residual?: View;
  readonly bias?: View;
  /**
   * Only where B is integers. They are shaped as the bias is, or the factors are all one number;
   * `c/multiply.h` says what they do.
   */
  readonly factors?: View;
  readonly zeroPoints?: View;
  readonly wholeBias?: View;
  /** With this, `wholeBias` is the sums of B's columns, which make up for A's zero point. */
  readonly aZeroPoint?: View;
  /**
   * `[...batch, rows, depth]`. With a window, only its batch strides count: a row is then the patch
   * of an output pixel.
   */
  readonly a: View;
  /** `[...batch, packed size]`, where the batch may still need broadcasting. */
  readonly b: View;
  /** Left out, it follows from the type of `b`. */
  readonly elements?: EnumOf<"Elements">;
  /** In those elements. */
  readonly depth: number;
  readonly epilogue: Epilogue;
  readonly window?: Window;
}

interface Blocking {
  readonly block_rows: number;
  readonly block_columns: number;
  /** The columns whose part of B the cache holds, while the rows of a block go by. */
  readonly chunk_columns: number;
}

/**
 * A tile is a block of c. Where B comes from memory and not from the cache, a tall block reads it
 * fewer times.
 */
function chooseBlocking(
  host: Host,
  [count, rows, depth, columns]: Dims,
  gathersPatches: boolean,
): Blocking {
  const isCached = depth * columns <= CACHE_FLOATS / 2;
  const affordable = gathersPatches ? Math.max((2 * CACHE_FLOATS) / depth, LOW_BLOCK) : TALL_BLOCK;
  const block_rows = evenPart(
    rows,
    isCached ? LOW_BLOCK : Math.min(affordable, TALL_BLOCK),
    ROW_QUANTUM,
  );
  const quantum = 4 * panelOf(host);
  const passDepth = Math.min(
    depth + 1,
    host.tile === "spread" ? LIMITS.SPREAD_DEPTH : LIMITS.PASS_DEPTH,
  );
  const chunk_columns = evenPart(columns, CACHE_FLOATS / 2 / passDepth, quantum);
  // Patches are gathered again for each block of columns, so those are split only to keep all
  // threads busy.
  const splits = Math.ceil(
    (host.threads > 1 ? 2 * host.threads : 1) / (count * Math.ceil(rows / block_rows)),
  );
  const block_columns = Math.min(
    gathersPatches ? columns : chunk_columns,
    evenPart(columns, columns / splits, quantum),
  );
  return { block_rows, block_columns, chunk_columns };
}

export function emitProducts(plan: PlanBuilder, products: Products): void {
  const {
    c,
    a,
    b,
    residual,
    bias,
    factors,
    zeroPoints,
    wholeBias,
    aZeroPoint,
    depth,
    epilogue,
    window,
  } = products;
  if (sizeOf(c.dims) === 0) return;
  const rank = c.dims.length - 1;
  const columns = c.dims[rank];
  const elements = codeOf("Elements", products.elements ?? ELEMENTS_OF[b.type] ?? "floats");
  const operands = [c, a, sharedByRows(b, c.dims.slice(0, -2)), residual, bias];
  if (factors || zeroPoints || wholeBias) operands.push(factors, zeroPoints, wholeBias);

  // Batch axes along which only c, a and the residual move are more rows.
  const nest = mergedNest(c.dims, operands, allAxes(window ? rank - 1 : rank));
  const last = nest.dims.length - 1;
  const hasRows =
    !window &&
    last >= 0 &&
    nest.strides.every((strides, k) => strides[last] === 0 || WITH_ROWS.includes(k));
  const rows = hasRows ? (nest.dims.pop() as number) : window ? c.dims[rank - 1] : 1;
  const rowStride = (k: number) =>
    hasRows ? nest.strides[k][last] : (operands[k]?.strides[rank - 1] ?? 0);

  const blocking = chooseBlocking(plan.host, [sizeOf(nest.dims), rows, depth, columns], !!window);
  const tiles = Math.ceil(rows / blocking.block_rows) * Math.ceil(columns / blocking.block_columns);
  const lines = window
    ? roundUp(window.axes[0].kernel * window.axes[1].kernel, plan.host.lanes)
    : 0;
  const widenedBytes = b.type === "float16" ? 4 * blocking.chunk_columns * depth : 0;
  const scratch = window
    ? pointerBytes(lines) + 4 * (blocking.block_rows * depth + plan.host.lanes)
    : widenedBytes;
  // A single row is bound by memory, and takes as long as several.
  const cost = 2 * Math.max(rows, ROW_QUANTUM) * (depth + ELEMENT_COST) * columns;
  const fields = {
    nest: nest as Nest,
    rows,
    depth,
    columns,
    c_stride: rowStride(0),
    a_stride: rowStride(1),
    residual_stride: rowStride(3),
    block_rows: blocking.block_rows,
    block_columns: blocking.block_columns,
    chunk_columns: blocking.chunk_columns,
    epilogue,
    elements,
    a_zero_point: aZeroPoint,
    a_type: aZeroPoint ? typeCode(aZeroPoint.type) : 0,
    has_one_factor: factors?.strides[rank] === 0,
    has_window: !!window,
    window: window ?? NO_WINDOW,
  };
  forEachPart(nest, (part, count) => {
    fields.nest = part;
    plan.emit("gemm", fields, { tiles: tiles * count, cost: cost * count, scratch });
  });
}
