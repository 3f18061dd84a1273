import { check } from "../errors.ts";
import { dataType, int, maybe } from "../graph/attributes.ts";
import { ANY_TENSOR, FLOAT, INDEX, input, NUMERIC, parameter } from "../graph/inputs.ts";
import { defineOperator, sameShape } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { DATA_TYPES, type DataType, isFloat } from "../tensor/data-types.ts";
import { differ, resolveAxis, sizeOf } from "../tensor/dims.ts";
import { Tensor } from "../tensor/tensor.ts";
import { Add, Mul, Sub } from "./arithmetic.ts";
import { reshape } from "./attention-parts.ts";
import { Cast } from "./cast.ts";
import {
  deriveRange,
  deriveScalar,
  deriveSizes,
  marksOf,
  rangeTo,
  reshapeTo,
  ruledShape,
  withinRange,
} from "./derive.ts";
import { Gather } from "./gather.ts";
import { Equal, IsNaN, Less, Where } from "./logic.ts";
import { checkCount, checkShape } from "./operands.ts";
import { chosenType, wholeOf } from "./scalar-rules.ts";
import { Flatten, Unsqueeze } from "./shape.ts";

export const BitCast = defineOperator("BitCast", {
  attributes: { to: dataType() },
  inputs: [input("input", ANY_TENSOR)],
  keepsTypes: true,
  types([{ type }], { to }) {
    check(type !== "string" && to !== "string", "strings have no bit pattern");
    check(
      DATA_TYPES[type as DataType].bits === DATA_TYPES[to].bits,
      () => `${type} and ${to} differ in width`,
    );
    return [to];
  },
  shapes: sameShape,
});

export const Det = defineOperator("Det", {
  inputs: [input("X", FLOAT)],
  shapes([{ dims }]) {
    const [rows, columns] = dims.slice(-2);
    check(dims.length >= 2 && !differ(rows, columns), "X must be a stack of square matrices");
    return [dims.slice(0, -2)];
  },
});

export const EyeLike = defineOperator("EyeLike", {
  attributes: { dtype: maybe(dataType()), k: int(0) },
  inputs: [input("input", ANY_TENSOR)],
  types: ([x], { dtype }) => chosenType(dtype ?? x.type, [...NUMERIC, "bool"]),
  shapes([{ dims }]) {
    check(dims.length === 2, "the input must be a matrix");
    return [dims];
  },
  expand(build, [x], { dtype = x.type as DataType, k }, node) {
    const shape = ruledShape(build, node);
    const [rows, columns] = [0, 1].map((axis) =>
      rangeTo(build, build.op(Gather, [shape, reshape(build, build.ints([axis]), [])])),
    );
    const diagonal = build.op(Add, [
      build.op(Unsqueeze, [rows, build.ints([1])]),
      build.scalar(rows, k),
    ]);
    return [build.op(Cast, [build.op(Equal, [diagonal, columns])], { to: dtype })];
  },
});

/**
 * Core evaluates it while it plans, and so goes on checking the depth after the node has been
 * expanded.
 */
const OneHotDepth = defineOperator("OneHot", {
  inputs: [parameter(input("depth", NUMERIC))],
  types: () => ["int64"],
  shapes: () => [[]],
  evaluate: ([constant]) => [
    new Tensor(
      "int64",
      [wholeOf({ type: constant.type, dims: constant.dims, constant }, "depth", 0)],
      [],
    ),
  ],
});

export const OneHot = defineOperator("OneHot", {
  attributes: { axis: int(-1) },
  inputs: [
    input("indices", NUMERIC),
    parameter(input("depth", NUMERIC)),
    input("values", ANY_TENSOR),
  ],
  types: ([, , values]) => [values.type],
  shapes([{ dims }, depth, values], { axis }) {
    checkCount(values, 2, "values");
    return [dims.toSpliced(resolveAxis(axis, dims.length + 1), 0, wholeOf(depth, "depth", 0))];
  },
  expand(build, [given, depth, values], { axis }) {
    const size = build.op(OneHotDepth, [depth]);
    // A NaN is in no place, though it would be cast to 0.
    const known = isFloat(given.type as DataType)
      ? build.op(Where, [build.op(IsNaN, [given]), build.scalar(given, -Infinity), given])
      : given;
    const whole = build.op(Cast, [known], { to: "int64" });
    const indices = build.op(Where, [
      build.op(Less, [whole, build.scalar(whole, 0)]),
      build.op(Add, [whole, size]),
      whole,
    ]);
    const pair = reshapeTo(
      build,
      values,
      deriveSizes(build, 1, [values], (dims) => {
        checkCount({ type: values.type as DataType, dims }, 2, "values");
        return [sizeOf(dims)];
      }),
    );
    const [off, on] = [0, 1].map((index) =>
      build.op(Gather, [pair, reshape(build, build.ints([index]), [])]),
    );
    return [
      build.op(Where, [
        marksOf(build, build.op(Unsqueeze, [indices, build.ints([axis])]), size, axis),
        on,
        off,
      ]),
    ];
  },
});

export const ReverseSequence = defineOperator("ReverseSequence", {
  attributes: { batch_axis: int(1), time_axis: int(0) },
  inputs: [input("input", ANY_TENSOR), input("sequence_lens", INDEX)],
  shapes([{ dims }, lengths], { batch_axis, time_axis }) {
    check(
      batch_axis + time_axis === 1 && batch_axis * time_axis === 0,
      "batch_axis and time_axis must be 0 and 1",
    );
    check(dims.length >= 2, "the input must have at least two axes");
    checkShape(lengths, [dims[batch_axis]], "sequence_lens");
    return [dims];
  },
  expand(build, [x, given], { batch_axis, time_axis }, node) {
    if (batch_axis + time_axis !== 1 || batch_axis * time_axis !== 0) return undefined;
    const shape = ruledShape(build, node);
    const along = (vector: Value, axis: number) =>
      build.op(Unsqueeze, [vector, build.ints([1 - axis])]);
    const [items, times] = [batch_axis, time_axis].map((axis) =>
      along(
        deriveRange(build, [x], (dims) => dims[axis]),
        axis,
      ),
    );
    const lengths = along(
      withinRange(
        build,
        given,
        deriveRange(build, [x], (dims) => dims[time_axis] + 1),
      ),
      batch_axis,
    );
    const mirrored = build.op(Sub, [build.op(Sub, [lengths, build.scalar(lengths, 1)]), times]);
    const sources = build.op(Where, [build.op(Less, [times, lengths]), mirrored, times]);
    const [major, minor] = time_axis === 0 ? [sources, items] : [items, sources];
    const rows = build.op(Add, [
      build.op(Mul, [major, deriveScalar(build, "int32", [x], (dims) => dims[1])]),
      minor,
    ]);
    return [reshapeTo(build, build.op(Gather, [build.op(Flatten, [x], { axis: 2 }), rows]), shape)];
  },
});
