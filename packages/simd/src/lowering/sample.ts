import { Tensor } from "@sardonyx/core";
import {
  broadcast,
  channelsLast,
  DeformConv,
  GridSample,
  narrow,
  RoiAlign,
  restride,
  reverseView,
  transpose,
} from "@sardonyx/core/internal";
import { allAxes, convGeometry, type Dims, sizeOf, type WindowAxis } from "@sardonyx/core/plugin";
import { codeOf, type EnumOf } from "../commands/constants.ts";
import { dense, pixelsOf, reshaped, zeroFill } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { filterLimitation } from "./convolution.ts";
import { byGroup, direct } from "./convolution-methods.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { NO_EPILOGUE } from "./epilogue.ts";
import { emitProducts } from "./product.ts";
import { compute, emitChain, inputsOf, type Step } from "./steps.ts";
import { allocatePixels, pointerBytes, windowLimitation } from "./window.ts";

const WIDTHS = { nearest: 1, linear: 2, cubic: 4 };
/** What finding the taps of one axis costs, in elements. */
const AXIS_COST = 24;

interface Sampling {
  readonly width: number;
  readonly padding: EnumOf<"Padding">;
  readonly aligns_corners: boolean;
  readonly is_in_pixels: boolean;
}

/** The images are `[pixels, channels]` matrices. `points` is dense, and has a row for each pixel of the output. */
function sample(
  plan: SegmentPlanner,
  [output, input, points]: readonly View[],
  [images, , ...spatial]: Dims,
  sampling: Sampling,
): void {
  const [total, channels] = output.dims;
  const rank = spatial.length;
  const work = divideWork(total, (rank * AXIS_COST + sampling.width ** rank * (channels + 8)) * ELEMENT_COST);
  const sizes = [...spatial.toReversed(), 1, 1].slice(0, 3);
  const strides = { input_stride: input.strides[0], output_stride: output.strides[0] };
  const shape = { sizes, rank, images, count: total / images, channels, ...strides };
  plan.emit(
    "sample",
    { output, input, points, ...shape, ...sampling, padding: codeOf("Padding", sampling.padding), span: work.span },
    work,
  );
}

const gridSample = lowering(GridSample, {
  types: FLOAT32,
  limitation({ inputs: [x, grid] }) {
    const dims = x.dims ?? grid.dims;
    return grid.type !== "float32" ? "it only with a float32 grid" : windowLimitation(dims && dims.length - 2);
  },
  lower(plan, { inputs: [x, grid], outputs: [y], attributes }) {
    const output = allocatePixels(plan, y);
    if (sizeOf(plan.dimsOf(x)) === 0) return zeroFill(plan, output);
    const { mode, padding_mode: padding, align_corners: aligns_corners } = attributes;
    const operands = [output, pixelsOf(plan, plan.viewOf(x)), dense(plan, plan.viewOf(grid))];
    sample(plan, operands, plan.dimsOf(x), { width: WIDTHS[mode], padding, aligns_corners, is_in_pixels: false });
  },
});

const roiAlign = lowering(RoiAlign, {
  types: FLOAT32,
  limitation: ({ attributes }) => attributes.mode !== "avg" && 'it only in mode "avg"',
  lower(plan, { inputs: [x, regions, batchIndices], outputs: [y], attributes }) {
    const output = plan.allocate(y, channelsLast(4));
    if (sizeOf(plan.dimsOf(x), 2) === 0) return zeroFill(plan, output);
    const [images, channels, height, width] = plan.dimsOf(x);
    const input = pixelsOf(plan, plan.viewOf(x));
    const { output_height, output_width, sampling_ratio, spatial_scale: scale } = attributes;
    const fields = {
      ...{ output, input, images, channels, height, width, output_height, output_width, sampling_ratio, scale },
      regions: dense(plan, plan.viewOf(regions)),
      batch_indices: dense(plan, plan.viewOf(batchIndices)),
      input_stride: input.strides[0],
      is_half_pixel: attributes.coordinate_transformation_mode === "half_pixel",
    };
    const scratch = pointerBytes(width + 1) + 4 * (height + 2 * width + 1);
    plan.emit("roi_align", fields, {
      tiles: output.dims[0] * output_height,
      cost: sizeOf(output.dims) * 16 * ELEMENT_COST,
      scratch,
    });
  },
});

