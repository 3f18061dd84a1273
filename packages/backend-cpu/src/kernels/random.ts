import type { DataType, Tensor } from "@sardonyx/core";
import {
  Bernoulli,
  Multinomial,
  RandomNormal,
  RandomNormalLike,
  RandomUniform,
  RandomUniformLike,
} from "@sardonyx/core/extra-operators";
import { Dropout } from "@sardonyx/core/operators";
import { cast, check, type Dims, generate, sizeOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Draws, drawsOf } from "../support/draws.ts";
import { type Floats, floatsOf, fromSums, newSums } from "../support/floats.ts";

const MOST_DRAWN = 4096;

type Seeded<Name extends string> = Readonly<Record<Name, number> & { seed: number | undefined }>;

/** Box and Muller's method. The polar one is faster, but would change what a seed gives. */
function normal(type: DataType, dims: Dims, attributes: Seeded<"mean" | "scale">): Tensor {
  const { mean, scale } = attributes;
  const values = newSums(sizeOf(dims));
  for (let first = 0; first < values.length; first += MOST_DRAWN) {
    const count = Math.min(values.length - first, MOST_DRAWN);
    const draws = drawsOf(attributes)(2 * count);
    for (let index = 0; index < count; index++) {
      const radius = Math.sqrt(-2 * Math.log(1 - draws[2 * index]));
      values[first + index] =
        mean + scale * (radius * Math.cos(2 * Math.PI * draws[2 * index + 1]));
    }
  }
  return fromSums(type, values, dims);
}

const SIGNIFICANT_BITS: Partial<Record<DataType, number>> = {
  float32: 24,
  float16: 11,
  bfloat16: 8,
};

function uniform(type: DataType, dims: Dims, attributes: Seeded<"low" | "high">): Tensor {
  const { low, high } = attributes;
  const values = drawsOf(attributes)(sizeOf(dims));
  // A fraction with more bits than the type has could round up to 1.
  const steps = 2 ** (SIGNIFICANT_BITS[type] ?? 53);
  const step = 1 / steps;
  for (let index = 0; index < values.length; index++) {
    values[index] = low + (high - low) * (Math.floor(values[index] * steps) * step);
  }
  return fromSums(type, values, dims);
}

/** Returns, call after call, a class that is drawn by the softmax of the logits. */
function classSampler(logits: Floats, draw: Draws): () => number {
  let max = Number.NEGATIVE_INFINITY;
  for (let index = 0; index < logits.length; index++) max = Math.max(max, logits[index]);
  check(
    Number.isFinite(max),
    () => `the largest log-probability of a row must be finite, not ${max}`,
  );
  const bounds = newSums(logits.length);
  let total = 0;
  for (let index = 0; index < logits.length; index++) {
    total += Math.exp(logits[index] - max);
    bounds[index] = total;
  }
  return () => {
    const point = draw(1)[0] * total;
    let [first, last] = [0, bounds.length - 1];
    while (first < last) {
      const middle = Math.floor((first + last) / 2);
      if (point < bounds[middle]) last = middle;
      else first = middle + 1;
    }
    return first;
  };
}

export const randomKernels = [
  kernel(RandomNormal, (_, attributes, [dims]) => [normal(attributes.dtype, dims, attributes)]),
  kernel(RandomUniform, (_, attributes, [dims]) => [uniform(attributes.dtype, dims, attributes)]),
  kernel(RandomNormalLike, ([x], attributes) => [
    normal(attributes.dtype ?? x.type, x.dims, attributes),
  ]),
  kernel(RandomUniformLike, ([x], attributes) => [
    uniform(attributes.dtype ?? x.type, x.dims, attributes),
  ]),

  kernel(Bernoulli, ([x], attributes) => {
    const [outcomes, probabilities] = [drawsOf(attributes)(x.size), floatsOf(x)];
    for (let index = 0; index < outcomes.length; index++) {
      outcomes[index] = Number(outcomes[index] < probabilities[index]);
    }
    return [fromSums(attributes.dtype ?? x.type, outcomes, x.dims)];
  }),

  kernel(Multinomial, ([x], attributes, [dims]) => {
    const [classes, samples] = [x.dims[1], dims[1]];
    let nextClass: () => number;
    const picks = generate("int32", dims, (index) => {
      const row = index / samples;
      if (Number.isInteger(row)) {
        nextClass = classSampler(
          floatsOf(x).subarray(row * classes, (row + 1) * classes),
          drawsOf(attributes),
        );
      }
      return nextClass();
    });
    return [cast(picks, attributes.dtype)];
  }),

  kernel(Dropout, ([x, ratioTensor, trainingMode], attributes) => {
    check(!trainingMode || trainingMode.size === 1, "training_mode must be a scalar");
    if (!trainingMode?.data[0]) return [x, generate("bool", x.dims, () => 1)];
    check(!ratioTensor || ratioTensor.size === 1, "ratio must be a scalar");
    const ratio = ratioTensor ? floatsOf(cast(ratioTensor, "float64"))[0] : 0.5;
    check(ratio >= 0 && ratio < 1, () => `ratio must be at least 0 and below 1, not ${ratio}`);

    const draws = drawsOf(attributes)(x.size);
    const mask = generate("bool", x.dims, (index) => Number(draws[index] >= ratio));
    const values = cast(x, "float64").data as Float64Array;
    const kept = values.map((value, index) => (mask.data[index] ? value / (1 - ratio) : 0));
    return [fromSums(x.type, kept, x.dims), mask];
  }),
];
