// What the standard's and onnxruntime's layers with a state share.

import type { Builder } from "../graph/builder.ts";
import type { Value } from "../graph/typed-graph.ts";
import { type Dims, UNKNOWN } from "../tensor/dims.ts";
import { Swish } from "./activation.ts";
import { Add, Mul } from "./arithmetic.ts";
import { plus, reshape } from "./attention-parts.ts";
import { Conv } from "./convolution.ts";
import { deriveRange, deriveSizes } from "./derive.ts";
import { Gather } from "./gather.ts";
import { Concat, Expand, Slice, Split, Transpose } from "./movement.ts";
import { ReduceSum } from "./reduce.ts";

type Operands = readonly [
  x: Value,
  weight: Value,
  bias: Value | undefined,
  past: Value | undefined,
];

function depthwise(
  build: Builder,
  [x, weight, bias]: Operands,
  history: Value,
  dilation: number,
): Value {
  const group = weight.dims?.[0] ?? UNKNOWN;
  if (group > 0) return build.op(Conv, [history, weight, bias], { group, dilations: [dilation] });
  // Conv needs the number of channels as an attribute.
  const steps = deriveRange(build, [x], (dims) => dims[2]);
  const taps = deriveRange(build, [weight], (dims) => dims[2]);
  const offsets = reshape(build, build.op(Mul, [taps, build.scalar(taps, dilation)]), [-1, 1]);
  const windows = build.op(Gather, [history, build.op(Add, [offsets, steps])], { axis: 2 });
  const terms = build.op(Mul, [windows, build.op(Transpose, [weight], { perm: [0, 2, 1] })]);
  const sums = build.op(ReduceSum, [terms, build.ints([2])], { keepdims: false });
  return plus(build, sums, bias && reshape(build, bias, [-1, 1]));
}

/**
 * Convolves each channel of `[batch, channels, length]`. It also gives the positions that the next
 * call needs.
 */
export function convolveCausally(
  build: Builder,
  operands: Operands,
  activation: string,
  dilation = 1,
): Value[] {
  const [x, weight, , past] = operands;
  const sizes = (count: number, formula: (dims: Dims, reach: number) => Dims) =>
    deriveSizes(build, count, [x, weight], (dims, kernel) =>
      formula(dims, (kernel[2] - 1) * dilation),
    );
  const zeros = (length: (tokens: number, reach: number) => number) =>
    build.op(Expand, [
      build.scalar(x, 0),
      sizes(3, (dims, reach) => dims.with(2, length(dims[2], reach))),
    ]);
  // Conv refuses to give an empty result, so without tokens it gets a spare one.
  const spare = (tokens: number) => Math.max(1 - tokens, 0);
  const history = build.op(Concat, [past ?? zeros((_, reach) => reach), x, zeros(spare)], {
    axis: 2,
  });
  const [start, axis] = [build.ints([0]), build.ints([2])];
  const end = sizes(1, (dims) => [dims[2]]);
  const sums = depthwise(build, operands, history, dilation);
  const y = build.op(Slice, [
    activation === "none" ? sums : build.op(Swish, [sums]),
    start,
    end,
    axis,
  ]);
  const lengths = sizes(3, (dims, reach) => [dims[2], reach, spare(dims[2])]);
  const [, state] = build.ops(Split, [history, lengths], { axis: 2 }, 3);
  return [y, state];
}
