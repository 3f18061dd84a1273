import { check } from "../errors.ts";
import { flag, int } from "../graph/attributes.ts";
import { ANY_TENSOR, INDEX, input, NUMERIC, optional, parameter } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { DataType } from "../tensor/data-types.ts";
import { resolveAxis, UNKNOWN, withSize } from "../tensor/dims.ts";
import { fromElements, newElements, numbersOf } from "../tensor/elements.ts";
import { Add, Max, Min } from "./arithmetic.ts";
import { Cast } from "./cast.ts";
import { Gather } from "./gather.ts";
import { Range } from "./generate.ts";
import { GreaterOrEqual, LessOrEqual, Where } from "./logic.ts";
import { checkCount } from "./operands.ts";
import { Reshape, Shape, Unsqueeze } from "./shape.ts";

/**
 * The result is always sorted. Of equal values the first comes first, and NaN is the largest, as in
 * NumPy and PyTorch.
 */
export const TopK = defineOperator("TopK", {
  attributes: { axis: int(-1), largest: flag(true), sorted: flag(true) },
  inputs: [input("X", NUMERIC), parameter(input("K", INDEX))],
  outputs: 2,
  types: ([x]) => [x.type, "int64"],
  shapes([{ dims }, k], attributes) {
    const axis = resolveAxis(attributes.axis, dims.length);
    checkCount(k, 1, "K");
    const count = k.constant ? numbersOf(k.constant)[0] : UNKNOWN;
    check(
      !(count < 0 || count > dims[axis]),
      () => `K is ${count}, which is out of range for axis ${axis}`,
    );
    return [withSize(dims, axis, count), withSize(dims, axis, count)];
  },
});

export const Trilu = defineOperator("Trilu", {
  attributes: { upper: flag(true) },
  inputs: [input("input", ANY_TENSOR), optional("k", ["int64"])],
  shapes([{ dims }, k]) {
    check(dims.length >= 2, "the input must have at least two axes");
    checkCount(k, 1, "k");
    return [dims];
  },
  expand(build, [x, k], { upper }) {
    if (!x.dims) return undefined;
    const shape = build.op(Shape, [x]);
    const whole = (value: number) => build.scalar(shape, value);
    const [rows, columns] = [-2, -1].map((axis) => {
      return build.op(Range, [whole(0), build.op(Gather, [shape, whole(axis)]), whole(1)]);
    });
    // No axis is as long as the bound, so the sums fit int32.
    const bounded =
      k &&
      build.op(Max, [
        build.op(Min, [build.op(Reshape, [k, build.ints([])]), whole(2 ** 30)]),
        whole(-(2 ** 30)),
      ]);
    const edges = build.op(Unsqueeze, [
      bounded ? build.op(Add, [rows, bounded]) : rows,
      build.ints([1]),
    ]);
    const sides = [columns, edges].map((side) => build.op(Cast, [side], { to: "int32" }));
    const isKept = build.op(upper ? GreaterOrEqual : LessOrEqual, sides);
    const zero = fromElements(x.type as DataType, newElements(x.type as DataType, 1), []);
    return [build.op(Where, [isKept, x, build.constant(zero)])];
  },
});
