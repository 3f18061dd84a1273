// Operators whose output is as large as what they find.

import { check } from "../errors.ts";
import { flag, int, maybe } from "../graph/attributes.ts";
import { ANY_TENSOR, BOOL, input, NUMERIC } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { type Dims, resolveAxis, sizeOf, UNKNOWN, withSize } from "../tensor/dims.ts";
import { deriveSizes, reshapeTo } from "./derive.ts";
import { Gather } from "./gather.ts";
import { Squeeze } from "./shape.ts";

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
    const picks = build.op(Squeeze, [build.op(NonZero, [condition]), build.ints([0])]);
    if (axis !== undefined) return [build.op(Gather, [x, picks], { axis })];
    return [
      build.op(Gather, [
        reshapeTo(
          build,
          x,
          deriveSizes(build, 1, [x], (dims) => [sizeOf(dims)]),
        ),
        picks,
      ]),
    ];
  },
});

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
});
