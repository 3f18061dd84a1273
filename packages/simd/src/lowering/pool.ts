import { channelsLast } from "@sardonyx/core/internal";
import { AveragePool, MaxPool } from "@sardonyx/core/operators";
import { type Dims, isUsed, type WindowAxis, windowGeometry } from "@sardonyx/core/plugin";
import { pixelsOf } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork } from "../plan/work.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { BYTES, saturation } from "./quantise.ts";
import { compute } from "./steps.ts";
import { allocatePixels, pointerBytes, tapsOf, windowLimitation, windowOver } from "./window.ts";

interface Mode {
  readonly is_max: boolean;
  readonly counts_padding: boolean;
}

const MAXIMUM: Mode = { is_max: true, counts_padding: false };

/** `output` is a `[pixels, channels]` matrix. */
function pool(plan: SegmentPlanner, image: View, output: View, axes: readonly WindowAxis[], mode: Mode): void {
  const input = pixelsOf(plan, image);
  const [pixels, channels] = output.dims;
  const window = windowOver(input, channels, axes);
  const { span, tiles, cost } = divideWork(pixels, 6 * (channels + 8) * tapsOf(window));
  const fields = { output, input, window, pixels, output_stride: output.strides[0], span, ...mode };
  plan.emit("pool", fields, { tiles, cost, scratch: pointerBytes(2 * tapsOf(window)) });
}

/** Quantised models pool their levels, which float32 holds exactly. */
function maxOfBytes(plan: SegmentPlanner, x: View, dims: Dims, axes: readonly WindowAxis[]): View {
  const order = channelsLast(dims.length);
  const maxima = plan.temporary("float32", dims, order);
  pool(plan, compute(plan, x, [], "float32", order), pixelsOf(plan, maxima), axes, MAXIMUM);
  return compute(plan, maxima, [saturation(x.type)], x.type);
}

export const pools: readonly Lowering[] = [
  lowering(MaxPool, {
    types: [...FLOAT32, ...BYTES],
    limitation: ({ outputs, attributes }) =>
      isUsed(outputs[1]) ? "no Indices output" : windowLimitation(attributes.kernel_shape.length),
    lower(plan, { inputs: [x], outputs: [y], attributes }) {
      const axes = windowGeometry(plan.dimsOf(x).slice(2), attributes.kernel_shape, attributes);
      if (x.type === "float32") pool(plan, plan.viewOf(x), allocatePixels(plan, y), axes, MAXIMUM);
      else plan.bind(y, maxOfBytes(plan, plan.viewOf(x), plan.dimsOf(y), axes));
    },
  }),
  lowering(AveragePool, {
    types: FLOAT32,
    limitation: ({ attributes }) => windowLimitation(attributes.kernel_shape.length),
    lower(plan, { inputs: [x], outputs: [y], attributes }) {
      const axes = windowGeometry(plan.dimsOf(x).slice(2), attributes.kernel_shape, attributes);
      const mode = { is_max: false, counts_padding: attributes.count_include_pad };
      pool(plan, plan.viewOf(x), allocatePixels(plan, y), axes, mode);
    },
  }),
];
