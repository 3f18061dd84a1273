import type { Tensor } from "@sardonyx/core";
import { Conv, ConvTranspose } from "@sardonyx/core/operators";
import { type ConvGeometry, convGeometry, convTransposeGeometry, sizeOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Floats, floatsOf, fromSums, newFloats, newFloatTensor, newSums } from "../support/floats.ts";
import { addProduct } from "../support/product.ts";
import { planeSizes, tapBlocks } from "../support/taps.ts";

/** Copies what `sources` picks from the channel at `from`, with zeros for padding. */
function gather(patches: Floats, to: number, input: Floats, from: number, sources: Int32Array): void {
  for (let index = 0; index < sources.length; index++) {
    patches[to + index] = sources[index] < 0 ? 0 : input[from + sources[index]];
  }
}

/** Lays the patches of a block of outputs side by side as a matrix, and multiplies each filter with it. */
export function convolve(x: Tensor, w: Tensor, bias: Floats | undefined, geometry: ConvGeometry): Tensor {
  const { batch, groups, inputChannels, outputChannels, window } = geometry;
  const { inputs, outputs, taps } = planeSizes(window);
  const depth = inputChannels * taps;
  const [y, result] = newFloatTensor(x.type, geometry.output);
  if (y.size === 0) return y;

  for (const { first, count, sources } of tapBlocks(window, inputChannels)) {
    const patches = { data: newFloats(x.type, depth * count), offset: 0, rowStride: count };
    const sums = newSums(count);
    // A part is one group of one image.
    for (let part = 0; part < batch * groups; part++) {
      for (let channel = 0; channel < inputChannels; channel++) {
        gather(patches.data, channel * taps * count, floatsOf(x), (part * inputChannels + channel) * inputs, sources);
      }
      for (let channel = 0; channel < outputChannels; channel++) {
        const filter = (part % groups) * outputChannels + channel;
        sums.fill(bias?.[filter] ?? 0);
        addProduct(sums, { data: floatsOf(w), offset: filter * depth, rowStride: 1 }, patches, depth, count);
        result.set(sums, (part * outputChannels + channel) * outputs + first);
      }
    }
  }
  return y;
}

/** Adds each term to the element of the channel at `to` that `targets` names, unless it falls outside. */
function scatter(sums: Float64Array, to: number, terms: Float64Array, targets: Int32Array): void {
  for (let index = 0; index < targets.length; index++) {
    if (targets[index] >= 0) sums[to + targets[index]] += terms[index];
  }
}

/** A convolution run backwards: each input adds to the outputs that it would have been computed from. */
function convolveTransposed(x: Tensor, w: Tensor, bias: Floats | undefined, geometry: ConvGeometry): Tensor {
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
      const block = { data: floatsOf(x), offset: part * inputChannels * inputs + first, rowStride: inputs };
      for (let channel = 0; channel < outputChannels; channel++) {
        for (let tap = 0; tap < taps; tap++) {
          const offset = (part % groups) * inputChannels * rowStride + channel * taps + tap;
          addProduct(terms.fill(0), { data: floatsOf(w), offset, rowStride }, block, inputChannels, count);
          const targets = sources.subarray(tap * count, (tap + 1) * count);
          scatter(sums, (part * outputChannels + channel) * outputs, terms, targets);
        }
      }
    }
  }
  return fromSums(x.type, sums, geometry.output);
}

export const convolutionKernels = [
  kernel(Conv, ([x, w, b], attributes) => [convolve(x, w, b && floatsOf(b), convGeometry(x.dims, w.dims, attributes))]),
  kernel(ConvTranspose, ([x, w, b], attributes) => [
    convolveTransposed(x, w, b && floatsOf(b), convTransposeGeometry(x.dims, w.dims, attributes)),
  ]),
];
