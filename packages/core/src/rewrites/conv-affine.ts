import type { Builder } from "../graph/builder.ts";
import type { Rewrite } from "../graph/edit.ts";
import { isA } from "../graph/operator.ts";
import type { Node, Value } from "../graph/typed-graph.ts";
import { Add, Mul } from "../operators/arithmetic.ts";
import { Conv, ConvTranspose } from "../operators/convolution.ts";
import { BatchNormalization } from "../operators/normalisation.ts";
import { sizeOf } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { peek, recomputed, storageOf } from "../tensor/peek.ts";
import { Tensor } from "../tensor/tensor.ts";

/** `x * factors + shifts`, with a number of each for every channel. */
interface Affine {
  readonly factors?: readonly number[];
  readonly shifts?: readonly number[];
}

/**
 * A constant as a number for each channel, if it broadcasts that way over a tensor of this rank.
 */
function channelValues(
  constant: Tensor | undefined,
  rank: number,
  channels: number,
): number[] | undefined {
  if (!constant || constant.dims.length > rank) return undefined;
  if (constant.size === 1) return new Array<number>(channels).fill(numbersOf(constant)[0]);
  return constant.size === channels && constant.dims.at(1 - rank) === channels
    ? numbersOf(constant)
    : undefined;
}

function affineOf(node: Node, input: Value, rank: number, channels: number): Affine | undefined {
  if (isA(node, BatchNormalization)) {
    const vectors = node.inputs.slice(1).map((vector) => vector?.constant);
    if (node.attributes.training_mode || !vectors.every((vector) => vector?.size === channels)) {
      return undefined;
    }
    const [scale, bias, mean, variance] = (vectors as Tensor[]).map(numbersOf);
    const factors = scale.map(
      (value, channel) => value / Math.sqrt(variance[channel] + node.attributes.epsilon),
    );
    return {
      factors,
      shifts: bias.map((value, channel) => value - mean[channel] * factors[channel]),
    };
  }
  const values = channelValues(
    node.inputs.find((other) => other !== input)?.constant,
    rank,
    channels,
  );
  return values && (node.operator === Mul ? { factors: values } : { shifts: values });
}

function scaleWeights(
  { operator, attributes }: Node,
  weights: Tensor,
  factors: readonly number[],
): Tensor {
  const [first, second] = weights.dims;
  const taps = sizeOf(weights.dims, 2);
  const perGroup = first / (attributes.group as number);
  const products = (weights.data as Float32Array).slice();
  for (let row = 0, index = 0; row < first; row++) {
    for (let column = 0; column < second; column++) {
      const factor =
        factors[operator === Conv ? row : Math.floor(row / perGroup) * second + column];
      for (let tap = 0; tap < taps; tap++) products[index++] *= factor;
    }
  }
  return new Tensor("float32", products, weights.dims);
}

/**
 * Stored weights are scaled when they are read, so that no scaled copy stays beside the packed one.
 */
function scaled(conv: Node, weights: Tensor, factors: readonly number[]): Tensor {
  const scale = (tensor: Tensor) => scaleWeights(conv, tensor, factors);
  return storageOf(weights)
    ? recomputed(weights, "float32", weights.dims, scale)
    : peek(weights, scale);
}

function fold(node: Node, input: Value, build: Builder): Value | undefined {
  const conv = input.producer;
  if (!conv || (conv.operator !== Conv && conv.operator !== ConvTranspose)) return undefined;
  const [x, weightsValue, biasValue] = conv.inputs;
  const weights = weightsValue?.constant;
  if (input.isOutput || input.readers.size > 1 || weights?.type !== "float32") return undefined;
  const channels =
    conv.operator === Conv ? weights.dims[0] : weights.dims[1] * (conv.attributes.group as number);
  if (biasValue && biasValue.constant?.size !== channels) return undefined;
  const affine = affineOf(node, input, weights.dims.length, channels);
  // An infinite factor would turn the products with zero padding into NaN.
  if (!affine || !(affine.factors ?? []).every((factor) => Math.abs(factor) < 1e18)) {
    return undefined;
  }

  const { factors, shifts } = affine;
  const oldBias = biasValue?.constant
    ? numbersOf(biasValue.constant)
    : new Array<number>(channels).fill(0);
  const bias = oldBias.map(
    (value, channel) => value * (factors?.[channel] ?? 1) + (shifts?.[channel] ?? 0),
  );
  const newWeights = factors ? build.constant(scaled(conv, weights, factors)) : weightsValue;
  return build.opFor(conv, [x, newWeights, build.constant(new Tensor("float32", bias))]);
}

/**
 * Folds a BatchNormalization, or a Mul or Add by a constant for each channel, into the convolution
 * before it.
 */
export const foldAffineIntoConv: Rewrite = (node, build) => {
  const [first, second] = node.inputs as Value[];
  if (node.operator === BatchNormalization) return fold(node, first, build);
  if (node.operator !== Mul && node.operator !== Add) return undefined;
  return fold(node, first, build) ?? fold(node, second, build);
};
