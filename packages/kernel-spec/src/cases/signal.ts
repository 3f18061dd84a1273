import {
  BlackmanWindow,
  DFT,
  HammingWindow,
  HannWindow,
  MelWeightMatrix,
  STFT,
} from "@sardonyx/core/extra-operators";
import { generate } from "@sardonyx/core/plugin";
import { spec } from "../spec.ts";
import { float32, float64, int32, int64, ramp } from "../tensors.ts";

const SINE_OF_60 = Math.sqrt(3) / 2;

/** A complex wave of three turns, whose spectrum is one spike. */
function pureTone(length: number) {
  const wave = (index: number) =>
    (index % 2 ? Math.sin : Math.cos)((6 * Math.PI * (index >> 1)) / length);
  return spec(DFT, `finds a pure tone among ${length} frequencies`, {
    inputs: [generate("float64", [length, 2], wave)],
    expected: [generate("float64", [length, 2], (index) => (index === 6 ? length : 0))],
    tolerance: { absolute: 1e-11, relative: 0 },
  });
}

export const signalCases = [
  ...[400, 512, 1009].map(pureTone),
  spec(DFT, "transforms a real signal", {
    inputs: [ramp(1, 4, 1)],
    expected: [float32([10, 0, -2, 2, -2, 0, -2, -2], [1, 4, 2])],
  }),
  spec(DFT, "keeps one side of an odd length", {
    attributes: { onesided: 1 },
    inputs: [ramp(3, 1)],
    expected: [float32([6, 0, -1.5, SINE_OF_60], [2, 2])],
  }),
  spec(DFT, "inverts", {
    attributes: { inverse: 1 },
    inputs: [float32([10, 0, -2, 2, -2, 0, -2, -2], [4, 2])],
    expected: [float32([1, 0, 2, 0, 3, 0, 4, 0], [4, 2])],
  }),
  spec(DFT, "inverts one side to an even length", {
    attributes: { inverse: 1, onesided: 1 },
    inputs: [float32([10, 0, -2, 2, -2, 0], [3, 2])],
    expected: [ramp(4, 1)],
  }),
  spec(DFT, "inverts one side to an odd length", {
    attributes: { inverse: 1, onesided: 1 },
    inputs: [float32([6, 0, -1.5, SINE_OF_60], [2, 2]), int64(3)],
    expected: [ramp(3, 1)],
  }),
  spec(DFT, "cuts the first axis short", {
    inputs: [ramp(3, 2, 1), int32(2), int64(0)],
    expected: [float32([4, 0, 6, 0, -2, 0, -2, 0], [2, 2, 2])],
  }),
  spec(DFT, "pads with zeros", {
    inputs: [ramp(2, 1), int64(4)],
    expected: [float32([3, 0, 1, -2, -1, 0, 1, 2], [4, 2])],
  }),
  spec(DFT, "leaves one sample as it is", { inputs: [ramp(2, 1, 2)], expected: [ramp(2, 1, 2)] }),
  spec(DFT, "refuses the axis of the parts", {
    inputs: [ramp(2, 2), undefined, int64(-1)],
    error: /last axis holds/,
  }),
  spec(DFT, "refuses three parts", { inputs: [ramp(2, 3)], error: /last axis must/ }),
  spec(DFT, "refuses a length of 0", { inputs: [ramp(2, 1), int64(0)], error: /dft_length/ }),

  spec(STFT, "windows overlapping frames", {
    inputs: [ramp(1, 3, 1), int64(1), float32([1, 10])],
    expected: [float32([21, 0, -19, 0, 32, 0, -28, 0], [1, 2, 2, 2])],
  }),
  spec(STFT, "takes a batch without an axis of parts, and drops a partial frame", {
    inputs: [ramp(2, 5), int32(2), undefined, int32(4)],
    expected: [float32([10, 0, -2, 2, -2, 0, 30, 0, -2, 2, -2, 0], [2, 1, 3, 2])],
  }),
  spec(STFT, "takes a complex signal as one frame", {
    attributes: { onesided: 0 },
    inputs: [ramp(1, 2, 2), int64(1)],
    expected: [float32([4, 6, -2, -2], [1, 1, 2, 2])],
  }),
  spec(STFT, "refuses a step of 0", { inputs: [ramp(1, 4, 1), int64(0)], error: /frame_step/ }),
  spec(STFT, "refuses a long window", {
    inputs: [ramp(1, 2, 1), int64(1), ramp(3)],
    error: /does not fit/,
  }),

  spec(HannWindow, "is periodic", { inputs: [int64(4)], expected: [float32([0, 0.5, 1, 0.5])] }),
  spec(HannWindow, "refuses a negative size", { inputs: [int64(-1)], error: /size must be/ }),
  spec(HammingWindow, "is symmetric, in float64", {
    attributes: { periodic: 0, output_datatype: "float64" },
    inputs: [int32(5)],
    expected: [float64([4 / 46, 25 / 46, 1, 25 / 46, 4 / 46])],
  }),
  spec(BlackmanWindow, "is periodic", {
    inputs: [int64(4)],
    expected: [float32([0, 0.34, 1, 0.34])],
  }),

  spec(MelWeightMatrix, "makes overlapping triangles", {
    inputs: [int64(2), int64(16), int64(8000), float32(0), float32(4000)],
    expected: [float32([1, 0, 0.5, 0.5, 0, 1, 0, 0.5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], [9, 2])],
  }),
  spec(MelWeightMatrix, "refuses an edge above half the rate", {
    inputs: [int64(2), int64(16), int64(8000), float32(0), float32(8000)],
    error: /edges/,
  }),
];
