import { Tensor } from "@sardonyx/core";
import { DFT, restride, STFT } from "@sardonyx/core/internal";
import { allAxes, numbersOf, resolveAxis, type Value } from "@sardonyx/core/plugin";
import { dense, withRows } from "../plan/copy.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork } from "../plan/work.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";

/** Of one term of a butterfly, which is complex and in double precision. */
const TERM_COST = 24;

/** The roots of unity, clockwise. Those on an axis are exact, so that what is real stays real. */
function rootsOfUnity(length: number): Tensor {
  const roots = new Float64Array(2 * length);
  for (let index = 0; index < length; index++) {
    const angle = (-2 * Math.PI * index) / length;
    const isOnAxis = (4 * index) % length === 0;
    roots[2 * index] = isOnAxis ? Math.round(Math.cos(angle)) : Math.cos(angle);
    roots[2 * index + 1] = isOnAxis ? Math.round(Math.sin(angle)) : Math.sin(angle);
  }
  return new Tensor(roots);
}

function sumOfPrimeFactors(length: number): number {
  for (let factor = 2; factor * factor <= length; factor++) {
    if (length % factor === 0) return factor + sumOfPrimeFactors(length / factor);
  }
  return length;
}

interface Transform {
  readonly axis: number;
  readonly length: number;
  readonly isInverse: boolean;
  readonly window?: View;
}

/** The last axis of `input` has the parts of a number, which are consecutive. */
function transform(plan: SegmentPlanner, input: View, y: Value, { axis, length, isInverse, window }: Transform): void {
  const output = plan.allocate(y);
  const last = output.dims.length - 1;
  const { lanes } = plan.host;
  const fields = {
    roots: plan.table(rootsOfUnity(length)),
    window,
    length,
    given: input.dims[axis],
    wanted: output.dims[axis],
    input_stride: input.strides[axis],
    output_stride: output.strides[axis],
    has_complex_input: input.dims[last] === 2,
    has_complex_output: output.dims[last] === 2,
    is_inverse: isInverse,
  };
  const lineAxes = allAxes(last).filter((other) => other !== axis);
  forEachPart(mergedNest(output.dims, [output, input], lineAxes), (nest, lines) => {
    const work = divideWork(lines, length * (sumOfPrimeFactors(length) + 8) * TERM_COST, lanes / 2);
    plan.emit("fourier", { nest, ...fields, span: work.span }, { ...work, scratch: 16 * length * lanes });
  });
}

export const fourierTransforms: readonly Lowering[] = [
  lowering(DFT, {
    types: FLOAT32,
    lower(plan, { inputs: [x, givenLength, givenAxis], outputs: [y], attributes: { inverse } }) {
      const input = withRows(plan, plan.viewOf(x));
      const axis = resolveAxis(givenAxis ? numbersOf(plan.parameter(givenAxis))[0] : -2, input.dims.length);
      // A spectrum may be one-sided, but a signal has its full length.
      const length = givenLength ? numbersOf(plan.parameter(givenLength))[0] : plan.dimsOf(inverse ? y : x)[axis];
      transform(plan, input, y, { axis, length, isInverse: inverse });
    },
  }),
  lowering(STFT, {
    types: FLOAT32,
    lower(plan, { inputs: [x, step, givenWindow, frameLength], outputs: [y] }) {
      const signal = dense(plan, plan.viewOf(x));
      const window = givenWindow && dense(plan, plan.viewOf(givenWindow));
      const [batch, samples, parts = 1] = signal.dims;
      const length = frameLength ? numbersOf(plan.parameter(frameLength))[0] : (window?.dims[0] ?? samples);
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
