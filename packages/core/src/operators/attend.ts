// Attention as a backend sees it. Every attention operator, and attention that is written in parts,
// becomes this one node. A backend without a kernel for it gets its expansion.

import { check } from "../errors.ts";
import { broadcastDims } from "../geometry/broadcast.ts";
import { matMulGeometry } from "../geometry/matmul.ts";
import {
  type AttributesOf,
  choice,
  flag,
  float,
  int,
  maybe,
  parseAttributes,
} from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { BOOL, FLOAT, input, like, optional, parameter } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import type { DataType } from "../tensor/data-types.ts";
import { allAxes, type Dims } from "../tensor/dims.ts";
import { Softmax } from "./activation.ts";
import { Add, Div, Max, Min, Mul, Sub } from "./arithmetic.ts";
import {
  groupedProduct,
  HIDDEN,
  plus,
  positionBias,
  reshape,
  rowPositions,
  unwidened,
} from "./attention-parts.ts";
import { Cast } from "./cast.ts";
import { deriveRange, deriveScalar } from "./derive.ts";
import { Equal, IsNaN, Where } from "./logic.ts";
import { Sigmoid, Tanh } from "./maths.ts";
import { MatMul } from "./matmul.ts";
import { Transpose } from "./movement.ts";
import { checkCount } from "./operands.ts";
import { ReduceLogSumExp, ReduceMax } from "./reduce.ts";

const attributes = {
  /** Left out: one over the root of a query's size. */
  scale: maybe(float()),
  softcap: float(0),
  /**
   * The operands are `[batch, heads, length, size]`, and a key head serves several query heads.
   * Else they broadcast.
   */
  is_grouped: flag(true),
  /**
   * How many keys a query sees before and after its own position. A negative number sets no limit.
   */
  before: int(-1),
  after: int(-1),
  /**
   * With more queries than keys, the last queries are padding. Without this, the first ones come
   * before all keys.
   */
  pads_queries: flag(false),
  /** The score of a key that is not `visible`. */
  fill: float(HIDDEN),
  /** Which weights become 0 and not NaN: those of a query that sees no key, or all. */
  clears: choice(["none", "blind", "all"], "none"),
};

type Settings = AttributesOf<typeof attributes>;

export interface AttendOperands {
  readonly q: Value;
  readonly k: Value;
  readonly v: Value;
  /** These two broadcast with the scores. The bias is added last. */
  readonly visible?: Value;
  readonly bias?: Value;
  /**
   * For each item, the position of its last key, which is that of its last query too. Later keys
   * are never read.
   */
  readonly lasts?: Value;
  /** The position of the first query, where there are no `lasts`. */
  readonly start?: Value;
  /**
   * A logit that takes part in each softmax, and belongs to no key. It is one number, or one for
   * each head.
   */
  readonly sinks?: Value;
}

export function transposeMatrices(
  build: Builder,
  x: Value,
  rank = x.dims?.length as number,
): Value {
  return build.op(Transpose, [x], { perm: [...allAxes(rank - 2), rank - 1, rank - 2] });
}

/** A bias that hides the keys that a query's position keeps from it. */
function unseenKeys(
  build: Builder,
  { q, k, lasts, start }: AttendOperands,
  settings: Settings,
): Value | undefined {
  const { before, after, pads_queries } = settings;
  if (!lasts && before < 0 && after < 0) return undefined;
  const keys = deriveRange(build, [k], (dims) => dims[2]);
  const hidden = build.scalar(q, HIDDEN);
  if (!lasts) {
    return positionBias(build, hidden, {
      queries: rowPositions(build, q, start),
      keys,
      before,
      after,
    });
  }

  const last = reshape(build, lasts, [-1, 1, 1, 1]);
  const count = build.op(Add, [last, build.scalar(last, 1)]);
  const first = build.op(Sub, [count, deriveScalar(build, "int32", [q], (dims) => dims[2])]);
  const positions = rowPositions(
    build,
    q,
    pads_queries ? build.op(Max, [first, build.scalar(first, 0)]) : first,
  );
  // Padding sees what the last token does. Seeing nothing would make it NaN, which the next layer
  // would spread.
  return positionBias(build, hidden, {
    queries: build.op(Min, [positions, last]),
    keys,
    before,
    after,
    count,
  });
}

