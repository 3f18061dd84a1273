import { check } from "../errors.ts";
import { dataType, int, maybe } from "../graph/attributes.ts";
import { ANY_TENSOR, FLOAT, INDEX, input, NUMERIC, parameter } from "../graph/inputs.ts";
import { defineOperator, sameShape } from "../graph/operator.ts";
import { DATA_TYPES, type DataType } from "../tensor/data-types.ts";
import { differ, resolveAxis } from "../tensor/dims.ts";
import { checkCount, checkShape } from "./operands.ts";
import { chosenType, wholeOf } from "./scalar-rules.ts";

export const BitCast = defineOperator("BitCast", {
  attributes: { to: dataType() },
  inputs: [input("input", ANY_TENSOR)],
  keepsTypes: true,
  types([{ type }], { to }) {
    check(type !== "string" && to !== "string", "strings have no bit pattern");
    check(DATA_TYPES[type as DataType].bits === DATA_TYPES[to].bits, () => `${type} and ${to} differ in width`);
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
});

export const OneHot = defineOperator("OneHot", {
  attributes: { axis: int(-1) },
  inputs: [input("indices", NUMERIC), parameter(input("depth", NUMERIC)), input("values", ANY_TENSOR)],
  types: ([, , values]) => [values.type],
  shapes([{ dims }, depth, values], { axis }) {
    checkCount(values, 2, "values");
    return [dims.toSpliced(resolveAxis(axis, dims.length + 1), 0, wholeOf(depth, "depth", 0))];
  },
});

export const ReverseSequence = defineOperator("ReverseSequence", {
  attributes: { batch_axis: int(1), time_axis: int(0) },
  inputs: [input("input", ANY_TENSOR), input("sequence_lens", INDEX)],
  shapes([{ dims }, lengths], { batch_axis, time_axis }) {
    check(batch_axis + time_axis === 1 && batch_axis * time_axis === 0, "batch_axis and time_axis must be 0 and 1");
    check(dims.length >= 2, "the input must have at least two axes");
    checkShape(lengths, [dims[batch_axis]], "sequence_lens");
    return [dims];
  },
});
