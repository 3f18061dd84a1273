import { Tensor } from "@sardonyx/core";
import {
  broadcast,
  DeformConv,
  GridSample,
  narrow,
  restride,
  reverseView,
  transpose,
} from "@sardonyx/core/internal";
import { allAxes, convGeometry, type Dims, sizeOf, type WindowAxis } from "@sardonyx/core/plugin";
import { codeOf, type EnumOf } from "../commands/constants.ts";
import { dense, pixelsOf, reshaped, tryPixels, zeroFill } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { filterLimitation } from "./convolution.ts";
import { byGroup, direct } from "./convolution-methods.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { NO_EPILOGUE } from "./epilogue.ts";
import { emitProducts } from "./product.ts";
import { compute, emitChain, inputsOf, type Step } from "./steps.ts";
import { allocatePixels, windowLimitation } from "./window.ts";

const WIDTHS = { nearest: 1, linear: 2, cubic: 4 };
/** What finding the taps of one axis costs, in elements. */
const AXIS_COST = 6;

interface Sampling {
  readonly width: number;
  readonly padding: EnumOf<"Padding">;
  readonly aligns_corners: boolean;
  readonly is_in_pixels: boolean;
  /**
   * Whether the output has a plane for each channel. Otherwise both images have their channels
   * last.
   */
  readonly is_planar: boolean;
}

/**
 * The images are `[images, pixels, channels]`. `points` is dense, and has a row for each pixel of
 * the output.
 */
function sample(
  plan: SegmentPlanner,
  [output, given, points]: readonly View[],
  [, , ...spatial]: Dims,
  { is_planar, ...sampling }: Sampling,
): void {
  // The kernel takes a negative offset to mean padding, so a mirrored image is copied.
  const input = given.strides[1] < 0 ? dense(plan, given) : given;
  const [images, count, channels] = output.dims;
  const rank = spatial.length;
  const pointCost = (rank * AXIS_COST + sampling.width ** rank * (channels + 2)) * ELEMENT_COST;
  const work = divideWork(images * count, pointCost, plan.host.lanes);
  const shape = { sizes: spatial.toReversed(), rank, images, count, channels, span: work.span };
  const layout = { input_strides: input.strides, output_strides: output.strides, is_planar };
  plan.emit(
    "sample",
    {
      output,
      input,
      points,
      ...shape,
      ...layout,
      ...sampling,
      padding: codeOf("Padding", sampling.padding),
    },
    work,
  );
}

/** A `[pixels, channels]` matrix as `[images, pixels, channels]`. */
function byImage(plan: SegmentPlanner, matrix: View, images: number): View {
  return reshaped(plan, matrix, [images, matrix.dims[0] / images, matrix.dims[1]]);
}

/** An image of any layout as `[images, pixels, channels]`. */
function planesOf(plan: SegmentPlanner, image: View): View {
  return transpose(
    reshaped(plan, image, [image.dims[0], image.dims[1], sizeOf(image.dims, 2)]),
    [0, 2, 1],
  );
}

/**
 * With so few channels, or with so few points that most pixels are not read, a planar image is read
 * as it lies.
 */
const MOST_PLANAR_CHANNELS = 4;

const gridSample = lowering(GridSample, {
  types: FLOAT32,
  limitation({ inputs: [x, grid] }) {
    const dims = x.dims ?? grid.dims;
    return grid.type !== "float32"
      ? "it only with a float32 grid"
      : windowLimitation(dims && dims.length - 2);
  },
  lower(plan, { inputs: [x, grid], outputs: [y], attributes }) {
    const image = plan.viewOf(x);
    const [images, channels, ...spatial] = image.dims;
    if (sizeOf(image.dims) === 0) return zeroFill(plan, plan.allocate(y));
    const { mode, padding_mode: padding, align_corners: aligns_corners } = attributes;
    const [width, count] = [WIDTHS[mode], sizeOf(plan.dimsOf(y), 2)];
    const isSparse = 2 * count * width ** spatial.length < sizeOf(spatial) && !tryPixels(image);
    const is_planar = channels <= MOST_PLANAR_CHANNELS || isSparse;
    const operands = is_planar
      ? [plan.allocate(y), image].map((view) => planesOf(plan, view))
      : [allocatePixels(plan, y), pixelsOf(plan, image)].map((matrix) =>
          byImage(plan, matrix, images),
        );
    const points = dense(plan, plan.viewOf(grid));
    sample(plan, [...operands, points], image.dims, {
      width,
      padding,
      aligns_corners,
      is_in_pixels: false,
      is_planar,
    });
  },
});

/**
 * Where each tap of each output lies before it is moved, as `[outputs, taps, axes]` with the
 * innermost axis first.
 */
function regularPoints(window: readonly WindowAxis[]): Tensor {
  const [outputs, taps] = [
    sizeOf(window.map(({ output }) => output)),
    sizeOf(window.map(({ kernel }) => kernel)),
  ];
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

/**
 * It samples the patches of all outputs, and multiplies them as those of an ordinary convolution.
 */
const deformConv = lowering(DeformConv, {
  types: FLOAT32,
  limitation: ({ inputs: [, w], attributes }) => filterLimitation(w, attributes.group),
  prepare({ inputs: [x, w, offset, bias, mask], outputs: [y], attributes }, weights) {
    const { group: groups, offset_group: offsetGroups } = attributes;
    const method = direct(groups);
    const packed = weights.packed(w, method.form, method.pack);
    return (plan) => {
      const { batch, window, inputChannels } = convGeometry(
        plan.dimsOf(x),
        plan.dimsOf(w),
        attributes,
      );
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
      const points = compute(
        plan,
        innermostFirst,
        [{ binary: "add", other: regular }],
        "float32",
        allAxes(5),
      );
      for (let group = 0; group < offsetGroups; group++) {
        const operands = [
          ...[patches, input].map((matrix) =>
            byImage(plan, narrow(matrix, 1, group * shared, shared), batch),
          ),
          narrow(points, 0, group, 1),
        ];
        sample(plan, operands, plan.dimsOf(x), {
          width: WIDTHS.linear,
          padding: "zeros",
          aligns_corners: false,
          is_in_pixels: true,
          is_planar: false,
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
      const a = dense(
        plan,
        reshaped(plan, byFilterGroup, [groups, batch * outputs, taps * inputChannels]),
      );
      const output = allocatePixels(plan, y);
      const addend =
        bias && byGroup(broadcast(dense(plan, plan.viewOf(bias)), output.dims), groups);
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

export const samplings: readonly Lowering[] = [gridSample, deformConv];
