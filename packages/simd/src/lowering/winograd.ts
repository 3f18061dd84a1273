import { type Dims, sizeOf } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { dense } from "../plan/copy.ts";
import type { View } from "../plan/view.ts";
import { ELEMENT_COST, evenPart, roundUp } from "../plan/work.ts";
import type { Epilogue } from "./epilogue.ts";
import { panelOf } from "./pack.ts";
import { CACHE_FLOATS, ROW_QUANTUM } from "./product.ts";
import type { Window } from "./window.ts";

/** With fewer, the transforms cost more than the products save. */
const FEWEST_CHANNELS = 8;
/**
 * From here on, four times the weights take longer to stream than a small image takes to multiply.
 */
const HEAVY_FILTER = 512 * 512;
const SMALL_IMAGE = 100;
const WIDEST_CHUNK = 256;
export const LINE_SIDE = 4;
/**
 * With fewer outputs, a filter of one axis takes longer to stream, at twice its size or more, than
 * to multiply.
 */
const SHORTEST_LINE = 48;

/**
 * The side of the output patches for a 3x3 filter of stride 1, or undefined where a direct product
 * is better. It depends only on what holds in every run, since the weights are transformed once.
 */
export function winogradSide([columns, depth]: Dims, output: Dims | undefined): 2 | 4 | undefined {
  const pixels = output ? sizeOf(output, 2) : Number.NaN;
  if (Math.min(columns, depth) < FEWEST_CHANNELS || pixels < 9) return undefined;
  const mayBeSmall = Number.isNaN(pixels) || pixels < SMALL_IMAGE;
  return mayBeSmall && columns * depth >= HEAVY_FILTER ? 2 : 4;
}

/**
 * Whether it pays for a filter of one axis and stride 1. It is assumed to, while the output's
 * length is unknown.
 */
export function suitsLineWinograd(
  [columns, depth, taps]: Dims,
  dilation: number,
  length = Number.NaN,
): boolean {
  const isShort = length < Math.max(SHORTEST_LINE, 2 * LINE_SIDE * dilation);
  return taps >= 3 && Math.min(columns, depth) >= 2 * FEWEST_CHANNELS && !isShort;
}

/**
 * The places of a patch, and the runs of three taps that a filter of one axis is cut into.
 * `line_taps` is 0 for 3x3.
 */
function patchShape(side: number, line_taps: number) {
  return line_taps > 0
    ? { places: side + 2, runs: Math.ceil(line_taps / 3) }
    : { places: (side + 2) ** 2, runs: 1 };
}

function countPatches({ axes: [, down, across] }: Window, side: number, isLine: boolean): number {
  if (!isLine) return Math.ceil(down.output / side) * Math.ceil(across.output / side);
  const { output, dilation } = across;
  return (
    Math.floor(output / (side * dilation)) * dilation +
    Math.min(output % (side * dilation), dilation)
  );
}

export function packWinograd(plan: PlanBuilder, weights: View, side: number): View {
  const [columns, depth, ...kernel] = weights.dims;
  const line_taps = kernel.length === 1 ? kernel[0] : 0;
  const { places, runs } = patchShape(side, line_taps);
  const panel = panelOf(plan.host);
  const output = plan.temporary("float32", [places, roundUp(columns, panel), runs * depth]);
  const work = { tiles: Math.ceil(columns / panel), cost: sizeOf(output.dims) * ELEMENT_COST };
  plan.emit(
    "winograd_pack",
    { output, input: dense(plan, weights), side, depth, columns, line_taps },
    work,
  );
  return output;
}

interface Operands {
  /** These three are `[pixels, channels]` matrices. */
  readonly output: View;
  readonly input: View;
  readonly residual?: View;
  readonly weights: View;
  readonly bias?: View;
  readonly window: Window;
  readonly epilogue: Epilogue;
}

export function emitWinograd(
  plan: PlanBuilder,
  operands: Operands,
  batch: number,
  side: number,
): void {
  const { output, residual, bias, window } = operands;
  const { threads, lanes } = plan.host;
  const line_taps = window.axes[1].kernel === 1 ? window.axes[2].kernel : 0;
  const patches = batch * countPatches(window, side, line_taps > 0);
  const { places, runs } = patchShape(side, line_taps);
  const [depth, columns] = [runs * window.channels, output.dims[1]];
  const quantum = 2 * panelOf(plan.host);

  // Each block of patches reads all the weights, so it is as large as the cache can hold of
  // transformed inputs.
  const block_patches = evenPart(
    patches,
    Math.min(Math.max(CACHE_FLOATS / (places * depth), 18), 60),
    ROW_QUANTUM,
  );
  const blocks = Math.ceil(patches / block_patches);
  const block_columns = evenPart(
    columns,
    blocks >= threads ? columns : columns / Math.ceil(threads / blocks),
    quantum,
  );
  const chunk_columns = evenPart(block_columns, WIDEST_CHUNK, quantum);
  // Each piece of scratch is padded by up to two cache lines.
  const padded = (floats: number) => 4 * (floats + 32);
  const row = roundUp(depth - window.channels, lanes) + roundUp(window.channels, lanes);
  const scratch =
    padded(row) + places * (padded(block_patches * row) + padded(block_patches * chunk_columns));

  const strides = { output_stride: output.strides[0], residual_stride: residual?.strides[0] ?? 0 };
  const fields = {
    ...operands,
    ...strides,
    bias,
    residual,
    side,
    line_taps,
    patches,
    columns,
    block_patches,
    block_columns,
    chunk_columns,
  };
  const cost = 2 * patches * places * (depth + ELEMENT_COST) * (columns + ELEMENT_COST);
  plan.emit("winograd", fields, {
    tiles: blocks * Math.ceil(columns / block_columns),
    cost,
    scratch,
  });
}
