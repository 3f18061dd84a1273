import type { Tensor } from "@sardonyx/core";
import { Col2Im, DeformConv } from "@sardonyx/core/extra-operators";
import { Conv, ConvTranspose } from "@sardonyx/core/operators";
import {
  type ConvGeometry,
  cast,
  convGeometry,
  convTransposeGeometry,
  type Dims,
  elementsOf,
  fromElements,
  isFloat,
  newElements,
  numbersOf,
  sizeOf,
  type WindowAxis,
  windowGeometry,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import {
  type Floats,
  floatsOf,
  fromSums,
  newFloats,
  newFloatTensor,
  newSums,
} from "../support/floats.ts";
import { addProduct } from "../support/product.ts";
import { Sampler } from "../support/sampler.ts";
import { planeSizes, type TapBlock, tapBlocks } from "../support/taps.ts";

/**
 * Writes the `[channels * taps, count]` matrix of what a block of outputs reads from one group of
 * one image.
 */
type PatchReader = (patches: Floats, part: number, block: TapBlock) => void;

function regularPatches(x: Tensor, { inputChannels, window }: ConvGeometry): PatchReader {
  const { inputs } = planeSizes(window);
  const values = floatsOf(x);
  return (patches, part, { sources }) => {
    for (let channel = 0; channel < inputChannels; channel++) {
      const [to, from] = [channel * sources.length, (part * inputChannels + channel) * inputs];
      for (let index = 0; index < sources.length; index++) {
        patches[to + index] = sources[index] < 0 ? 0 : values[from + sources[index]];
      }
    }
  };
}

/** Sets `point` to where a tap of an output lies before it is shifted. Both are flat indices. */
function locateTap(
  point: Float64Array,
  window: readonly WindowAxis[],
  flatOutput: number,
  flatTap: number,
): void {
  for (let axis = window.length - 1, outputs = flatOutput, taps = flatTap; axis >= 0; axis--) {
    const { output, kernel: size, stride, dilation, padBefore } = window[axis];
    point[axis] = (outputs % output) * stride - padBefore + (taps % size) * dilation;
    outputs = Math.floor(outputs / output);
    taps = Math.floor(taps / size);
  }
}

type Deformation = {
  readonly shifts: Floats;
  readonly mask: Floats | undefined;
  readonly sharingChannels: number;
};

/**
 * Each tap of each output is shifted and scaled, alike for every run of `sharingChannels` channels.
 */
function deformedPatches(
  x: Tensor,
  { inputChannels, window }: ConvGeometry,
  deformation: Deformation,
): PatchReader {
  const { shifts, mask, sharingChannels } = deformation;
  const { inputs, outputs, taps } = planeSizes(window);
  const sampler = new Sampler(x.dims.slice(2), "linear");
  const point = newSums(window.length);
  const moveTo = (field: number, tap: number, output: number) => {
    locateTap(point, window, output, tap);
    for (let axis = 0; axis < point.length; axis++) {
      point[axis] += shifts[(field * point.length + axis) * outputs + output];
    }
    sampler.moveTo(point);
  };
  return (patches, part, { first, count }) => {
    for (let entry = 0; entry < taps * count; entry++) {
      const [tap, output] = [Math.floor(entry / count), first + (entry % count)];
      for (
        let channel = 0, plane = part * inputChannels;
        channel < inputChannels;
        channel++, plane++
      ) {
        const field = Math.floor(plane / sharingChannels) * taps + tap;
        if (channel === 0 || plane % sharingChannels === 0) moveTo(field, tap, output);
        const scale = mask ? mask[field * outputs + output] : 1;
        patches[channel * taps * count + entry] = scale * sampler.read(floatsOf(x), plane * inputs);
      }
    }
  };
}

/**
 * Lays the patches of a block of outputs side by side as a matrix, and multiplies each filter with
 * it.
 */
export function convolve(
  x: Tensor,
  w: Tensor,
  bias: Floats | undefined,
  geometry: ConvGeometry,
  readPatches = regularPatches(x, geometry),
): Tensor {
  const { batch, groups, inputChannels, outputChannels, window } = geometry;
  const { outputs, taps } = planeSizes(window);
  const depth = inputChannels * taps;
  const [y, result] = newFloatTensor(x.type, geometry.output);
  if (y.size === 0) return y;

  for (const block of tapBlocks(window, inputChannels)) {
    const { first, count } = block;
    const patches = { data: newFloats(x.type, depth * count), offset: 0, rowStride: count };
    const sums = newSums(count);
    // A part is one group of one image.
    for (let part = 0; part < batch * groups; part++) {
      readPatches(patches.data, part, block);
      for (let channel = 0; channel < outputChannels; channel++) {
        const filter = (part % groups) * outputChannels + channel;
        sums.fill(bias?.[filter] ?? 0);
        addProduct(
          sums,
          { data: floatsOf(w), offset: filter * depth, rowStride: 1 },
          patches,
          depth,
          count,
        );
        result.set(sums, (part * outputChannels + channel) * outputs + first);
      }
    }
  }
  return y;
}

/**
 * Adds each term to the element of the channel at `to` that `targets` names, unless it falls
 * outside.
 */
function scatter(sums: Float64Array, to: number, terms: Float64Array, targets: Int32Array): void {
  for (let index = 0; index < targets.length; index++) {
    if (targets[index] >= 0) sums[to + targets[index]] += terms[index];
  }
}

/**
 * A convolution run backwards: each input adds to the outputs that it would have been computed
 * from.
 */
function convolveTransposed(
  x: Tensor,
  w: Tensor,
  bias: Floats | undefined,
  geometry: ConvGeometry,
): Tensor {
  const { batch, groups, inputChannels, outputChannels, window } = geometry;
  const { inputs, outputs, taps } = planeSizes(window);
  const sums = newSums(sizeOf(geometry.output));
  if (sums.length === 0) return fromSums(x.type, sums, geometry.output);
  for (let plane = 0; bias && plane < batch * bias.length; plane++) {
    sums.fill(bias[plane % bias.length], plane * outputs, (plane + 1) * outputs);
  }

  const backwards = window.map((axis) => ({ ...axis, input: axis.output, output: axis.input }));
  const rowStride = outputChannels * taps;
  for (const { first, count, sources } of tapBlocks(backwards)) {
    const terms = newSums(count);
    for (let part = 0; part < batch * groups; part++) {
      const block = {
        data: floatsOf(x),
        offset: part * inputChannels * inputs + first,
        rowStride: inputs,
      };
      for (let channel = 0; channel < outputChannels; channel++) {
        for (let tap = 0; tap < taps; tap++) {
          const offset = (part % groups) * inputChannels * rowStride + channel * taps + tap;
          addProduct(
            terms.fill(0),
            { data: floatsOf(w), offset, rowStride },
            block,
            inputChannels,
            count,
          );
          const targets = sources.subarray(tap * count, (tap + 1) * count);
          scatter(sums, (part * outputChannels + channel) * outputs, terms, targets);
        }
      }
    }
  }
  return fromSums(x.type, sums, geometry.output);
}

/** Adds each column to the patch of the image that a convolution would have read it from. */
function foldColumns(x: Tensor, window: readonly WindowAxis[], dims: Dims): Tensor {
  const { inputs: pixels, outputs: columns, taps } = planeSizes(window);
  const type = isFloat(x.type) ? "float64" : x.type;
  // Typed as numbers, but the same sum serves bigints and strings.
  const [values, sums] = [elementsOf<number>(x), newElements<number>(type, sizeOf(dims))];
  for (const { first, count, sources } of x.size > 0 ? tapBlocks(window) : []) {
    for (let row = 0; row < x.size / columns; row++) {
      const start = Math.floor(row / taps) * pixels;
      for (let index = 0; index < count; index++) {
        const target = sources[(row % taps) * count + index];
        if (target < 0) continue;
        const value = values[row * columns + first + index];
        sums[start + target] =
          type === "bool" ? sums[start + target] | value : sums[start + target] + value;
      }
    }
  }
  return cast(fromElements(type, sums, dims), x.type);
}

export const convolutionKernels = [
  kernel(Conv, ([x, w, b], attributes) => [
    convolve(x, w, b && floatsOf(b), convGeometry(x.dims, w.dims, attributes)),
  ]),
  kernel(DeformConv, ([x, w, offset, b, mask], attributes) => {
    const geometry = convGeometry(x.dims, w.dims, attributes);
    const sharingChannels = x.dims[1] / attributes.offset_group;
    const deformation = { shifts: floatsOf(offset), mask: mask && floatsOf(mask), sharingChannels };
    return [convolve(x, w, b && floatsOf(b), geometry, deformedPatches(x, geometry, deformation))];
  }),
  kernel(Col2Im, ([x, , block], attributes, [dims]) => [
    foldColumns(x, windowGeometry(dims.slice(2), numbersOf(block), attributes), dims),
  ]),
  kernel(ConvTranspose, ([x, w, b], attributes) => [
    convolveTransposed(x, w, b && floatsOf(b), convTransposeGeometry(x.dims, w.dims, attributes)),
  ]),
];
