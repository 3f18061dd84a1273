// What every attention operator expands into. Queries, keys and values are
// `[batch, heads, length, size]`.

import type { Builder } from "../graph/builder.ts";
import type { Node, Value } from "../graph/typed-graph.ts";
import type { DataType } from "../tensor/data-types.ts";
import { Add, Mul } from "./arithmetic.ts";
import { Cast } from "./cast.ts";
import { deriveRange, deriveScalar, deriveSizes, reshapeTo } from "./derive.ts";
import { Greater, GreaterOrEqual, Where } from "./logic.ts";
import { MatMul } from "./matmul.ts";
import { Concat, Transpose } from "./movement.ts";
import { Reshape } from "./shape.ts";

export const HIDDEN = Number.NEGATIVE_INFINITY;

export function reshape(build: Builder, x: Value, target: readonly number[]): Value {
  return build.op(Reshape, [x, build.ints(target)]);
}

/** From `[batch, length, heads * size]`. */
export function splitHeads(build: Builder, x: Value, heads: number): Value {
  return build.op(Transpose, [reshape(build, x, [0, 0, heads, -1])], { perm: [0, 2, 1, 3] });
}

export function mergeHeads(build: Builder, x: Value, shape: Value): Value {
  return reshapeTo(build, build.op(Transpose, [x], { perm: [0, 2, 1, 3] }), shape);
}

/** The float16 value of which this is the float32 form, or else itself. */
export function unwidened(x: Value): Value {
  const source = x.producer?.operator === Cast ? x.producer.inputs[0] : undefined;
  return source?.type === "float16" && x.type === "float32" ? source : x;
}

/**
 * The past of a float16 node stays that. Where the model itself casts it to float32, the cache is
 * float32.
 */
export function storedPast(node: Node, past: Value): Value {
  return node.isWidened ? unwidened(past) : past;
}

/** The fresh rows are rounded to the type that the past is stored in. */
export function withPast(build: Builder, node: Node, past: Value | undefined, fresh: Value): Value {
  if (!past) return fresh;
  const stored = storedPast(node, past);
  const joined = build.op(Concat, [stored, build.op(Cast, [fresh], { to: stored.type })], {
    axis: 2,
  });
  return build.op(Cast, [joined], { to: fresh.type });
}

export function plus(build: Builder, a: Value, b: Value | undefined): Value {
  return b ? build.op(Add, [a, b]) : a;
}

/**
 * A product in which each head of `b` serves a group of the heads of `a`. A group's rows are
 * stacked, so `b` is not repeated.
 */
export function groupedProduct(build: Builder, a: Value, b: Value): Value {
  if (a.dims && a.dims[1] === b.dims?.[1]) return build.op(MatMul, [a, b]);
  const withHeadsOf = (model: Value, x: Value) =>
    build.op(Reshape, [x, deriveSizes(build, 4, [model], (dims) => [0, dims[1], -1, 0])]);
  return withHeadsOf(a, build.op(MatMul, [withHeadsOf(b, a), b]));
}

export function scoresOf(build: Builder, q: Value, k: Value, scale: number | undefined): Value {
  const factor = deriveScalar(
    build,
    q.type as DataType,
    [q],
    (dims) => scale ?? 1 / Math.sqrt(dims[3]),
  );
  return groupedProduct(
    build,
    build.op(Mul, [q, factor]),
    build.op(Transpose, [k], { perm: [0, 1, 3, 2] }),
  );
}

/** The int32 position of each row of `x`, from `start` on, as a column. */
export function rowPositions(build: Builder, x: Value, start: Value | undefined): Value {
  const rows = deriveRange(build, [x], (dims) => dims[2]);
  return plus(build, reshape(build, rows, [-1, 1]), start);
}

/** Which keys a query sees. The positions and the count are int32 and broadcast to the scores. */
interface Visibility {
  readonly queries: Value;
  readonly keys: Value;
  /** How many keys before and after its own position. A negative number sets no limit. */
  readonly before: number;
  readonly after: number;
  /** The keys from this one on are padding. */
  readonly count?: Value;
}

/** A bias that is `hidden` for the keys that a query does not see, or undefined if it sees all. */
export function positionBias(
  build: Builder,
  hidden: Value,
  { queries, keys, before, after, count }: Visibility,
) {
  let bias: Value | undefined;
  const hide = (isHidden: Value) => {
    bias = build.op(Where, [isHidden, hidden, bias ?? build.scalar(hidden, 0)]);
  };
  const isBeyond = (a: Value, b: Value, reach: number) =>
    build.op(Greater, [
      a,
      reach === 0 ? b : build.op(Add, [b, build.scalar(b, Math.min(reach, 2 ** 30))]),
    ]);
  if (count) hide(build.op(GreaterOrEqual, [keys, count]));
  if (before >= 0) hide(isBeyond(queries, keys, before));
  if (after >= 0) hide(isBeyond(keys, queries, after));
  return bias;
}