/** Where each tap of each output lies before it is moved, as `[outputs, taps, axes]` with the innermost axis first. */
function regularPoints(window: readonly WindowAxis[]): Tensor {
  const [outputs, taps] = [sizeOf(window.map(({ output }) => output)), sizeOf(window.map(({ kernel }) => kernel))];
  const points = new Float32Array(outputs * taps * window.length);
  const innermostFirst = window.toReversed();
  for (let point = 0, at = 0; point < outputs * taps; point++) {
    let [place, tap] = [Math.floor(point / taps), point % taps];
    for (const { output, kernel, stride, dilation, padBefore } of innermostFirst) {
      points[at++] = (place % output) * stride - padBefore + (tap % kernel) * dilation;
      place = Math.floor(place / output);
      tap = Math.floor(tap / kernel);
    }
  }
  return new Tensor(points, [outputs, taps, window.length]);
}

/** It samples the patches of all outputs, and multiplies them as those of an ordinary convolution. */
const deformConv = lowering(DeformConv, {
  types: FLOAT32,
  limitation: ({ inputs: [, w], attributes }) => filterLimitation(w, attributes.group),
  prepare({ inputs: [x, w, offset, bias, mask], outputs: [y], attributes }, weights) {
    const { group: groups, offset_group: offsetGroups } = attributes;
    const method = direct(groups);
    const packed = weights.packed(w, method.form, method.pack);
    return (plan) => {
      const { batch, window, inputChannels } = convGeometry(plan.dimsOf(x), plan.dimsOf(w), attributes);
      const regular = plan.table(regularPoints(window));
      const [outputs, taps, rank] = regular.dims;
      const input = pixelsOf(plan, plan.viewOf(x));
      const [channels, shared] = [input.dims[1], input.dims[1] / offsetGroups];
      const patches = plan.temporary("float32", [batch * outputs * taps, channels]);
      const shifts = transpose(
        reshaped(plan, plan.viewOf(offset), [batch, offsetGroups, taps, rank, outputs]),
        [1, 0, 4, 2, 3],
      );
      const innermostFirst = restride(shifts, reverseView(shifts, 4));
      const points = compute(plan, innermostFirst, [{ binary: "add", other: regular }], "float32", allAxes(5));
      for (let group = 0; group < offsetGroups; group++) {
        const operands = [
          narrow(patches, 1, group * shared, shared),
          narrow(input, 1, group * shared, shared),
          narrow(points, 0, group, 1),
        ];
        sample(plan, operands, plan.dimsOf(x), {
          width: WIDTHS.linear,
          padding: "zeros",
          aligns_corners: false,
          is_in_pixels: true,
        });
      }
      if (mask) {
        const weighted = reshaped(plan, patches, [batch, outputs, taps, offsetGroups, shared]);
        const other = transpose(
          reshaped(plan, plan.viewOf(mask), [batch, offsetGroups, taps, outputs, 1]),
          [0, 3, 2, 1, 4],
        );
        const steps: Step[] = [{ binary: "mul", other }];
        emitChain(plan, weighted, inputsOf(weighted, steps, weighted.dims), steps);
      }
      const byFilterGroup = transpose(
        reshaped(plan, patches, [batch * outputs, taps, groups, inputChannels]),
        [2, 0, 1, 3],
      );
      const a = dense(plan, reshaped(plan, byFilterGroup, [groups, batch * outputs, taps * inputChannels]));
      const output = allocatePixels(plan, y);
      const addend = bias && byGroup(broadcast(dense(plan, plan.viewOf(bias)), output.dims), groups);
      emitProducts(plan, {
        c: byGroup(output, groups),
        a,
        b: packed(plan),
        bias: addend,
        depth: taps * inputChannels,
        epilogue: NO_EPILOGUE,
      });
    };
  },
});

export const samplings: readonly Lowering[] = [gridSample, roiAlign, deformConv];
