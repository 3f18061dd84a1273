import { allAxes, type Dims, sizeOf } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/schema.ts";
import type { Host } from "../host.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import { broadcast, restride, type View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST, evenPart, roundUp } from "../plan/work.ts";
import type { Epilogue } from "./epilogue.ts";
import { NO_WINDOW, pointerBytes, type Window } from "./window.ts";

/** Whole tiles of either shape of micro-kernel. */
export const ROW_QUANTUM = 6;
/** What can be counted on of the second-level cache, in floats. */
export const CACHE_FLOATS = 2 ** 17;
const LOW_BLOCK = 48;
const TALL_BLOCK = 192;

export function panelOf(host: Host): number {
  return 2 * host.lanes;
}

/** The first axes of a view. */
function leading(view: View, count: number): View {
  return restride(view, {
    dims: view.dims.slice(0, count),
    strides: view.strides.slice(0, count),
    offset: view.offset,
  });
}

/** Packs a `[...batch, taps, depth, columns]` view into `[...batch, packed size]`. */
export function packMatrices(plan: PlanBuilder, source: View): View {
  const batch = source.dims.slice(0, -3);
  const [taps, depth, columns] = source.dims.slice(-3);
  const [tap_stride, depth_stride, column_stride] = source.strides.slice(-3);
  const panel = panelOf(plan.host);
  const packed = plan.temporary("float32", [...batch, taps * depth * roundUp(columns, panel)]);
  const { span, tiles, cost } = divideWork(Math.ceil(columns / panel), taps * depth * panel * ELEMENT_COST);
  forEachPart(mergedNest(batch, [packed, source], allAxes(batch.length)), (nest, count) => {
    const fields = { nest, taps, depth, columns, tap_stride, depth_stride, column_stride, span };
    plan.emit("pack", fields, { tiles: tiles * count, cost: cost * count });
  });
  return packed;
}

/** Packs a `[...batch, depth, columns]` view. */
export function packMatrix(plan: PlanBuilder, { dims, strides, ...view }: View): View {
  return packMatrices(plan, { ...view, dims: dims.toSpliced(-2, 0, 1), strides: strides.toSpliced(-2, 0, 0) });
}

/** A stack of products. Every operand has the same batch axes first, and consecutive elements in its rows. */
export interface Products {
  /** `[...batch, rows, columns]`, as are the residual and the bias, which does not vary along the rows. */
  readonly c: View;
  readonly residual?: View;
  readonly bias?: View;
  /** `[...batch, rows, depth]`. With a window, only its batch strides count: a row is then the patch of an output pixel. */
  readonly a: View;
  /** `[...batch, packed size]`, where the batch may still need broadcasting. */
  readonly b: View;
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

/** A tile is a block of c. Where B comes from memory and not from the cache, a tall block reads it fewer times. */
function chooseBlocking(host: Host, [count, rows, depth, columns]: Dims, gathersPatches: boolean): Blocking {
  const isCached = depth * columns <= CACHE_FLOATS / 2;
  const affordable = gathersPatches ? Math.max((2 * CACHE_FLOATS) / depth, LOW_BLOCK) : TALL_BLOCK;
  const block_rows = evenPart(rows, isCached ? LOW_BLOCK : Math.min(affordable, TALL_BLOCK), ROW_QUANTUM);
  const quantum = 4 * panelOf(host);
  const passDepth = Math.min(depth + 1, host.tile === "spread" ? LIMITS.SPREAD_DEPTH : LIMITS.PASS_DEPTH);
  const chunk_columns = evenPart(columns, CACHE_FLOATS / 2 / passDepth, quantum);
  // Patches are gathered again for each block of columns, so those are split only to keep all threads busy.
  const splits = Math.ceil((host.threads > 1 ? 2 * host.threads : 1) / (count * Math.ceil(rows / block_rows)));
  const block_columns = Math.min(
    gathersPatches ? columns : chunk_columns,
    evenPart(columns, columns / splits, quantum),
  );
  return { block_rows, block_columns, chunk_columns };
}

export function emitProducts(plan: PlanBuilder, { c, residual, bias, a, b, depth, epilogue, window }: Products): void {
  const rank = c.dims.length - 1;
  const columns = c.dims[rank];
  const batch = c.dims.slice(0, -2);
  const stackOfB = broadcast(leading(b, b.dims.length - 1), batch);
  const perRowB = restride(b, { ...stackOfB, strides: [...stackOfB.strides, 0] });
  const operands = [c, a, perRowB, residual, bias];

  // Batch axes along which B and the bias stay the same are more rows.
  const nest = mergedNest(c.dims, operands, allAxes(window ? rank - 1 : rank));
  const hasRows = !window && nest.dims.length > 0 && nest.strides[2].at(-1) === 0 && nest.strides[4].at(-1) === 0;
  const rows = hasRows ? (nest.dims.pop() as number) : window ? c.dims[rank - 1] : 1;
  const rowStrides = operands.map((view, k) => (hasRows ? nest.strides[k].pop() : view?.strides[rank - 1]) ?? 0);
  const [c_stride, a_stride, , residual_stride] = rowStrides;

  const blocking = chooseBlocking(plan.host, [sizeOf(nest.dims), rows, depth, columns], !!window);
  const tiles = Math.ceil(rows / blocking.block_rows) * Math.ceil(columns / blocking.block_columns);
  const lines = window ? roundUp(window.axes[0].kernel * window.axes[1].kernel, plan.host.lanes) : 0;
  const scratch = window ? pointerBytes(lines) + 4 * (blocking.block_rows * depth + plan.host.lanes) : 0;
  // A single row is bound by memory, and takes as long as several.
  const cost = 2 * Math.max(rows, ROW_QUANTUM) * (depth + ELEMENT_COST) * columns;
  const shape = { rows, depth, columns, a_stride, c_stride, residual_stride, ...blocking };
  forEachPart(nest, (part, count) => {
    const fields = { nest: part, ...shape, epilogue, has_window: !!window, window: window ?? NO_WINDOW };
    plan.emit("gemm", fields, { tiles: tiles * count, cost: cost * count, scratch });
  });
}
