import { Dropout } from "@sardonyx/core/operators";
import { cast, check, generate } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, fromSums } from "../support/floats.ts";

/** Numbers from 0 up to 1: a counter, scrambled by MurmurHash3's finaliser. A seed gives the same ones in every run. */
function uniformSource(seed = Math.random() * 2 ** 32): () => number {
  let counter = seed | 0;
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

export const randomKernels = [
  kernel(Dropout, ([x, ratioTensor, trainingMode], { seed }) => {
    check(!trainingMode || trainingMode.size === 1, "training_mode must be a scalar");
    if (!trainingMode?.data[0]) return [x, generate("bool", x.dims, () => 1)];
    check(!ratioTensor || ratioTensor.size === 1, "ratio must be a scalar");
    const ratio = ratioTensor ? floatsOf(ratioTensor)[0] : 0.5;
    check(ratio >= 0 && ratio < 1, () => `ratio must be at least 0 and below 1, not ${ratio}`);

    const nextUniform = uniformSource(seed);
    const mask = generate("bool", x.dims, () => Number(nextUniform() >= ratio));
    const values = cast(x, "float64").data as Float64Array;
    const kept = values.map((value, index) => (mask.data[index] ? value / (1 - ratio) : 0));
    return [fromSums(x.type, kept, x.dims), mask];
  }),
];
