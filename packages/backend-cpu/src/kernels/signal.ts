import type { Tensor } from "@sardonyx/core";
import { DFT, MelWeightMatrix, STFT } from "@sardonyx/core/extra-operators";
import { check, type Dims, generate, numbersOf, resolveAxis, sizeOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, fromSums, newFloatTensor, newSums } from "../support/floats.ts";
import { type Complex, fourierTransform, newComplex } from "../support/fourier.ts";

/** Fills the upper half of a real signal's spectrum with the conjugates of the lower half. */
function mirror({ real, imaginary }: Complex): void {
  for (let low = 1, high = real.length - 1; low < high; low++, high--) {
    real[high] = real[low];
    imaginary[high] = -imaginary[low];
  }
}

function dft(x: Tensor, axis: number, length: number, inverse: boolean, dims: Dims): Tensor {
  const [y, output] = newFloatTensor(x.type, dims);
  if (y.size === 0) return y;
  const input = floatsOf(x);
  const last = dims.length - 1;
  const [inputParts, outputParts] = [x.dims[last], dims[last]];
  const inner = sizeOf(dims, axis + 1, last);
  const transform = fourierTransform(length);
  const signal = newComplex(length);
  const { real, imaginary } = signal;
  const divisor = inverse ? length : 1;

  for (let lane = 0; lane < sizeOf(dims, 0, axis) * inner; lane++) {
    const positionOf = (index: number, size: number) =>
      (Math.floor(lane / inner) * size + index) * inner + (lane % inner);
    for (let index = 0; index < length; index++) {
      const position = positionOf(index, x.dims[axis]) * inputParts;
      const isPadding = index >= x.dims[axis];
      real[index] = isPadding ? 0 : input[position];
      imaginary[index] = isPadding || inputParts === 1 ? 0 : input[position + 1];
    }
    if (outputParts === 1) mirror(signal);
    if (inverse) transform(imaginary, real);
    else transform(real, imaginary);
    for (let index = 0; index < dims[axis]; index++) {
      const position = positionOf(index, dims[axis]) * outputParts;
      output[position] = real[index] / divisor;
      if (outputParts === 2) output[position + 1] = imaginary[index] / divisor;
    }
  }
  return y;
}

function stft(
  x: Tensor,
  step: number,
  window: Tensor | undefined,
  length: number,
  dims: Dims,
): Tensor {
  const [y, output] = newFloatTensor(x.type, dims);
  if (y.size === 0) return y;
  const [, samples, parts = 1] = x.dims;
  const [batch, frames, bins] = dims;
  const [input, weights] = [floatsOf(x), window && floatsOf(window)];
  const transform = fourierTransform(length);
  const { real, imaginary } = newComplex(length);

  for (let frame = 0; frame < batch * frames; frame++) {
    const start = Math.floor(frame / frames) * samples + (frame % frames) * step;
    for (let index = 0; index < length; index++) {
      const weight = weights ? weights[index] : 1;
      real[index] = weight * input[(start + index) * parts];
      imaginary[index] = parts === 2 ? weight * input[(start + index) * parts + 1] : 0;
    }
    transform(real, imaginary);
    // The sum of real samples is real, whatever the transform has rounded.
    if (parts === 1) imaginary[0] = 0;
    for (let bin = 0; bin < bins; bin++) {
      output[2 * (frame * bins + bin)] = real[bin];
      output[2 * (frame * bins + bin) + 1] = imaginary[bin];
    }
  }
  return y;
}

const toMel = (hertz: number) => 2595 * Math.log10(1 + hertz / 700);
const toHertz = (mel: number) => 700 * (10 ** (mel / 2595) - 1);

/** The height at `bin` of a triangle with these corners. */
function triangle(bin: number, left: number, peak: number, right: number): number {
  if (bin === peak) return 1;
  if (bin <= left || bin >= right) return 0;
  return bin < peak ? (bin - left) / (peak - left) : (right - bin) / (right - peak);
}

export const signalKernels = [
  kernel(DFT, ([x, givenLength, givenAxis], { inverse }, [dims]) => {
    const axis = resolveAxis(givenAxis ? numbersOf(givenAxis)[0] : -2, dims.length);
    // A spectrum may be one-sided, but a signal has its full length.
    const length = givenLength ? numbersOf(givenLength)[0] : inverse ? dims[axis] : x.dims[axis];
    return [dft(x, axis, length, inverse, dims)];
  }),

  kernel(STFT, ([x, step, window, frameLength], _, [dims]) => {
    const length = frameLength ? numbersOf(frameLength)[0] : (window?.size ?? x.dims[1]);
    return [stft(x, numbersOf(step)[0], window, length, dims)];
  }),

  // The text leaves the corners open. These are the ones of the standard's tests, and of
  // onnxruntime.
  kernel(MelWeightMatrix, (inputs, { output_datatype }, [dims]) => {
    const [bands, length, rate, lower, upper] = inputs.map((scalar) => numbersOf(scalar)[0]);
    check(rate > 0, () => `sample_rate must be positive, not ${rate}`);
    const binOf = (hertz: number) => Math.floor(((length + 1) * hertz) / rate);
    const fits = lower >= 0 && lower <= upper && (upper <= rate / 2 || binOf(upper) < dims[0]);
    check(
      fits,
      () =>
        `the edges, ${lower} and ${upper} Hz, must rise from 0 at least to half of sample_rate at most`,
    );
    const step = (toMel(upper) - toMel(lower)) / (bands + 2);
    const corners = floatsOf(
      generate("float64", [bands + 2], (index) => binOf(toHertz(toMel(lower) + index * step))),
    );
    const weights = newSums(sizeOf(dims));
    for (let band = 0; band < bands; band++) {
      for (let bin = corners[band]; bin <= corners[band + 2] && bin < dims[0]; bin++) {
        weights[bin * bands + band] = triangle(
          bin,
          corners[band],
          corners[band + 1],
          corners[band + 2],
        );
      }
    }
    return [fromSums(output_datatype, weights, dims)];
  }),
];
