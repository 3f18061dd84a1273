// ConvTranspose and Col2Im: each pixel of the input has a patch of values, and the output sums the
// patches where they overlap.

import {
  broadcast,
  Col2Im,
  channelsLast,
  narrow,
  restride,
  transpose,
} from "@sardonyx/core/internal";
import { ConvTranspose } from "@sardonyx/core/operators";
import {
  allAxes,
  convTransposeGeometry,
  numbersOf,
  sizeOf,
  type Value,
  type WindowAxis,
  windowGeometry,
} from "@sardonyx/core/plugin";
import { copied, copyInto, fill, pixelsOf, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { biasOf, filterLimitation } from "./convolution.ts";
import { byGroup, filtersByGroup } from "./convolution-methods.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { NO_EPILOGUE } from "./epilogue.ts";
import { packMatrix } from "./pack.ts";
import { emitProducts } from "./product.ts";
import { emitChain } from "./steps.ts";
import { allocatePixels, pointerBytes, tapsOf, windowLimitation, windowOver } from "./window.ts";

/** With fewer, a pixel costs more to start than to sum. */
const FEWEST_CHANNELS = 8;
/** With more, the commands of `addLayers` would outweigh their work. */
const MOST_LAYERS = 256;

/** Taps that are less than a stride apart never land on one place. */
function tapsInLayer({ stride, dilation }: WindowAxis): number {
  return Math.ceil(stride / dilation);
}

function layersOf(window: readonly WindowAxis[]): number[] {
  return window.map((axis) => Math.ceil(axis.kernel / tapsInLayer(axis)));
}

/** The length that holds every patch, and the output with its padding. */
function fullLength({ input, output, kernel, stride, dilation, padBefore }: WindowAxis): number {
  return Math.max((input - 1) * stride + (kernel - 1) * dilation + 1, padBefore + output);
}

/** Whether the patches cover the image once. */
function coverOnce(window: readonly WindowAxis[]): boolean {
  return window.every(
    (axis) =>
      axis.kernel === axis.stride &&
      axis.dilation === 1 &&
      fullLength(axis) === axis.input * axis.stride,
  );
}

function suitsLayers(window: readonly WindowAxis[]): boolean {
  const isMostlyKept = window.every(
    (axis) => axis.input > 0 && fullLength(axis) <= 2 * axis.output + axis.kernel,
  );
  return isMostlyKept && sizeOf(layersOf(window)) <= MOST_LAYERS;
}

/**
 * Adds whole layers of taps that do not overlap. `patches` is
 * `[batch, channels, ...inputs, ...taps]`.
 */
function addLayers(
  plan: SegmentPlanner,
  patches: View,
  bias: View | undefined,
  window: readonly WindowAxis[],
  isPlanar: boolean,
): View {
  const [batch, channels] = patches.dims;
  const rank = window.length;
  const image = plan.temporary(
    "float32",
    [batch, channels, ...window.map(fullLength)],
    isPlanar ? undefined : channelsLast(rank + 2),
  );
  const isCovered = coverOnce(window);
  if (!isCovered) {
    fill(
      plan,
      image,
      bias ? reshaped(plan, bias, [channels, ...window.map(() => 1)]) : plan.scalar("float32", 0),
    );
  }
  const along = (step: "stride" | "dilation") =>
    window.map((axis, index) => axis[step] * image.strides[index + 2]);
  const strides = [image.strides[0], image.strides[1], ...along("stride"), ...along("dilation")];
  const landings = restride(image, { dims: patches.dims, strides, offset: 0 });
  const layers = layersOf(window);
  for (let layer = 0; layer < sizeOf(layers); layer++) {
    const [sums, terms] = [landings, patches].map((all) =>
      window.reduce((view, axis, index) => {
        const first =
          (Math.floor(layer / sizeOf(layers, index + 1)) % layers[index]) * tapsInLayer(axis);
        return narrow(
          view,
          rank + 2 + index,
          first,
          Math.min(tapsInLayer(axis), axis.kernel - first),
        );
      }, all),
    );
    if (isCovered && !bias) copyInto(plan, sums, terms);
    else {
      const other = isCovered
        ? broadcast(reshaped(plan, bias as View, terms.dims.slice(1).fill(1, 1)), terms.dims)
        : sums;
      emitChain(plan, sums, isCovered ? [terms, other] : [other, terms], [
        { binary: "add", other },
      ]);
    }
  }
  return window.reduce(
    (view, { padBefore, output }, index) => narrow(view, index + 2, padBefore, output),
    image,
  );
}

interface Terms {
  /** `[pixels, groups * taps * channels]`, or with `weights` the image itself. */
  readonly input: View;
  readonly weights?: View;
  readonly bias?: View;
  readonly groups: number;
}

/** Sums each pixel of the output in turn, with a lane for each channel. */
function addPixels(
  plan: SegmentPlanner,
  { input, weights, bias, groups }: Terms,
  axes: readonly WindowAxis[],
  y: Value,
): void {
  const output = allocatePixels(plan, y);
  const [pixels, channels] = output.dims;
  const window = windowOver(input, channels / groups, axes);
  const { span, ...work } = divideWork(
    pixels,
    (channels + 8) * sizeOf(layersOf(axes)) * ELEMENT_COST,
  );
  const fields = {
    output,
    input,
    weights,
    bias,
    window,
    groups,
    pixels,
    output_stride: output.strides[0],
    span,
  };
  plan.emit("overlap_add", fields, { ...work, scratch: pointerBytes(3 * tapsOf(window) + 2) });
}

export const convTranspose: Lowering = lowering(ConvTranspose, {
  types: FLOAT32,
  limitation: ({ inputs: [, w], attributes }) => filterLimitation(w, attributes.group),
  prepare({ inputs: [x, w, b], outputs: [y], attributes }, weights) {
    const groups = attributes.group;
    const isDepthwise = groups >= FEWEST_CHANNELS && w.dims?.[0] === groups && w.dims[1] === 1;
    const packed = weights.packed(w, `transposed filters in ${groups} groups`, (plan, source) => {
      const filters = transpose(filtersByGroup(plan, source, groups), [0, 1, 3, 2]);
      if (isDepthwise) return copied(plan, transpose(filters, [2, 0, 1, 3]));
      return packMatrix(
        plan,
        reshaped(plan, filters, [groups, filters.dims[1], sizeOf(filters.dims, 2)]),
      );
    });
    return (plan) => {
      const { batch, inputChannels, outputChannels, window } = convTransposeGeometry(
        plan.dimsOf(x),
        plan.dimsOf(w),
        attributes,
      );
      const [image, bias] = [pixelsOf(plan, plan.viewOf(x)), biasOf(plan, b)];
      if (isDepthwise) {
        return addPixels(plan, { input: image, weights: packed(plan), bias, groups }, window, y);
      }
      const products = plan.temporary("float32", [
        image.dims[0],
        groups * sizeOf(plan.dimsOf(w), 1),
      ]);
      const [c, a] = [byGroup(products, groups), byGroup(image, groups)];
      emitProducts(plan, { c, a, b: packed(plan), depth: inputChannels, epilogue: NO_EPILOGUE });
      const isNarrow =
        groups * outputChannels < FEWEST_CHANNELS && (groups === 1 || outputChannels === 1);
      if (!(isNarrow || (groups === 1 && coverOnce(window))) || !suitsLayers(window)) {
        return addPixels(plan, { input: products, bias, groups }, window, y);
      }

      // One of the two axes of channels has size 1.
      const [inputs, taps] = [window.map(({ input }) => input), window.map(({ kernel }) => kernel)];
      const split = reshaped(plan, products, [batch, ...inputs, groups, ...taps, outputChannels]);
      const axes = allAxes(split.dims.length);
      const [before, after] = [axes.slice(1, 1 + inputs.length), axes.slice(2 + inputs.length, -1)];
      const patches = transpose(split, [
        0,
        1 + inputs.length,
        axes.length - 1,
        ...before,
        ...after,
      ]);
      const merged = reshaped(plan, patches, [batch, groups * outputChannels, ...inputs, ...taps]);
      plan.bind(y, addLayers(plan, merged, bias, window, groups > 1));
    };
  },
});

export const columnsToImage: Lowering = lowering(Col2Im, {
  types: FLOAT32,
  limitation: ({ inputs: [, shape] }) => windowLimitation(shape.dims?.[0]),
  lower(plan, { inputs: [x, ...shapes], outputs: [y], attributes }) {
    const [image, taps] = shapes.map((shape) => numbersOf(plan.parameter(shape)));
    const window = windowGeometry(image, taps, attributes).map((axis) => ({
      ...axis,
      input: axis.output,
      output: axis.input,
    }));
    const [batch, channels] = plan.dimsOf(y);
    const inputs = window.map(({ input }) => input);
    if (!suitsLayers(window)) {
      const byPixel = transpose(
        reshaped(plan, plan.viewOf(x), [batch, channels, sizeOf(taps), sizeOf(inputs)]),
        [0, 3, 2, 1],
      );
      const input = reshaped(plan, copied(plan, byPixel), [
        batch * sizeOf(inputs),
        sizeOf(taps) * channels,
      ]);
      return addPixels(plan, { input, groups: 1 }, window, y);
    }
    const split = reshaped(plan, plan.viewOf(x), [batch, channels, ...taps, ...inputs]);
    const spatial = allAxes(window.length);
    const patches = transpose(split, [
      0,
      1,
      ...spatial.map((axis) => axis + 2 + window.length),
      ...spatial.map((axis) => axis + 2),
    ]);
    plan.bind(y, addLayers(plan, patches, undefined, window, true));
  },
});
