// A cache of fixed capacity for attention with a window. It holds the latest rows from its start
// on. When it is full, it drops all that the window no longer reaches at once.

import type { Builder } from "../../graph/builder.ts";
import type { Value } from "../../graph/typed-graph.ts";
import { Append, firstPositions } from "../append.ts";
import { Add, Div, Max, Min, Mul, Sub } from "../arithmetic.ts";
import { reshape } from "../attention-parts.ts";
import { rowPicker } from "../cache-parts.ts";
import { deriveRange, deriveScalar } from "../derive.ts";

export interface UpdatedCaches {
  /** The keys and the values that the queries may see, and where they end. */
  readonly seen: readonly Value[];
  readonly lasts: Value;
  readonly present: readonly Value[];
}

export function slideCaches(
  build: Builder,
  pasts: readonly Value[],
  fresh: readonly Value[],
  lasts: Value,
  window: number,
): UpdatedCaches {
  const ofCapacity = (formula: (capacity: number) => number) =>
    deriveScalar(build, "int32", [pasts[0]], (dims) => formula(dims[2]));
  const droppedAtOnce = ofCapacity((capacity) => capacity - window + 1);
  const droppedOf = (count: Value) => {
    const spare = build.op(Max, [
      build.op(Sub, [count, build.scalar(count, window)]),
      build.scalar(count, 0),
    ]);
    return build.op(Mul, [build.op(Div, [spare, droppedAtOnce]), droppedAtOnce]);
  };
  const droppedBefore = droppedOf(firstPositions(build, fresh[0], lasts));
  const ownLasts = build.op(Sub, [lasts, droppedBefore]);
  const length = deriveScalar(
    build,
    "int32",
    [pasts[0], fresh[0]],
    (past, rows) => past[2] + rows[2],
  );
  const seen = pasts.map((past, index) => build.op(Append, [past, fresh[index], ownLasts, length]));

  const shift = build.op(Sub, [
    droppedOf(build.op(Add, [lasts, build.scalar(lasts, 1)])),
    droppedBefore,
  ]);
  const places = build.op(Add, [
    reshape(build, shift, [-1, 1, 1]),
    deriveRange(build, [pasts[0]], (dims) => dims[2]),
  ]);
  const picks = build.op(Min, [places, build.op(Sub, [length, build.scalar(length, 1)])]);
  return { seen, lasts: ownLasts, present: seen.map(rowPicker(build, seen[0], 2, picks)) };
}
