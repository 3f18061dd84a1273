import { Tensor } from "@sardonyx/core";
import { DFT, narrow, restride, STFT, transpose } from "@sardonyx/core/internal";
import { allAxes, numbersOf, resolveAxis, sizeOf, type Value } from "@sardonyx/core/plugin";
import { copyInto, dense, reshaped, withRows, zeroFill } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import {
  isDirect,
  type Transform,
  transformDirectly,
  transformLines,
  zeroPadded,
} from "./fourier-lines.ts";
import { compute } from "./steps.ts";

function transform(plan: SegmentPlanner, input: View, y: Value, options: Transform): void {
  const output = plan.allocate(y);
  const { axis, length, isInverse, window } = options;
  if (isDirect(length)) return void transformDirectly(plan, input, output, options);
  const last = output.dims.length - 1;
  const order = [...allAxes(last).filter((other) => other !== axis), axis, last];
  const target = transpose(output, order);
  const [wanted, outputParts] = target.dims.slice(-2);
  // A real result is the real part of the transform of the lower half, in which a number also
  // counts for its mirror image.
  const size = Math.min(input.dims[axis], outputParts === 1 ? Math.floor(length / 2) + 1 : length);
  const counts = () =>
    new Float32Array(size).map((_, bin) => (bin === 0 || 2 * bin === length ? 1 : 2));
  const weights = outputParts === 1 ? plan.table(new Tensor(counts())) : window;
  const lines = sizeOf(target.dims, 0, last - 1);
  const signal = reshaped(plan, transpose(narrow(input, axis, 0, size), order), [
    lines,
    size,
    input.dims[last],
  ]);
  const weighted = weights
    ? compute(plan, signal, [{ binary: "mul", other: reshaped(plan, weights, [size, 1]) }])
    : signal;
  const result = transformLines(plan, zeroPadded(plan, weighted, length), isInverse);
  // The sum of real samples is real, whatever the transform has rounded.
  if (input.dims[last] === 1) zeroFill(plan, narrow(narrow(result, 1, 0, 1), 2, 1, 1));
  copyInto(
    plan,
    target,
    reshaped(plan, narrow(narrow(result, 1, 0, wanted), 2, 0, outputParts), target.dims),
  );
}

export const fourierTransforms: readonly Lowering[] = [
  lowering(DFT, {
    types: FLOAT32,
    lower(plan, { inputs: [x, givenLength, givenAxis], outputs: [y], attributes: { inverse } }) {
      const input = withRows(plan, plan.viewOf(x));
      const axis = resolveAxis(
        givenAxis ? numbersOf(plan.parameter(givenAxis))[0] : -2,
        input.dims.length,
      );
      // A spectrum may be one-sided, but a signal has its full length.
      const length = givenLength
        ? numbersOf(plan.parameter(givenLength))[0]
        : plan.dimsOf(inverse ? y : x)[axis];
      transform(plan, input, y, { axis, length, isInverse: inverse });
    },
  }),
  lowering(STFT, {
    types: FLOAT32,
    lower(plan, { inputs: [x, step, givenWindow, frameLength], outputs: [y] }) {
      const signal = dense(plan, plan.viewOf(x));
      const window = givenWindow && dense(plan, plan.viewOf(givenWindow));
      const [batch, samples, parts = 1] = signal.dims;
      const length = frameLength
        ? numbersOf(plan.parameter(frameLength))[0]
        : (window?.dims[0] ?? samples);
      const strides = [samples * parts, numbersOf(plan.parameter(step))[0] * parts, parts, 1];
      const frames = restride(signal, {
        dims: [batch, plan.dimsOf(y)[1], length, parts],
        strides,
        offset: signal.offset,
      });
      transform(plan, frames, y, { axis: 2, length, isInverse: false, window });
    },
  }),
];
