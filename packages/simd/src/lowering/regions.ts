import { channelsLast, MaxRoiPool, narrow, RoiAlign } from "@sardonyx/core/internal";
import { sizeOf, type Value } from "@sardonyx/core/plugin";
import { dense, pixelsOf, zeroFill } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { ELEMENT_COST } from "../plan/work.ts";
import { castView } from "./combine.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { compute } from "./steps.ts";
import { pointerBytes } from "./window.ts";

const SHARE_BYTES = 12;
const BIN_BYTES = 24;
/** The columns of bins in a tile. */
const MOST_BINS = 16;

interface Pooling {
  readonly scale: number;
  readonly sampling_ratio: number;
  readonly is_half_pixel: boolean;
  readonly is_max: boolean;
  readonly takes_whole_pixels: boolean;
}

function poolRegions(
  plan: SegmentPlanner,
  x: Value,
  y: Value,
  [corners, indices]: readonly View[],
  pooling: Pooling,
): void {
  const output = plan.allocate(y, channelsLast(4));
  if (sizeOf(plan.dimsOf(x), 2) === 0) {
    zeroFill(plan, output);
    return;
  }
  const [images, channels, height, width] = plan.dimsOf(x);
  const [count, , output_height, output_width] = output.dims;
  const input = pixelsOf(plan, plan.viewOf(x));
  const span = Math.min(output_width, MOST_BINS);
  const fields = {
    ...{
      output,
      input,
      images,
      channels,
      height,
      width,
      output_height,
      output_width,
      span,
      ...pooling,
    },
    regions: dense(plan, corners),
    batch_indices: dense(plan, castView(plan, indices, "int64")),
    input_stride: input.strides[0],
  };
  plan.emit("roi_align", fields, {
    tiles: count * Math.ceil(output_width / span),
    cost: sizeOf(output.dims) * 16 * ELEMENT_COST,
    scratch:
      BIN_BYTES * span + pointerBytes(2 * (width + 1)) + SHARE_BYTES * (height + span * width),
  });
}

export const regionPools: readonly Lowering[] = [
  lowering(RoiAlign, {
    types: FLOAT32,
    lower(plan, { inputs: [x, corners, indices], outputs: [y], attributes }) {
      poolRegions(plan, x, y, [plan.viewOf(corners), plan.viewOf(indices)], {
        scale: attributes.spatial_scale,
        sampling_ratio: attributes.sampling_ratio,
        is_half_pixel: attributes.coordinate_transformation_mode === "half_pixel",
        is_max: attributes.mode === "max",
        takes_whole_pixels: false,
      });
    },
  }),
  lowering(MaxRoiPool, {
    types: FLOAT32,
    lower(plan, { inputs: [x, given], outputs: [y], attributes: { spatial_scale: scale } }) {
      const regions = plan.viewOf(given);
      // A NaN is out of range, though it would be cast to 0.
      const indices = compute(plan, narrow(regions, 1, 0, 1), [
        { unary: "saturate", alpha: -1, beta: 2 ** 32 },
      ]);
      const pooling = {
        scale,
        sampling_ratio: 0,
        is_half_pixel: false,
        is_max: true,
        takes_whole_pixels: true,
      };
      poolRegions(plan, x, y, [narrow(regions, 1, 1, 4), indices], pooling);
    },
  }),
];
