import type { Supporter } from "../backends/contract.ts";
import type { Builder } from "../graph/builder.ts";
import type { Rewrite } from "../graph/edit.ts";
import { isA } from "../graph/operator.ts";
import type { Node, Value } from "../graph/typed-graph.ts";
import { Conv } from "../operators/convolution.ts";
import { MatMul } from "../operators/matmul.ts";
import {
  DequantizeLinear,
  QLinearConv,
  QLinearMatMul,
  QuantizeLinear,
} from "../operators/quantisation.ts";
import type { DataType } from "../tensor/data-types.ts";
import { sizeOf } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import type { Tensor } from "../tensor/tensor.ts";

/** Integers, and the constants that say what they stand for. */
interface Quantised {
  readonly levels: Value;
  readonly scale: Value;
  readonly zero: Value;
  readonly scales: readonly number[];
}

const BYTES: readonly DataType[] = ["uint8", "int8"];
const LARGEST_PRODUCT = 255 * 255;
const LARGEST_SUM = 2 ** 31 - 1;

/**
 * Reads a QuantizeLinear or DequantizeLinear that has one scale, or else one for each entry of
 * `channelAxis`.
 */
function quantisedBy(
  node: Node,
  levels: Value,
  build: Builder,
  channelAxis?: number,
): Quantised | undefined {
  const [, scale, zero] = node.inputs;
  const { axis, block_size, precision } = node.attributes as {
    axis: number;
    block_size: number;
    precision?: unknown;
  };
  if (
    scale?.constant?.type !== "float32" ||
    scale.constant.dims.length > 1 ||
    (zero && !zero.constant)
  ) {
    return undefined;
  }
  if (block_size !== 0 || (precision || "float32") !== "float32") return undefined;
  const isAlongChannels =
    (axis < 0 ? axis + (levels.dims?.length ?? Number.NaN) : axis) === channelAxis;
  const scales = numbersOf(scale.constant);
  if (
    (scales.length !== 1 && !isAlongChannels) ||
    !scales.every((value) => value > 0 && Number.isFinite(value))
  ) {
    return undefined;
  }
  return { levels, scale, scales, zero: zero ?? build.scalar(levels, 0) };
}

function dequantised(
  value: Value | undefined,
  types: readonly DataType[],
  build: Builder,
  channelAxis?: number,
) {
  const node = value?.producer;
  if (!isA(node, DequantizeLinear) || value?.type !== "float32") return undefined;
  const [levels] = node.inputs;
  return types.includes(levels.type as DataType)
    ? quantisedBy(node, levels, build, channelAxis)
    : undefined;
}

/**
 * Whether `depth` products and a bias always have a sum that int32 holds. An unknown depth might
 * not.
 */
function fitsInt32(depth: number, bias: readonly number[] = []): boolean {
  return [0, ...bias].every((term) => depth * LARGEST_PRODUCT + Math.abs(term) <= LARGEST_SUM);
}

/**
 * The levels of a bias, if they are constant and in the units of the sums that they are added to.
 */
function wholeBias(value: Value, x: Quantised, w: Quantised, build: Builder): Tensor | undefined {
  const bias = dequantised(value, ["int32"], build, 0);
  const levels = bias?.levels.constant;
  if (!bias || !levels || numbersOf(bias.zero.constant as Tensor).some((zero) => zero !== 0)) {
    return undefined;
  }
  const scaleAt = ({ scales }: Quantised, channel: number) => scales[channel % scales.length];
  const hasUnitOfSums = (channel: number) =>
    Math.abs(scaleAt(bias, channel) / (x.scales[0] * scaleAt(w, channel)) - 1) <= 3e-7;
  return numbersOf(levels).every((_, channel) => hasUnitOfSums(channel)) ? levels : undefined;
}

const inputsOf = ({ levels, scale, zero }: Quantised) => [levels, scale, zero];

function fuseConv(conv: Node, x: Quantised, y: Quantised, build: Builder): Value | undefined {
  const [, weights, biasValue] = conv.inputs;
  const w = dequantised(weights, BYTES, build, 0);
  if (!w?.levels.dims) return undefined;
  const bias = biasValue && wholeBias(biasValue, x, w, build);
  if ((biasValue && !bias) || !fitsInt32(sizeOf(w.levels.dims, 1), bias && numbersOf(bias))) {
    return undefined;
  }
  const inputs = [...inputsOf(x), ...inputsOf(w), y.scale, y.zero, bias && build.constant(bias)];
  return build.op(QLinearConv, inputs, conv.attributes);
}

function fuseMatMul(
  { inputs: [, weights] }: Node,
  x: Quantised,
  y: Quantised,
  build: Builder,
): Value | undefined {
  const dims = weights?.dims ?? [];
  const w = dequantised(weights, BYTES, build, dims.length - 1);
  if (!w || !fitsInt32(dims.at(-2) ?? Number.NaN)) return undefined;
  return build.op(QLinearMatMul, [...inputsOf(x), ...inputsOf(w), y.scale, y.zero]);
}

/**
 * Makes a Conv or MatMul between DequantizeLinear and QuantizeLinear work on the integers
 * themselves, if the backend that would run it can. It must come before constant folding, which
 * would turn the weights into floats.
 */
export function fuseQuantisedProducts(backends: readonly Supporter[]): Rewrite {
  return (node, build) => {
    if (!isA(node, QuantizeLinear) || !BYTES.includes(node.outputs[0].type as DataType)) {
      return undefined;
    }
    const { producer: product, isOutput, readers } = node.inputs[0];
    if (!product || (product.operator !== Conv && product.operator !== MatMul)) return undefined;
    const x = dequantised(product.inputs[0], BYTES, build);
    const y = quantisedBy(node, node.outputs[0], build);
    if (!x || !y || isOutput || readers.size > 1) return undefined;
    const fused = (product.operator === Conv ? fuseConv : fuseMatMul)(product, x, y, build);
    const owner = backends.find((backend) => backend.supports(product) === true);
    return fused && owner?.supports(fused.producer as Node) === true ? fused : undefined;
  };
}
