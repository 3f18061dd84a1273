import { channelsLast } from "@sardonyx/core/internal";
import { AveragePool, MaxPool } from "@sardonyx/core/operators";
import { isUsed, sizeOf, type Value, type WindowAxis, windowGeometry } from "@sardonyx/core/plugin";
import { pixelsOf } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork } from "../plan/work.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { type PoolMode, poolAxes, suitsAxes } from "./pool-axes.ts";
import { BYTES } from "./quantise.ts";
import { compute } from "./steps.ts";
import { allocatePixels, pointerBytes, tapsOf, windowLimitation, windowOver } from "./window.ts";

interface Mode extends PoolMode {
  /** A channels-last image for where each maximum lies. */
  readonly indices?: View;
  readonly is_column_major?: boolean;
}

/** `output` is a `[pixels, channels]` matrix. */
function poolPixels(
  plan: SegmentPlanner,
  image: View,
  output: View,
  axes: readonly WindowAxis[],
  mode: Mode,
): void {
  const input = pixelsOf(plan, image);
  const [pixels, channels] = output.dims;
  const window = windowOver(input, channels, axes);
  const { span, tiles, cost } = divideWork(pixels, 6 * (channels + 8) * tapsOf(window));
  const { is_max, counts_padding, indices, is_column_major = false } = mode;
  const fields = {
    output,
    input,
    indices,
    window,
    pixels,
    output_stride: output.strides[0],
    span,
    is_max,
    counts_padding,
    is_column_major,
  };
  plan.emit("pool", fields, { tiles, cost, scratch: pointerBytes(3 * tapsOf(window)) });
}

function pool(
  plan: SegmentPlanner,
  x: Value,
  y: Value,
  axes: readonly WindowAxis[],
  mode: Mode,
): void {
  const given = plan.viewOf(x);
  const isFloat = given.type === "float32";
  const order = channelsLast(given.dims.length);
  const isByAxes = !mode.indices && sizeOf(given.dims) > 0 && suitsAxes(plan.host, given, axes);
  // Quantised models pool their levels, which float32 holds exactly.
  const image = isFloat ? given : compute(plan, given, [], "float32", isByAxes ? undefined : order);
  if (isFloat && !isByAxes) {
    poolPixels(plan, image, allocatePixels(plan, y), axes, mode);
    return;
  }
  const pooled = isByAxes
    ? poolAxes(plan, image, axes, mode)
    : plan.temporary("float32", plan.dimsOf(y), order);
  if (!isByAxes) poolPixels(plan, image, pixelsOf(plan, pooled), axes, mode);
  plan.bind(y, isFloat ? pooled : compute(plan, pooled, [], given.type));
}

export const pools: readonly Lowering[] = [
  lowering(MaxPool, {
    types: [...FLOAT32, ...BYTES],
    limitation: ({ attributes }) => windowLimitation(attributes.kernel_shape.length),
    lower(plan, { inputs: [x], outputs: [y, places], attributes }) {
      const axes = windowGeometry(plan.dimsOf(x).slice(2), attributes.kernel_shape, attributes);
      const indices = isUsed(places)
        ? plan.allocate(places, channelsLast(axes.length + 2))
        : undefined;
      pool(plan, x, y, axes, {
        is_max: true,
        counts_padding: false,
        indices,
        is_column_major: !!attributes.storage_order,
      });
    },
  }),
  lowering(AveragePool, {
    types: FLOAT32,
    limitation: ({ attributes }) => windowLimitation(attributes.kernel_shape.length),
    lower(plan, { inputs: [x], outputs: [y], attributes }) {
      const axes = windowGeometry(plan.dimsOf(x).slice(2), attributes.kernel_shape, attributes);
      pool(plan, x, y, axes, { is_max: false, counts_padding: attributes.count_include_pad });
    },
  }),
];
