// A convolution whose vectors run along the rows of the image, for filters too few to fill them.
// See `c/planar_convolution.c`.

import { Tensor } from "@sardonyx/core";
import { narrow, restride, transpose } from "@sardonyx/core/internal";
import {
  allAxes,
  type ConvGeometry,
  sizeOf,
  type Value,
  type WindowAxis,
} from "@sardonyx/core/plugin";
import type { Host } from "../host.ts";
import { copyInto, dense, reshaped, tryPixels, zeroFill } from "../plan/copy.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST, evenPart } from "../plan/work.ts";
import type { Epilogue } from "./epilogue.ts";

/** Whole tiles of all its micro-kernels, in vectors. */
const ROW_QUANTUM = 24;
/**
 * With filters this small, turning an image to channels last and back costs as much as convolving
 * it.
 */
const MOST_SHALLOW_DEPTH = 40;
const MOST_PART_COST = 400_000;
/** A larger stride would spread a short filter's taps over too many phases. */
const MOST_STRIDE = 4;

/**
 * The share of their lanes, which are channels, that the product or the depthwise kernel would
 * fill.
 */
function filledShare(
  lanes: number,
  groups: number,
  inputChannels: number,
  outputChannels: number,
): number {
  const isDepthwise = groups > 1 && inputChannels === 1;
  if (isDepthwise) return (groups * outputChannels) / lanes;
  // A panel is two vectors. With long ones the product skips an empty second, which pays unless
  // patches are tiny.
  return outputChannels / (lanes > 4 && inputChannels >= lanes / 2 ? lanes : 2 * lanes);
}

/** Whether filters of these dims suit the planar kernel for some image. */
export function maySuitPlanes({ lanes }: Host, dims: readonly number[], groups: number): boolean {
  return (
    sizeOf(dims, 1) <= MOST_SHALLOW_DEPTH ||
    filledShare(lanes, groups, dims[1], dims[0] / groups) <= 1 / 2
  );
}

/**
 * Whether the planar kernel beats the product or the depthwise kernel, which also need channels
 * last.
 */
export function suitsPlanes(
  plan: SegmentPlanner,
  geometry: ConvGeometry,
  x: Value,
  y: Value,
): boolean {
  const { lanes } = plan.host;
  const { groups, inputChannels, outputChannels, window } = geometry;
  const { output, stride, kernel } = window[window.length - 1];
  const depth = inputChannels * sizeOf(window.map((axis) => axis.kernel));
  const sparesTransposing =
    y.isOutput && depth <= MOST_SHALLOW_DEPTH && (x.dims?.[1] === 1 || !tryPixels(plan.viewOf(x)));
  const filled = Math.min(
    filledShare(lanes, groups, inputChannels, outputChannels),
    sparesTransposing ? 1 / 2 : 1,
  );
  const suitsStride = stride <= Math.max(MOST_STRIDE, sparesTransposing ? kernel : kernel / 4);
  return filled <= 1 / 2 && filled < output / (8 * lanes) && suitsStride && inputChannels > 0;
}

/**
 * The image with its padding, and with each row sorted into `stride` phases, so that a tap reads
 * consecutive numbers.
 */
function padInPhases(plan: SegmentPlanner, image: View, window: readonly WindowAxis[]): View {
  const last = image.dims.length - 1;
  const { stride } = window[window.length - 1];
  const lengths = window.map(({ input, padBefore, padAfter }) => padBefore + input + padAfter);
  const dims = [image.dims[0], image.dims[1], ...lengths].with(
    last,
    Math.ceil(lengths[last - 2] / stride) * stride,
  );
  let padded = image;
  if (dims.some((size, axis) => size !== image.dims[axis])) {
    padded = plan.temporary("float32", dims);
    let inside = padded;
    for (const [index, { input, padBefore }] of window.entries()) {
      const axis = index + 2;
      zeroFill(plan, narrow(inside, axis, 0, padBefore));
      zeroFill(plan, narrow(inside, axis, padBefore + input, dims[axis] - padBefore - input));
      inside = narrow(inside, axis, padBefore, input);
    }
    copyInto(plan, inside, image);
  }
  const split = reshaped(plan, padded, [...dims.slice(0, last), dims[last] / stride, stride]);
  return dense(plan, transpose(split, [...allAxes(last), last + 1, last]));
}

/** In the order of a filter's weights. */
function tapOffsets({ strides }: View, channels: number, window: readonly WindowAxis[]): Tensor {
  let offsets = allAxes(channels).map((channel) => channel * strides[1]);
  for (const [index, { kernel, dilation, stride }] of window.entries()) {
    const offsetOf = (reach: number) =>
      index < window.length - 1
        ? reach * strides[index + 2]
        : (reach % stride) * strides[index + 2] + Math.floor(reach / stride);
    offsets = offsets.flatMap((start) =>
      allAxes(kernel).map((tap) => start + offsetOf(tap * dilation)),
    );
  }
  return new Tensor(Int32Array.from(offsets));
}

interface Operands {
  readonly image: View;
  readonly weights: View;
  readonly bias: View | undefined;
  readonly epilogue: Epilogue;
}

/** `output` is dense. */
export function convolvePlanes(
  plan: SegmentPlanner,
  { image, weights, bias, epilogue }: Operands,
  output: View,
  geometry: ConvGeometry,
): void {
  const { batch, groups, inputChannels, outputChannels: filters, window } = geometry;
  const input = padInPhases(plan, image, window);
  const taps = plan.table(tapOffsets(input, inputChannels, window));
  const depth = sizeOf(taps.dims);
  const [lines, width] = [output.dims.slice(2, -1), output.dims[output.dims.length - 1]];

  // The loop is over the images, the groups and the lines of the output.
  const dims = [batch, groups, ...lines];
  const walk = (view: View, strides: readonly number[]) =>
    restride(view, {
      dims,
      strides: dims.map((_, axis) => strides[axis] ?? 0),
      offset: view.offset,
    });
  const operands = [
    walk(output, output.strides.with(1, filters * output.strides[1])),
    walk(input, [
      input.strides[0],
      inputChannels * input.strides[1],
      ...lines.map((_, axis) => window[axis].stride * input.strides[axis + 2]),
    ]),
    walk(dense(plan, weights), [0, filters * depth]),
    bias && walk(bias, [0, filters]),
  ];
  const outputCost = 2 * filters * (depth + ELEMENT_COST);
  const part = evenPart(width, MOST_PART_COST / outputCost, ROW_QUANTUM * plan.host.lanes);
  const parts = Math.ceil(width / part);
  forEachPart(mergedNest(dims, operands, allAxes(dims.length)), (nest, rows) => {
    const { span, tiles } = divideWork(rows, Math.min(part, width) * outputCost);
    const fields = {
      nest,
      taps,
      depth,
      filters,
      width,
      plane_stride: output.strides[1],
      part,
      span,
      epilogue,
    };
    plan.emit("planar_convolution", fields, {
      tiles: tiles * parts,
      cost: rows * width * outputCost,
    });
  });
}
