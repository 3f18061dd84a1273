// Recognises attention that is written in parts, as PyTorch's exporters and Optimum write it:
// softmax(mask(scale * q * transposed keys)) * v. `Attend` broadcasts as those parts do, so no size
// need be known.

import type { Supporter } from "../backends/contract.ts";
import type { Builder } from "../graph/builder.ts";
import type { Rewrite } from "../graph/edit.ts";
import { isA, type Operator } from "../graph/operator.ts";
import type { Node, Value } from "../graph/typed-graph.ts";
import { Softmax } from "../operators/activation.ts";
import { Add, Div, Mul } from "../operators/arithmetic.ts";
import { attend, transposeMatrices } from "../operators/attend.ts";
import { unwidened } from "../operators/attention-parts.ts";
import { IsNaN, Not, Where } from "../operators/logic.ts";
import { Tanh } from "../operators/maths.ts";
import { MatMul } from "../operators/matmul.ts";
import { Transpose } from "../operators/movement.ts";
import { scalarOf } from "./pattern.ts";

/** No export has more nodes between its product and its softmax. */
const MOST_STEPS = 8;

/** What is done to the first product, in this order. */
interface Scores {
  readonly q: Value;
  readonly transposedKeys: Value;
  readonly factors: readonly Factor[];
  readonly softcap?: number;
  readonly mask?: { readonly condition: Value; readonly hides: boolean; readonly fill: number };
  readonly biases: readonly Value[];
}

interface Factor {
  readonly operator: Operator;
  readonly value: Value;
}

/** The node that computes a value, if that has so many readers and no more. */
function privateProducer(value: Value | undefined, readers = 1): Node | undefined {
  return value && !value.isOutput && value.readers.size === readers ? value.producer : undefined;
}

/** One number, which leaves the rank of a matrix as it is. */
function isSingle(value: Value | undefined): value is Value {
  return !!value?.dims && value.dims.length <= 2 && value.dims.every((size) => size === 1);
}

/** Reads a node as a value that is multiplied or divided by one number. */
function asScaling(node: Node | undefined): { x: Value; factor: Factor } | undefined {
  if (!isA(node, Mul) && !isA(node, Div)) return undefined;
  const [a, b] = node.inputs;
  const { operator } = node;
  if (isSingle(b)) return { x: a, factor: { operator, value: b } };
  return operator === Mul && isSingle(a) ? { x: b, factor: { operator, value: a } } : undefined;
}

function fromProduct({ inputs }: Node): Scores {
  const factors: Factor[] = [];
  const [q, transposedKeys] = inputs.map((input) => {
    const scaling = asScaling(privateProducer(input));
    if (scaling) factors.push(scaling.factor);
    return scaling?.x ?? (input as Value);
  });
  return { q, transposedKeys, factors, biases: [] };
}

function isPlain(scores: Scores | undefined): scores is Scores {
  return !!scores && !scores.softcap && !scores.mask && scores.biases.length === 0;
}

function findScores(value: Value | undefined, steps: number): Scores | undefined {
  const node = privateProducer(value);
  if (!node || steps === 0) return undefined;
  if (node.operator === MatMul) return fromProduct(node);
  const scaling = asScaling(node);
  if (scaling) return scaled(scaling.x, scaling.factor, steps - 1);
  if (node.operator !== Add && node.operator !== Where) return undefined;

  const [first, second] = node.inputs.slice(-2) as Value[];
  for (const [inner, other] of [
    [first, second],
    [second, first],
  ]) {
    const scores = first === second ? undefined : findScores(inner, steps - 1);
    if (!scores) continue;
    if (node.operator === Add) return { ...scores, biases: [...scores.biases, other] };
    const fill = isSingle(other) ? scalarOf(other) : undefined;
    if (fill === undefined || scores.mask || scores.biases.length > 0) return undefined;
    return {
      ...scores,
      mask: { condition: node.inputs[0] as Value, hides: inner === second, fill },
    };
  }
  return undefined;
}

