// The update of a decoder's cache, where the number of rows that each item holds is data.

import { check } from "../errors.ts";
import type { Builder } from "../graph/builder.ts";
import { FLOAT, input, optional, parameter } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Node, Value } from "../graph/typed-graph.ts";
import { type Dims, formatDims, mayMatch, UNKNOWN } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { Add, Max, Min, Sub } from "./arithmetic.ts";
import { reshape } from "./attention-parts.ts";
import { rowPicker } from "./cache-parts.ts";
import { deriveRange, deriveScalar, deriveSizes, rangeTo, withinRange } from "./derive.ts";
import { Less, Where } from "./logic.ts";
import { Concat, Expand } from "./movement.ts";
import { checkCount } from "./operands.ts";

/**
 * The position of the first row of `x`, whose last row is at `lasts`. A padded prompt starts at 0.
 */
export function firstPositions(build: Builder, x: Value, lasts: Value): Value {
  const others = deriveScalar(build, "int32", [x], (dims) => dims[2] - 1);
  return build.op(Max, [build.op(Sub, [lasts, others]), build.scalar(lasts, 0)]);
}

/**
 * Whether a node makes an output of the graph by adding to one of its inputs, as a decoder does
 * with its cache.
 */
export function isGrowingConcat({ operator, inputs, outputs }: Node): boolean {
  const [past] = inputs;
  return (
    operator === Concat &&
    inputs.length === 2 &&
    outputs[0].isOutput &&
    !past?.producer &&
    !past?.constant
  );
}

function checkTotal(total: number, held: number): void {
  check(
    !(total > held),
    () => `total_sequence_length is ${total}, but there are only ${held} keys`,
  );
}

/**
 * Each item's past rows, then its fresh ones, which end at `lasts`, then zeros. The operands are
 * `[batch, heads, length, size]`. The result has `total` rows, or as many as the past if that is
 * longer.
 */
export const Append = defineOperator("Append", {
  domain: "sardonyx",
  inputs: [
    optional("past", FLOAT),
    input("fresh", FLOAT),
    input("seqlens_k", ["int32"]),
    parameter(input("total_sequence_length", ["int32"])),
  ],
  types: ([, fresh]) => [fresh.type],
  shapes([past, fresh, lasts, given]) {
    const rows = fresh.dims.with(2, UNKNOWN);
    check(
      !past || mayMatch(past.dims, rows),
      () => `the past is ${formatDims(past?.dims ?? [])} by head, not ${formatDims(rows)}`,
    );
    checkCount(lasts, fresh.dims[0], "seqlens_k");
    checkCount(given, 1, "total_sequence_length");
    const [total] = given.constant ? numbersOf(given.constant) : [UNKNOWN];
    const pastLength = past?.dims[2] ?? 0;
    checkTotal(total, pastLength + fresh.dims[2]);
    return [rows.with(2, Math.max(total, pastLength))];
  },
  expand(build, [past, fresh, lasts, total]) {
    const columns = rangeTo(build, total);
    const zeros = build.op(Expand, [
      build.scalar(fresh, 0),
      deriveSizes(build, 4, [fresh], (dims) => dims.with(2, 1)),
    ]);
    const pool = build.op(Concat, past ? [past, fresh, zeros] : [fresh, zeros], { axis: 2 });
    const pastLength = (all: Dims, rows: Dims) => all[2] - rows[2] - 1;
    const validLasts = deriveRange(build, [columns, pool], ([length], all) => {
      checkTotal(length, all[2] - 1);
      return Math.min(length, all[2] - 1);
    });
    const start = reshape(
      build,
      firstPositions(build, fresh, withinRange(build, lasts, validLasts)),
      [-1, 1, 1],
    );
    const places = deriveRange(build, [pool, fresh, columns], (all, rows, [length]) =>
      Math.max(length, pastLength(all, rows)),
    );
    const shifted = build.op(Add, [
      build.op(Sub, [deriveScalar(build, "int32", [pool, fresh], pastLength), start]),
      places,
    ]);
    const later = build.op(Min, [
      shifted,
      deriveScalar(build, "int32", [pool], (dims) => dims[2] - 1),
    ]);
    return [
      rowPicker(
        build,
        pool,
        2,
        build.op(Where, [build.op(Less, [places, start]), places, later]),
      )(pool),
    ];
  },
});