function clearWeights(
  build: Builder,
  weights: Value,
  bias: Value | undefined,
  { clears }: Settings,
): Value {
  const zero = build.scalar(weights, 0);
  if (clears === "all") return build.op(Where, [build.op(IsNaN, [weights]), zero, weights]);
  if (clears === "none" || !bias) return weights;
  const greatest = bias.dims?.length === 0 ? bias : build.op(ReduceMax, [bias, build.ints([-1])]);
  return build.op(Where, [build.op(Equal, [greatest, build.scalar(bias, HIDDEN)]), zero, weights]);
}

/** Attention in simple nodes: the result, and each stage on the way to it. */
export function attendInParts(build: Builder, operands: AttendOperands, given: Partial<Settings>) {
  const settings = { ...DEFAULTS, ...given };
  const { scale, softcap, is_grouped, fill } = settings;
  const { q, visible, sinks } = operands;
  const [k, v] = [operands.k, operands.v].map((x) => build.op(Cast, [x], { to: q.type }));
  const product = (a: Value, b: Value) =>
    is_grouped ? groupedProduct(build, a, b) : build.op(MatMul, [a, b]);

  const factor = deriveScalar(
    build,
    q.type as DataType,
    [q],
    (dims) => scale ?? 1 / Math.sqrt(dims[dims.length - 1]),
  );
  const scores = product(
    build.op(Mul, [q, factor]),
    transposeMatrices(build, k, is_grouped ? 4 : undefined),
  );
  const cap = build.scalar(q, softcap);
  const capped =
    softcap > 0 ? build.op(Mul, [build.op(Tanh, [build.op(Div, [scores, cap])]), cap]) : scores;
  const filled = visible ? build.op(Where, [visible, capped, build.scalar(q, fill)]) : capped;
  const unseen = unseenKeys(build, operands, settings);
  const bias = operands.bias ? plus(build, operands.bias, unseen) : unseen;
  const biased = plus(build, filled, bias);
  let weights = clearWeights(build, build.op(Softmax, [biased]), bias, settings);
  if (sinks) {
    const total = build.op(ReduceLogSumExp, [biased, build.ints([-1])]);
    weights = build.op(Mul, [
      weights,
      build.op(Sigmoid, [build.op(Sub, [total, reshape(build, sinks, [-1, 1, 1])])]),
    ]);
  }
  return { scores, capped, unseen, biased, weights, output: product(weights, v) };
}

const DEFAULTS = /* @__PURE__ */ parseAttributes(attributes, {}) as Settings;

export const Attend = defineOperator("Attend", {
  domain: "sardonyx",
  attributes,
  inputs: [
    input("Q", FLOAT),
    input("K", FLOAT),
    input("V", FLOAT),
    optional("visible", BOOL),
    optional("bias", like("Q")),
    optional("lasts", ["int32"]),
    parameter(optional("start", ["int32"])),
    optional("sinks", like("Q")),
  ],
  shapes([q, k, v, visible, bias, lasts], { is_grouped }) {
    const forEachQuery = (dims: Dims) => (is_grouped ? dims.with(1, q.dims[1]) : dims);
    check(
      !is_grouped || !(q.dims[1] % k.dims[1]),
      "the query heads must be a multiple of the key heads",
    );
    checkCount(lasts, q.dims[0], "the lengths");
    const [length, size] = k.dims.slice(-2);
    let scores = matMulGeometry(q.dims, forEachQuery(k.dims).toSpliced(-2, 2, size, length)).output;
    for (const mask of [visible, bias]) if (mask) scores = broadcastDims(scores, mask.dims);
    return [matMulGeometry(scores, forEachQuery(v.dims)).output];
  },
  expand(build, [q, k, v, visible, bias, lasts, start, sinks], settings) {
    return [attendInParts(build, { q, k, v, visible, bias, lasts, start, sinks }, settings).output];
  },
});

/** Adds an `Attend`. It reads keys and values that are stored as float16 as they are. */
export function attend(
  build: Builder,
  operands: AttendOperands,
  settings: Partial<Settings>,
): Value {
  const { q, k, v, visible, bias, lasts, start, sinks } = operands;
  return build.op(
    Attend,
    [q, unwidened(k), unwidened(v), visible, bias, lasts, start, sinks],
    settings,
  );
}
