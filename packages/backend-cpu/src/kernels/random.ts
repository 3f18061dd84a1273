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
import { cast, check, type Dims, generate, mapElements } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Draws, drawsOf } from "../support/draws.ts";
import { type Floats, floatsOf, fromSums, newSums } from "../support/floats.ts";
import { maxOf } from "../support/statistics.ts";

type Seeded<Name extends string> = Readonly<Record<Name, number> & { seed: number | undefined }>;

/** Box and Muller's method. */
function normal(type: DataType, dims: Dims, attributes: Seeded<"mean" | "scale">): Tensor {
  const draw = drawsOf(attributes);
  const standard = () => Math.sqrt(-2 * Math.log(1 - draw())) * Math.cos(2 * Math.PI * draw());
  const values = generate("float64", dims, () => attributes.mean + attributes.scale * standard());
  return cast(values, type);
}

const SIGNIFICANT_BITS: Partial<Record<DataType, number>> = { float32: 24, float16: 11, bfloat16: 8 };

function uniform(type: DataType, dims: Dims, attributes: Seeded<"low" | "high">): Tensor {
  const { low, high } = attributes;
  const draw = drawsOf(attributes);
  // A fraction with more bits than the type has could round up to 1.
  const steps = 2 ** (SIGNIFICANT_BITS[type] ?? 53);
  const values = generate("float64", dims, () => low + (high - low) * (Math.floor(draw() * steps) / steps));
  return cast(values, type);
}

/** Returns, call after call, a class that is drawn by the softmax of the logits. */
function classSampler(logits: Floats, draw: Draws): () => number {
  const max = maxOf(logits);
  check(Number.isFinite(max), () => `the largest log-probability of a row must be finite, not ${max}`);
  const bounds = newSums(logits.length);
  let total = 0;
  for (const [index, logit] of logits.entries()) {
    total += Math.exp(logit - max);
    bounds[index] = total;
  }
  return () => {
    const point = draw() * total;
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
  kernel(RandomNormalLike, ([x], attributes) => [normal(attributes.dtype ?? x.type, x.dims, attributes)]),
  kernel(RandomUniformLike, ([x], attributes) => [uniform(attributes.dtype ?? x.type, x.dims, attributes)]),

  kernel(Bernoulli, ([x], attributes) => {
    const draw = drawsOf(attributes);
    const outcomes = mapElements(x, "bool", (probability: number) => Number(draw() < probability));
    return [cast(outcomes, attributes.dtype ?? x.type)];
  }),

  kernel(Multinomial, ([x], attributes, [dims]) => {
    const [classes, samples] = [x.dims[1], dims[1]];
    let nextClass: () => number;
    const picks = generate("int32", dims, (index) => {
      const row = index / samples;
      if (Number.isInteger(row)) {
        nextClass = classSampler(floatsOf(x).subarray(row * classes, (row + 1) * classes), drawsOf(attributes));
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

    const draw = drawsOf(attributes);
    const mask = generate("bool", x.dims, () => Number(draw() >= ratio));
    const values = cast(x, "float64").data as Float64Array;
    const kept = values.map((value, index) => (mask.data[index] ? value / (1 - ratio) : 0));
    return [fromSums(x.type, kept, x.dims), mask];
  }),
];
