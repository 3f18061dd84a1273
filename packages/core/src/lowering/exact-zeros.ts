// Fast convolutions such as Winograd's add and subtract neighbouring inputs, so where a direct sum
// is exactly zero they give noise of either sign. An ordinary layer does not notice. A count, an
// energy or a test for zero does.

import { isA, type Operator } from "../graph/operator.ts";
import {
  capturesOf,
  graphsIn,
  type Node,
  ownInputs,
  type TypedGraph,
  type Value,
} from "../graph/typed-graph.ts";
import * as ops from "../operators/built-in.ts";
import { type DataType, isFloat } from "../tensor/data-types.ts";
import { sizeOf } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { peek } from "../tensor/peek.ts";
import type { Tensor } from "../tensor/tensor.ts";

/** Their result jumps, or has no bounded slope, where their input is zero or whole, or has ties. */
const SENSITIVE = /* @__PURE__ */ new Set<Operator>([
  ...[ops.Sqrt, ops.Log, ops.Reciprocal, ops.Sign, ops.Floor, ops.Ceil, ops.Round, ops.Mod],
  ...[ops.Acos, ops.Asin, ops.Acosh, ops.Atanh, ops.ReduceLogSum, ops.LpNormalization],
  ...[ops.ArgMax, ops.ArgMin, ops.Hardmax, ops.TopK],
]);

/** After these, an exact zero means nothing any more, or small noise is gone. */
const MIXING = /* @__PURE__ */ new Set<Operator>([
  ...[
    ops.Conv,
    ops.ConvTranspose,
    ops.MatMul,
    ops.Gemm,
    ops.MatMulNBits,
    ops.RNN,
    ops.GRU,
    ops.LSTM,
  ],
  ...[
    ops.LayerNormalization,
    ops.RMSNormalization,
    ops.InstanceNormalization,
    ops.GroupNormalization,
  ],
  ...[
    ops.Softmax,
    ops.LogSoftmax,
    ops.QuantizeLinear,
    ops.DynamicQuantizeLinear,
    ops.Shape,
    ops.Size,
  ],
]);

/** A normalisation with a smaller epsilon blows noise up as a bare division does. */
const LEAST_SAFE_EPSILON = 1e-7;

/**
 * Whether some output channel has weights of only one sign, or only whole ones. Training makes no
 * such filter.
 */
function hasHandMadeFilter({ data, dims, size }: Tensor): boolean {
  const length = sizeOf(dims, 1);
  const taps = data as Float32Array;
  for (let start = 0; start < size; start += length) {
    let hasPositive = false;
    let hasNegative = false;
    let hasFraction = false;
    // A trained filter shows all three within a few taps.
    for (
      let at = start;
      at < start + length && !(hasPositive && hasNegative && hasFraction);
      at++
    ) {
      hasPositive ||= taps[at] > 0;
      hasNegative ||= taps[at] < 0;
      hasFraction ||= !Number.isInteger(taps[at]);
    }
    if (hasPositive !== hasNegative || (hasPositive && !hasFraction)) return true;
  }
  return false;
}

/** The answers are kept, since the weights may not be. */
const handMade = /* @__PURE__ */ new WeakMap<Tensor, boolean>();

function isHandMade(weights: Tensor | undefined): boolean {
  if (weights?.type !== "float32") return false;
  if (!handMade.has(weights)) handMade.set(weights, peek(weights, hasHandMadeFilter));
  return handMade.get(weights) as boolean;
}

function isSensitive(reader: Node): boolean {
  const { operator, inputs, outputs, attributes } = reader;
  if (isA(reader, ops.Div)) return !inputs[1]?.constant;
  if (isA(reader, ops.Pow)) {
    const exponents = inputs[1]?.constant && numbersOf(inputs[1].constant);
    return !exponents?.every((exponent) => Number.isInteger(exponent) && exponent > 0);
  }
  if (isA(reader, ops.Cast)) return !isFloat(outputs[0].type as DataType);
  if (MIXING.has(operator)) return (attributes.epsilon as number) < LEAST_SAFE_EPSILON;
  return SENSITIVE.has(operator) || operator.isDynamic === true || outputs[0].type === "bool";
}

/** Taking the mean from a value is how a normalisation that is written in parts begins. */
function isCentring(reader: Node): boolean {
  const mean = reader.inputs[1]?.producer;
  return (
    reader.operator === ops.Sub &&
    mean?.operator === ops.ReduceMean &&
    mean.inputs[0] === reader.inputs[0]
  );
}

/**
 * A convolution without a bias keeps silence silent, and a hand-made one is a sum whose zeros
 * matter.
 */
function keepsZeros({ operator, inputs: [, weights, bias] }: Node): boolean {
  const isConvolution = operator === ops.Conv || operator === ops.ConvTranspose;
  return isConvolution && (!bias || (operator === ops.Conv && isHandMade(weights?.constant)));
}

/** The values in which a reader may pass on the zeros of `value`. */
function heirsOf(reader: Node, value: Value): readonly Value[] {
  if ((MIXING.has(reader.operator) && !keepsZeros(reader)) || isCentring(reader)) return [];
  const inBodies = Object.values(reader.bodies).flatMap((body) => {
    const captured = capturesOf(reader, body.inputs).filter(
      (_, at) => capturesOf(reader, reader.inputs)[at] === value,
    );
    return ownInputs(reader, reader.inputs).includes(value) ? body.inputs : captured;
  });
  return [...reader.outputs, ...inBodies];
}

/** Where the output of a body may go: out of its node, or into a loop's next turn. */
const heirsBeyondBody = /* @__PURE__ */ new WeakMap<Value, readonly Value[]>();

/**
 * A body does not know its node. This lets `needsExactZeros` follow a result out of any body in a
 * finished graph.
 */
export function linkBodyOutputs(graph: TypedGraph): void {
  for (const node of graphsIn(graph).flatMap(({ nodes }) => nodes)) {
    for (const body of Object.values(node.bodies)) {
      for (const output of body.outputs) {
        heirsBeyondBody.set(output, [...node.outputs, ...ownInputs(node, body.inputs)]);
      }
    }
  }
}

/**
 * Whether a Conv must give exact zeros and right signs, judging by its filters and by what reads
 * its result.
 */
export function needsExactZeros(conv: Node): boolean {
  if (isHandMade(conv.inputs[1]?.constant)) return true;
  const reached = new Set(conv.outputs);
  // The loop also visits what it adds to the set.
  for (const value of reached) {
    const readers = [...value.readers];
    if (readers.some(isSensitive)) return true;
    const heirs = [
      ...readers.flatMap((reader) => heirsOf(reader, value)),
      ...(heirsBeyondBody.get(value) ?? []),
    ];
    for (const heir of heirs) if (heir.type !== "int64" && heir.type !== "bool") reached.add(heir);
  }
  return false;
}
