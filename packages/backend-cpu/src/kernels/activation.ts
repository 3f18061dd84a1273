import { Tensor } from "@sardonyx/core";
import {
  Celu,
  Clip,
  Elu,
  Gelu,
  Hardmax,
  HardSigmoid,
  HardSwish,
  LeakyRelu,
  LogSoftmax,
  Mish,
  PRelu,
  Relu,
  Selu,
  Shrink,
  Softmax,
  Swish,
} from "@sardonyx/core/operators";
import {
  cast,
  check,
  type Elements,
  elementsOf,
  isBigInteger,
  isFloat,
  mapElements,
  resolveAxis,
  zipElements,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import {
  clamp,
  elu,
  erfc,
  hardSigmoid,
  larger,
  leakyRelu,
  sigmoid,
  smaller,
  softplus,
} from "../support/functions.ts";
import { mapLanes } from "../support/lanes.ts";
import { limitsOf } from "../support/limits.ts";
import { isNewMax, maxOf, sumOf } from "../support/statistics.ts";
import { unary } from "../support/unary.ts";

/** Where `min` is above `max`, every value becomes `max`. */
function clip(x: Tensor, ...bounds: [min?: Tensor, max?: Tensor]): Tensor {
  const limits = limitsOf(x.type).map((limit, side) =>
    bounds[side] ? elementsOf(bounds[side])[0] : limit,
  );
  if (!isBigInteger(x.type)) {
    const [min, max] = limits as number[];
    return mapElements(x, x.type, (value: number) => clamp(value, min, max));
  }
  const [min, max] = limits as bigint[];
  return mapElements(x, x.type, (value: bigint) => smaller(larger(value, min), max));
}

function prelu(x: Tensor, slope: Tensor): Tensor {
  if (isFloat(x.type)) return zipElements(x, slope, x.type, leakyRelu);
  if (isBigInteger(x.type)) {
    return zipElements<bigint>(x, slope, x.type, (a, b) => (a < 0n ? a * b : a));
  }
  return zipElements<number>(x, slope, x.type, (a, b) => (a < 0 ? Math.imul(a, b) : a));
}

/** Written with erfc and sigmoid, since one plus erf or tanh cancels for negative values. */
function gelu(x: number, approximate: "none" | "tanh"): number {
  if (approximate === "none") return (x / 2) * erfc(-x * Math.SQRT1_2);
  return x * sigmoid(2 * Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x));
}

/** Integers are shifted exactly, and then truncated. */
function shrink(x: Tensor, bias: number, lambd: number): Tensor {
  const shiftOf = (value: number | bigint) =>
    value < -lambd ? bias : value > lambd ? -bias : undefined;
  if (isFloat(x.type)) {
    return mapElements(x, x.type, (value: number) => {
      const shift = shiftOf(value);
      return shift === undefined ? 0 : value + shift;
    });
  }
  check(Number.isFinite(bias), "bias must be finite for integers");
  const type = x.type === "uint64" ? "uint64" : "int64";
  const shrunk = mapElements(cast(x, type), type, (value: bigint) => {
    const shift = shiftOf(value);
    if (shift === undefined) return 0n;
    return value + BigInt(value > -shift ? Math.floor(shift) : Math.ceil(shift));
  });
  return cast(shrunk, x.type);
}

/** Marks the element that ArgMax would pick. */
function hardmax(lane: Elements<number>): () => number {
  let best = 0;
  for (let index = 1; index < lane.length; index++) {
    if (isNewMax(lane[index], lane[best])) best = index;
  }
  let position = 0;
  return () => Number(position++ === best);
}

/**
 * `finish` gets each value less the maximum of its lane, and the sum of the exponentials of those.
 */
function softmax(
  x: Tensor,
  axis: number,
  finish: (shifted: number, total: number) => number,
): Tensor {
  return mapLanes(x, [resolveAxis(axis, x.dims.length)], (lane: Elements<number>) => {
    const max = maxOf(lane);
    const total = sumOf(lane, (value) => Math.exp(value - max));
    return (value) => finish(value - max, total);
  });
}

export const activationKernels = [
  kernel(Relu, ([x]) => [clip(x, new Tensor(x.type, [0]))]),
  kernel(Clip, ([x, min, max]) => [clip(x, min, max)]),
  kernel(PRelu, ([x, slope]) => [prelu(x, slope)]),
  unary(LeakyRelu, (x, { alpha }) => leakyRelu(x, alpha)),
  unary(HardSigmoid, (x, { alpha, beta }) => hardSigmoid(x, alpha, beta)),
  unary(HardSwish, (x) => x * hardSigmoid(x, 1 / 6, 0.5)),
  unary(Swish, (x, { alpha }) => x * sigmoid(alpha * x)),
  unary(Gelu, (x, { approximate }) => gelu(x, approximate)),
  unary(Elu, (x, { alpha }) => elu(x, alpha)),
  unary(Celu, (x, { alpha }) => (x < 0 ? alpha * Math.expm1(x / alpha) : x)),
  unary(Selu, (x, { alpha, gamma }) => gamma * elu(x, alpha)),
  unary(Mish, (x) => x * Math.tanh(softplus(x))),
  kernel(Shrink, ([x], { bias, lambd }) => [shrink(x, bias, lambd)]),
  kernel(Hardmax, ([x], { axis }) => [mapLanes(x, [resolveAxis(axis, x.dims.length)], hardmax)]),
  kernel(Softmax, ([x], { axis }) => [
    softmax(x, axis, (shifted, total) => Math.exp(shifted) / total),
  ]),
  kernel(LogSoftmax, ([x], { axis }) => [
    softmax(x, axis, (shifted, total) => shifted - Math.log(total)),
  ]),
];
