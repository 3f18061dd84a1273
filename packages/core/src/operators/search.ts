// Operators whose output is as large as what they find.

import { check } from "../errors.ts";
import { flag, int, maybe } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { ANY_TENSOR, BOOL, input, NUMERIC } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import type { DataType } from "../tensor/data-types.ts";
import { type Dims, resolveAxis, sizeOf, UNKNOWN, withSize } from "../tensor/dims.ts";
import { Add, Sub } from "./arithmetic.ts";
import { Cast } from "./cast.ts";
import { deriveSizes, rangeTo, reshapeTo } from "./derive.ts";
import { Gather, ScatterElements } from "./gather.ts";
import { And, Equal, Not, Or } from "./logic.ts";
import { Concat } from "./movement.ts";
import { CumSum } from "./reduce.ts";
import { TopK } from "./selection.ts";
import { Shape, Size, Squeeze } from "./shape.ts";

const comparable = input("X", [...NUMERIC, "bool", "string"]);

/** The dims of some of the slices along an axis, or without one of some of the elements. */
function someSlices(dims: Dims, axis: number | undefined): Dims {
  return axis === undefined ? [UNKNOWN] : withSize(dims, resolveAxis(axis, dims.length), UNKNOWN);
}

export const NonZero = defineOperator("NonZero", {
  inputs: [comparable],
  isDynamic: true,
  types: () => ["int64"],
  shapes: ([{ dims }]) => [[dims.length, UNKNOWN]],
});

function flattened(build: Builder, x: Value): Value {
  return reshapeTo(
    build,
    x,
    deriveSizes(build, 1, [x], (dims) => [sizeOf(dims)]),
  );
}

/** Where a vector is true. */
function placesOf(build: Builder, vector: Value): Value {
  return build.op(Squeeze, [build.op(NonZero, [vector]), build.ints([0])]);
}

export const Compress = defineOperator("Compress", {
  attributes: { axis: maybe(int()) },
  inputs: [input("input", ANY_TENSOR), input("condition", BOOL)],
  isDynamic: true,
  shapes([{ dims }, condition], { axis }) {
    check(condition.dims.length === 1, "condition must be a vector");
    return [someSlices(dims, axis)];
  },
  expand(build, [x, condition], { axis }) {
    if (condition.dims?.length !== 1) return undefined;
    return [
      build.op(Gather, [axis === undefined ? flattened(build, x) : x, placesOf(build, condition)], {
        axis,
      }),
    ];
  },
});

/** A sort, and the places at which its values change. */
function uniqueElements(build: Builder, x: Value, isSorted: boolean): Value[] {
  const vector = flattened(build, x);
  const sort = (values: Value) =>
    build.ops(TopK, [values, build.op(Shape, [values])], { largest: false }, 2);
  const pick = (values: Value, indices: Value) => build.op(Gather, [values, indices]);
  const countUp = (values: Value) => rangeTo(build, build.op(Size, [values]));
  const undo = (order: Value, values: Value) => build.op(ScatterElements, [values, order, values]);
  const [ascending, origins] = sort(vector);
  const places = countUp(vector);
  const [zero, one] = [0, 1].map((value) => build.scalar(places, value));
  const before = pick(ascending, build.op(Sub, [places, one]));
  const differs = build.op(Not, [build.op(Equal, [ascending, before])]);
  // After a NaN there are only more of them.
  const isChange = build.op(And, [differs, build.op(Equal, [before, before])]);
  const isFirst = build.op(Or, [isChange, build.op(Equal, [places, zero])]);
  const starts = placesOf(build, isFirst);
  const bounds = build.op(Concat, [starts, build.op(Shape, [vector])], { axis: 0 });
  const counts = build.op(Sub, [pick(bounds, build.op(Add, [countUp(starts), one])), starts]);
  const groups = build.op(Sub, [
    build.op(CumSum, [build.op(Cast, [isFirst], { to: "int64" }), zero]),
    one,
  ]);
  const [firsts, inverse] = [pick(origins, starts), undo(origins, groups)];
  if (isSorted) return [pick(vector, firsts), firsts, inverse, counts];
  const [inOrder, order] = sort(firsts);
  return [
    pick(vector, inOrder),
    inOrder,
    pick(undo(order, countUp(order)), inverse),
    pick(counts, order),
  ];
}

/** All NaNs count as one value, which sorts last, as in NumPy. */
export const Unique = defineOperator("Unique", {
  attributes: { axis: maybe(int()), sorted: flag(true) },
  inputs: [comparable],
  outputs: 4,
  isDynamic: true,
  types: ([x]) => [x.type, "int64", "int64", "int64"],
  shapes([{ dims }], { axis }) {
    const count = axis === undefined ? sizeOf(dims) : dims[resolveAxis(axis, dims.length)];
    return [someSlices(dims, axis), [UNKNOWN], [count], [UNKNOWN]];
  },
  expand: (build, [x], { axis, sorted }) =>
    axis === undefined && NUMERIC.includes(x.type as DataType)
      ? uniqueElements(build, x, sorted)
      : undefined,
});
