// scikit-learn's preprocessing as ordinary nodes, so that a fast backend runs it. Each declines all
// but the usual form.

import { requiredList } from "../../geometry/ml.ts";
import type { Builder } from "../../graph/builder.ts";
import type { Value } from "../../graph/typed-graph.ts";
import { allAxes } from "../../tensor/dims.ts";
import { elementsOf, generate, numbersOf } from "../../tensor/elements.ts";
import { Tensor } from "../../tensor/tensor.ts";
import { Div, Max, Min, Mul, Sub } from "../arithmetic.ts";
import { reshape } from "../attention-parts.ts";
import { Cast } from "../cast.ts";
import { Gather } from "../gather.ts";
import { Equal, Greater, IsNaN, Where } from "../logic.ts";
import { Concat } from "../movement.ts";
import { ReduceL1, ReduceL2, ReduceMax } from "../reduce.ts";
import { Unsqueeze } from "../shape.ts";

type Parts = Value[] | undefined;

/** The number of features, if `x` is a float32 matrix and that is known. */
export function featuresOf({ type, dims }: Value): number | undefined {
  return type === "float32" && dims?.length === 2 && dims[1] > 0 ? dims[1] : undefined;
}

export function vector(build: Builder, values: readonly number[]): Value {
  return build.constant(new Tensor("float32", values));
}

function fitsFeatures(x: Value, ...lengths: number[]): boolean {
  const features = featuresOf(x);
  return features !== undefined && lengths.every((length) => length === 1 || length === features);
}

export function scale(
  build: Builder,
  x: Value,
  offsets: readonly number[],
  factors: readonly number[],
): Parts {
  if (!fitsFeatures(x, offsets.length, factors.length)) return undefined;
  return [build.op(Mul, [build.op(Sub, [x, vector(build, offsets)]), vector(build, factors)])];
}

export function binarise(build: Builder, x: Value, threshold: number): Parts {
  if (x.type !== "float32") return undefined;
  return [build.op(Cast, [build.op(Greater, [x, build.scalar(x, threshold)])], { to: x.type })];
}

export function impute(
  build: Builder,
  x: Value,
  attributes: { replaced_value_float: number },
): Parts {
  const imputed = requiredList(attributes, "imputed_value");
  if (!fitsFeatures(x, imputed.size)) return undefined;
  const missing = attributes.replaced_value_float;
  const isMissing = Number.isNaN(missing)
    ? build.op(IsNaN, [x])
    : build.op(Equal, [x, build.scalar(x, missing)]);
  return [build.op(Where, [isMissing, build.constant(imputed), x])];
}

const NORMS = { MAX: ReduceMax, L1: ReduceL1, L2: ReduceL2 };

export function normalise(build: Builder, x: Value, norm: keyof typeof NORMS): Parts {
  if (!featuresOf(x)) return undefined;
  const norms = build.op(NORMS[norm], [x, build.ints([1])]);
  const divisors = build.op(Where, [
    build.op(Equal, [norms, build.scalar(x, 0)]),
    build.scalar(x, 1),
    norms,
  ]);
  return [build.op(Div, [x, divisors])];
}

export function extractFeatures(build: Builder, x: Value, indices: Value): Parts {
  // Gather would count a negative index from the end.
  const columns = indices.constant && numbersOf(indices.constant);
  if (x.dims?.length !== 2 || !columns || columns.some((column) => column < 0)) return undefined;
  return [build.op(Gather, [x, reshape(build, indices, [-1])], { axis: 1 })];
}

export function joinFeatures(
  build: Builder,
  parts: readonly Value[],
  widths: readonly number[],
): Parts {
  const areWhole =
    parts.length === widths.length &&
    parts.every((part, index) => featuresOf(part) === widths[index]);
  return areWhole ? [build.op(Concat, parts, { axis: 1 })] : undefined;
}

/** Keys that span more than this are looked up by the operator's kernel. */
const LONGEST_TABLE = 2 ** 16;

/**
 * For each of `x`, its position among integer keys, or their number if it is not among them. The
 * last of equals counts.
 */
function positionsAmong(build: Builder, x: Value, keys: Tensor): Value | undefined {
  if (x.type !== "int64" || keys.type !== "int64" || keys.size === 0) return undefined;
  const numbers = numbersOf(keys);
  const [below, above] = [
    numbers.reduce((a, b) => Math.min(a, b)) - 1,
    numbers.reduce((a, b) => Math.max(a, b)) + 1,
  ];
  if (above - below > LONGEST_TABLE || ![below, above].every(Number.isSafeInteger)) {
    return undefined;
  }
  const table = new Int32Array(above - below + 1).fill(keys.size);
  for (const position of allAxes(keys.size)) table[numbers[position] - below] = position;
  const bounded = build.op(Min, [
    build.op(Max, [x, build.scalar(x, below)]),
    build.scalar(x, above),
  ]);
  return build.op(Gather, [
    build.constant(new Tensor(table)),
    build.op(Sub, [bounded, build.scalar(x, below)]),
  ]);
}

export function encodeOneHot(build: Builder, x: Value, attributes: { zeros: boolean }): Parts {
  const categories = requiredList(attributes, "cats");
  const positions = attributes.zeros ? positionsAmong(build, x, categories) : undefined;
  if (!positions) return undefined;
  const places = build.constant(new Tensor("int32", allAxes(categories.size)));
  const marks = build.op(Equal, [build.op(Unsqueeze, [positions, build.ints([-1])]), places]);
  return [build.op(Cast, [marks], { to: "float32" })];
}

export function encodeLabels(
  build: Builder,
  x: Value,
  attributes: object,
  fallback: Tensor,
): Parts {
  const values = requiredList(attributes, "values");
  const positions = positionsAmong(build, x, requiredList(attributes, "keys"));
  if (!positions) return undefined;
  const table = generate(
    values.type,
    [values.size + 1],
    (index) => elementsOf(values)[index] ?? elementsOf(fallback)[0],
  );
  return [build.op(Gather, [build.constant(table), positions])];
}
