// Pooling one axis after another, in whatever layout the image has. See `c/pool_axis.c`.

import { Tensor } from "@sardonyx/core";
import { sizeOf, type WindowAxis } from "@sardonyx/core/plugin";
import type { Host } from "../host.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { tryPixels } from "../plan/copy.ts";
import type { View } from "../plan/view.ts";
import { ELEMENT_COST, evenPart } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { axisOf } from "./window.ts";

export interface PoolMode {
  readonly is_max: boolean;
  readonly counts_padding: boolean;
}

/** What a tile holds of the input, so that its passes stay in the nearest caches. */
const TILE_FLOATS = 4096;
const LEAST_COLUMNS = 64;
/** From this stride on, a window along a row is reduced by itself. */
const LEAST_DIRECT_STRIDE = 16;
/** A window that reaches further has mostly padding or gaps, for which no memory is to be spent. */
const FARTHEST_REACH = 2 ** 16;

function reachOf({ kernel, dilation }: WindowAxis): number {
  return (kernel - 1) * dilation + 1;
}

/** Whether this beats reading every tap of every output, with a lane for each channel. */
export function suitsAxes({ lanes }: Host, image: View, window: readonly WindowAxis[]): boolean {
  if (window.some((axis) => reachOf(axis) + axis.stride > FARTHEST_REACH)) return false;
  // Long rows of a plane are not worth transposing.
  if (!tryPixels(image) && window[window.length - 1].input >= LEAST_COLUMNS / 2) return true;
  const channels = image.dims[1];
  const taps = sizeOf(window.map(({ kernel }) => kernel));
  const inputsPerOutput = sizeOf(window.map(({ stride }) => stride));
  const passes = window.reduce((sum, { kernel }) => sum + 2 + Math.log2(kernel), 0);
  return (passes * inputsPerOutput * channels) / lanes < taps * (Math.ceil(channels / lanes) + 2);
}

/** For each output, how many taps of this axis its mean is over. */
function divisorsOf(axis: WindowAxis, countsPadding: boolean): Tensor {
  const { input, kernel, stride, dilation, padBefore, padAfter } = axis;
  const [low, high] = countsPadding ? [-padBefore, input + padAfter] : [0, input];
  const divisors = new Float32Array(axis.output).map((_, output) => {
    const tapsBelow = (bound: number) =>
      Math.min(Math.max(Math.ceil((bound - output * stride + padBefore) / dilation), 0), kernel);
    return Math.max(tapsBelow(high) - tapsBelow(low), 1);
  });
  return new Tensor(divisors);
}

function poolAxis(
  plan: PlanBuilder,
  image: View,
  position: number,
  axis: WindowAxis,
  { is_max, counts_padding }: PoolMode,
): View {
  const { input, around, order } = arrangeAround(plan, image, [position]);
  const { outer, inner } = around;
  const output = plan.temporary("float32", image.dims.with(position, axis.output), order);
  const reach = reachOf(axis);
  const overlap = axis.kernel / axis.stride;
  const is_direct =
    axis.dilation === 1 &&
    (inner === 1
      ? axis.stride >= LEAST_DIRECT_STRIDE && overlap <= 8
      : inner >= plan.host.lanes && overlap <= 3);
  const columns = evenPart(inner, Math.max(TILE_FLOATS / 4 / reach, LEAST_COLUMNS), 1);
  const span = evenPart(axis.output, Math.max(TILE_FLOATS / columns, 3 * reach) / axis.stride, 1);
  const floats = ((span - 1) * axis.stride + reach) * columns;
  const lines = Math.ceil((8 * TILE_FLOATS) / floats);
  const tiles =
    Math.ceil(outer / lines) * Math.ceil(axis.output / span) * Math.ceil(inner / columns);
  const divisors = is_max ? undefined : plan.table(divisorsOf(axis, counts_padding));
  const cost = sizeOf(image.dims) * (2 + Math.log2(axis.kernel)) * ELEMENT_COST;
  const fields = {
    output,
    input,
    divisors,
    axis: axisOf(axis),
    outer,
    inner,
    is_max,
    is_direct,
    lines,
    columns,
    span,
  };
  plan.emit("pool_axis", fields, { tiles, cost, scratch: 8 * (floats + 6 * plan.host.lanes) });
  return output;
}

/** The outer axes come first, since they shrink the image in long runs. */
export function poolAxes(
  plan: PlanBuilder,
  image: View,
  window: readonly WindowAxis[],
  mode: PoolMode,
): View {
  const isIdle = ({ kernel, stride, input, output }: WindowAxis) =>
    kernel === 1 && stride === 1 && input === output;
  return window.reduce(
    (pooled, axis, index) =>
      isIdle(axis) ? pooled : poolAxis(plan, pooled, index + 2, axis, mode),
    image,
  );
}
