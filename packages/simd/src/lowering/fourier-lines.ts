// Fourier transforms of any length, as commands. The kernel takes short lines with small prime
// factors, and longer or more awkward ones are made of those.

import { Tensor } from "@sardonyx/core";
import { narrow, restride, reverseView, transpose } from "@sardonyx/core/internal";
import { allAxes, type Dims, sizeOf } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { copyInto, dense, reshaped, zeroFill } from "../plan/copy.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import type { View } from "../plan/view.ts";
import { divideWork } from "../plan/work.ts";
import { compute, type Step } from "./steps.ts";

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

export interface Transform {
  readonly axis: number;
  readonly length: number;
  readonly isInverse: boolean;
  readonly window?: View;
}

function lineCost(length: number): number {
  return length * (sumOfPrimeFactors(length) + 8) * TERM_COST;
}

/** The last axis of both views has the parts of a number, which are consecutive. */
export function transformDirectly(
  plan: PlanBuilder,
  input: View,
  output: View,
  { axis, length, isInverse, window }: Transform,
): View {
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
    const work = divideWork(lines, lineCost(length), lanes / 2);
    plan.emit(
      "fourier",
      { nest, ...fields, span: work.span },
      { ...work, scratch: 16 * length * lanes },
    );
  });
  return output;
}

/** Numbers on the unit circle, by their share of a turn, as complex numbers of these dims. */
function phasors(plan: PlanBuilder, dims: Dims, turnAt: (index: number) => number): View {
  const parts = new Float32Array(2 * sizeOf(dims));
  for (let index = 0; 2 * index < parts.length; index++) {
    const angle = 2 * Math.PI * turnAt(index);
    parts[2 * index] = Math.cos(angle);
    parts[2 * index + 1] = Math.sin(angle);
  }
  return plan.table(new Tensor(parts, [...dims, 2]));
}

/** In two halves, since the square itself may be too large for a double. */
function squareModulo(value: number, modulus: number): number {
  return ((((value >>> 16) * value) % modulus) * 2 ** 16 + (value & 0xffff) * value) % modulus;
}

function complexProduct(plan: PlanBuilder, a: View, b: View): View {
  const last = b.dims.length - 1;
  const signs = plan.table(new Tensor("float32", [-1, 1]));
  const swapped = restride(a, reverseView(a, a.dims.length - 1));
  const times = (other: View): Step => ({ binary: "mul", other });
  const crossed = compute(plan, swapped, [times(narrow(b, last, 1, 1)), times(signs)]);
  return compute(plan, a, [times(narrow(b, last, 0, 1)), { binary: "add", other: crossed }]);
}

/** The factor of a length that is nearest below its root. */
function middleFactor(length: number): number {
  let factor = Math.floor(Math.sqrt(length));
  while (length % factor > 0) factor--;
  return factor;
}

/** Beyond this, a line no longer fits the cache, and its tile would hold up the event loop. */
const LONGEST_DIRECT = 2 ** 14;
/** A larger sum of prime factors costs more than three transforms of a power of two. */
const LARGEST_FACTOR_SUM = 160;

export function isDirect(length: number): boolean {
  return length <= LONGEST_DIRECT && sumOfPrimeFactors(length) <= LARGEST_FACTOR_SUM;
}

/** Transforms dense `[lines, length, 2]` numbers. */
export function transformLines(plan: PlanBuilder, input: View, isInverse: boolean): View {
  const [lines, length] = input.dims;
  if (isDirect(length)) {
    return transformDirectly(plan, input, plan.temporary("float32", input.dims), {
      axis: 1,
      length,
      isInverse,
    });
  }
  const sign = isInverse ? 1 : -1;
  const rows = middleFactor(length);
  if (rows > 1) {
    // The four-step method: down the columns of a matrix, a turn for each entry, and then along its
    // rows.
    const columns = length / rows;
    const along = (matrix: View) => {
      const [, count, size] = matrix.dims;
      const spectra = transformLines(
        plan,
        dense(plan, reshaped(plan, matrix, [lines * count, size, 2])),
        isInverse,
      );
      return reshaped(plan, spectra, matrix.dims);
    };
    const flip = (matrix: View) => transpose(matrix, [0, 2, 1, 3]);
    const turns = phasors(
      plan,
      [columns, rows],
      (index) => (sign * Math.floor(index / rows) * (index % rows)) / length,
    );
    const turned = complexProduct(
      plan,
      along(flip(reshaped(plan, input, [lines, rows, columns, 2]))),
      turns,
    );
    return reshaped(plan, flip(along(flip(turned))), input.dims);
  }
  // Bluestein's method: a convolution with a chirp, which any longer transform can compute.
  const padded = 2 ** Math.ceil(Math.log2(2 * length));
  const chirpAt = (index: number) => (sign * squareModulo(index, 2 * length)) / (2 * length);
  const chirp = phasors(plan, [length], chirpAt);
  const filter = transformLines(
    plan,
    phasors(plan, [1, padded], (index) => -chirpAt(Math.min(index, padded - index))),
    false,
  );
  const spectra = transformLines(
    plan,
    zeroPadded(plan, complexProduct(plan, input, chirp), padded),
    false,
  );
  const convolved = transformLines(plan, dense(plan, complexProduct(plan, spectra, filter)), true);
  const result = complexProduct(plan, narrow(convolved, 1, 0, length), chirp);
  return isInverse ? compute(plan, result, [{ binary: "div", other: length }]) : result;
}

/** `[lines, size, parts]` as dense `[lines, length, 2]`. */
export function zeroPadded(plan: PlanBuilder, input: View, length: number): View {
  const [lines, size, parts] = input.dims;
  const padded = plan.temporary("float32", [lines, length, 2]);
  zeroFill(plan, padded);
  copyInto(plan, narrow(narrow(padded, 1, 0, size), 2, 0, parts), input);
  return padded;
}