/** A factor after a Tanh is a soft cap: `cap * tanh(x)` is `cap * tanh(cap * x / cap)`. */
function scaled(x: Value, factor: Factor, steps: number): Scores | undefined {
  const tanh = privateProducer(x);
  const softcap =
    tanh?.operator === Tanh && factor.operator === Mul ? scalarOf(factor.value) : undefined;
  const isCap = softcap !== undefined && softcap > 0 && Number.isFinite(softcap);
  const scores = findScores(isCap ? tanh?.inputs[0] : x, steps);
  return isPlain(scores)
    ? { ...scores, factors: [...scores.factors, factor], softcap: isCap ? softcap : undefined }
    : undefined;
}

/**
 * Looks through `Where(IsNaN(p), 0, p)`, by which PyTorch gives zeros for a query that sees no key.
 */
function findSoftmax(weights: Value): { softmax: Node | undefined; clears: "all" | "none" } {
  const node = privateProducer(weights);
  if (!isA(node, Where)) return { softmax: node, clears: "none" };
  const [condition, zero, raw] = node.inputs;
  const test = privateProducer(condition);
  const clearsNaN =
    test?.operator === IsNaN && test.inputs[0] === raw && isSingle(zero) && scalarOf(zero) === 0;
  return { softmax: clearsNaN ? privateProducer(raw, 2) : undefined, clears: "all" };
}

/**
 * The keys with a row for each. A Transpose that only undoes another is left out, so that their
 * source shows.
 */
function keysOf(build: Builder, given: Value): Value {
  const transposed = unwidened(given);
  const node = transposed.producer;
  const rank = transposed.dims?.length as number;
  const swapsLast = (axis: number, index: number) =>
    axis === (index < rank - 2 ? index : 2 * rank - 3 - index);
  return isA(node, Transpose) && node.attributes.perm?.every(swapsLast)
    ? node.inputs[0]
    : transposeMatrices(build, transposed);
}

function buildAttend(build: Builder, scores: Scores, v: Value, clears: "all" | "none"): Value {
  const { factors, softcap, mask, biases } = scores;
  let { q } = scores;
  let scale = 1;
  for (const { operator, value } of factors) {
    const known = scalarOf(value);
    if (known === undefined) q = build.op(operator, [q, value]);
    else scale *= operator === Mul ? known : 1 / known;
  }
  const visible = mask?.hides ? build.op(Not, [mask.condition]) : mask?.condition;
  const bias = biases.length > 0 ? biases.reduce((a, b) => build.op(Add, [a, b])) : undefined;
  const settings = { scale, softcap, is_grouped: false, fill: mask?.fill, clears };
  return attend(build, { q, k: keysOf(build, scores.transposedKeys), v, visible, bias }, settings);
}

/**
 * It leaves the parts alone unless the best backend has a kernel for the whole. Constant operands
 * are ordinary layers.
 */
export function recogniseAttention([best]: readonly Supporter[]): Rewrite {
  return (node, build) => {
    if (!isA(node, MatMul) || node.outputs[0].type !== "float32") return undefined;
    const [weights, v] = node.inputs;
    const { softmax, clears } = findSoftmax(weights);
    const isOverKeys =
      isA(softmax, Softmax) &&
      [-1, (weights.dims?.length ?? 0) - 1].includes(softmax.attributes.axis);
    const scores =
      isOverKeys && weights !== v ? findScores(softmax.inputs[0], MOST_STEPS) : undefined;
    const isMatrix = ({ dims }: Value) => dims !== undefined && dims.length >= 2;
    if (
      !scores ||
      ![scores.q, scores.transposedKeys, v].every(isMatrix) ||
      scores.transposedKeys.constant ||
      v.constant
    ) {
      return undefined;
    }
    const result = buildAttend(build, scores, v, clears);
    return best?.supports(result.producer as Node) === true ? result : undefined;
  };
}
