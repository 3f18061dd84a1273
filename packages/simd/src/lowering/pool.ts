import { AveragePool, MaxPool } from "@sardonyx/core/operators";
import { isUsed, type Value, type WindowAxis, windowGeometry } from "@sardonyx/core/plugin";
import { pixelsOf } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { divideWork } from "../plan/work.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { allocatePixels, lacksWindowRank, pointerBytes, tapsOf, windowOver } from "./window.ts";

interface Mode {
  readonly is_max: boolean;
  readonly counts_padding: boolean;
}

function pool(plan: SegmentPlanner, x: Value, y: Value, axes: readonly WindowAxis[], mode: Mode): void {
  const input = pixelsOf(plan, plan.viewOf(x));
  const output = allocatePixels(plan, y);
  const [pixels, channels] = output.dims;
  const window = windowOver(input, channels, axes);
  const { span, tiles, cost } = divideWork(pixels, 6 * (channels + 8) * tapsOf(window));
  const fields = { output, input, window, pixels, output_stride: output.strides[0], span, ...mode };
  plan.emit("pool", fields, { tiles, cost, scratch: pointerBytes(2 * tapsOf(window)) });
}

export const pools: readonly Lowering[] = [
  lowering(MaxPool, {
    types: FLOAT32,
    lacks: ({ outputs, attributes }) =>
      isUsed(outputs[1]) ? "no Indices output" : lacksWindowRank(attributes.kernel_shape.length),
    lower(plan, { inputs: [x], outputs: [y], attributes }) {
      const axes = windowGeometry(plan.dimsOf(x).slice(2), attributes.kernel_shape, attributes);
      pool(plan, x, y, axes, { is_max: true, counts_padding: false });
    },
  }),
  lowering(AveragePool, {
    types: FLOAT32,
    lacks: ({ attributes }) => lacksWindowRank(attributes.kernel_shape.length),
    lower(plan, { inputs: [x], outputs: [y], attributes }) {
      const axes = windowGeometry(plan.dimsOf(x).slice(2), attributes.kernel_shape, attributes);
      pool(plan, x, y, axes, { is_max: false, counts_padding: attributes.count_include_pad });
    },
  }),
];
