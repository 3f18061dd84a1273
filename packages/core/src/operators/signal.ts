import { check } from "../errors.ts";
import { dataType, flag } from "../graph/attributes.ts";
import { FLOAT, INDEX, input, like, NUMERIC, optional, parameter } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { cast } from "../tensor/cast.ts";
import { differ, resolveAxis, sizeOf, UNKNOWN, withSize } from "../tensor/dims.ts";
import { generate } from "../tensor/elements.ts";
import { checkShape } from "./operands.ts";
import { chosenType, wholeOf } from "./scalar-rules.ts";

/** How many frequencies of a real signal are not mirror images of others. */
function uniqueBins(length: number): number {
  return Math.floor(length / 2) + 1;
}

function checkParts(parts: number): void {
  check(
    !differ(parts, 1) || !differ(parts, 2),
    "the last axis must have size 1 (real) or 2 (complex)",
  );
}

export const DFT = defineOperator("DFT", {
  attributes: { inverse: flag(false), onesided: flag(false) },
  inputs: [
    input("input", FLOAT),
    parameter(optional("dft_length", INDEX)),
    parameter(optional("axis", INDEX)),
  ],
  shapes([{ dims }, givenLength, givenAxis], { inverse, onesided }) {
    const last = dims.length - 1;
    check(last >= 1, "the input must have at least two axes");
    checkParts(dims[last]);
    const isToReal = onesided && inverse;
    check(!onesided || !differ(dims[last], inverse ? 2 : 1), () => {
      return inverse
        ? "a one-sided inverse needs a complex input"
        : "a one-sided transform needs a real input";
    });
    const output = withSize(dims, last, isToReal ? 1 : 2);
    const signedAxis = givenAxis ? wholeOf(givenAxis, "axis") : -2;
    if (Number.isNaN(signedAxis)) return [output.fill(UNKNOWN, 0, last)];

    const axis = resolveAxis(signedAxis, dims.length);
    check(
      axis !== last,
      "the last axis holds the real and imaginary parts, and cannot be transformed",
    );
    const naturalLength = isToReal ? 2 * (dims[axis] - 1) : dims[axis];
    const length = givenLength ? wholeOf(givenLength, "dft_length", 1) : naturalLength;
    check(!(length < 1), () => `axis ${axis} is too short to be transformed`);
    return [withSize(output, axis, onesided && !inverse ? uniqueBins(length) : length)];
  },
});

/** A real signal may lack its last axis, as it does in PyTorch's exports. */
export const STFT = defineOperator("STFT", {
  attributes: { onesided: flag(true) },
  inputs: [
    input("signal", FLOAT),
    parameter(input("frame_step", INDEX)),
    optional("window", like("signal")),
    parameter(optional("frame_length", INDEX)),
  ],
  shapes([{ dims }, step, window, frameLength], { onesided }) {
    check(dims.length === 2 || dims.length === 3, "signal must have shape [batch, length, 1 or 2]");
    const [batch, samples, parts = 1] = dims;
    checkParts(parts);
    const length = frameLength
      ? wholeOf(frameLength, "frame_length")
      : window
        ? sizeOf(window.dims)
        : samples;
    checkShape(window, [length], "window");
    check(
      !(length < 1 || length > samples),
      () => `a frame of ${length} samples does not fit the signal`,
    );
    const frames = Math.floor((samples - length) / wholeOf(step, "frame_step", 1)) + 1;
    return [[batch, frames, onesided ? uniqueBins(length) : length, 2]];
  },
});

function cosineWindow(name: string, constant: number, first: number, second = 0) {
  return defineOperator(name, {
    attributes: { output_datatype: dataType("float32"), periodic: flag(true) },
    inputs: [parameter(input("size", INDEX))],
    types: (_, { output_datatype }) => chosenType(output_datatype, NUMERIC),
    shapes: ([size]) => [[wholeOf(size, "size", 0)]],
    evaluate(_, { output_datatype, periodic }, [[size]]) {
      const weights = generate("float64", [size], (index) => {
        const angle = (2 * Math.PI * index) / (periodic ? size : size - 1);
        return constant + second * Math.cos(2 * angle) - first * Math.cos(angle);
      });
      return [cast(weights, output_datatype)];
    },
  });
}

export const HannWindow = cosineWindow("HannWindow", 0.5, 0.5);
export const HammingWindow = cosineWindow("HammingWindow", 25 / 46, 21 / 46);
export const BlackmanWindow = cosineWindow("BlackmanWindow", 0.42, 0.5, 0.08);

export const MelWeightMatrix = defineOperator("MelWeightMatrix", {
  attributes: { output_datatype: dataType("float32") },
  inputs: [
    parameter(input("num_mel_bins", INDEX)),
    parameter(input("dft_length", INDEX)),
    input("sample_rate", INDEX),
    input("lower_edge_hertz", FLOAT),
    input("upper_edge_hertz", FLOAT),
  ],
  types: (_, { output_datatype }) => chosenType(output_datatype, NUMERIC),
  shapes([bands, length, rate, ...edges]) {
    check(
      ![rate, ...edges].some(({ dims }) => differ(sizeOf(dims), 1)),
      "sample_rate and the edges must be scalars",
    );
    return [[uniqueBins(wholeOf(length, "dft_length", 1)), wholeOf(bands, "num_mel_bins", 0)]];
  },
});
