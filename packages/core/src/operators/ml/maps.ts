import { check } from "../../errors.ts";
import { requiredList, samplesOf } from "../../geometry/ml.ts";
import { choice, int } from "../../graph/attributes.ts";
import { input } from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import type { Node, Value } from "../../graph/typed-graph.ts";
import { cast } from "../../tensor/cast.ts";
import { type DataType, isDataType, itemTypeOf, type ValueType } from "../../tensor/data-types.ts";
import { type Element, elementsOf, fromElements, newElements } from "../../tensor/elements.ts";
import { checkRoom } from "../../tensor/memory.ts";
import type { Tensor } from "../../tensor/tensor.ts";
import { domain, int64List, stringList } from "./attributes.ts";

type Key = string | bigint;

/** Checks a map's type, and returns that of its values. */
function valueTypeOf(type: ValueType, keyType: DataType): DataType {
  const [key, value] = itemTypeOf(type).split(",");
  const fits = type.startsWith("map<") && key === keyType && isDataType(value);
  check(fits, () => `the input must be a map from ${keyType} to numbers or strings`);
  return value as DataType;
}

/** A matrix of one row, with `filler` wherever `entries` names no column. */
function rowOf(
  type: DataType,
  length: number,
  entries: readonly (readonly [number, Element])[],
  filler?: Element,
): Tensor {
  const row = newElements(type, length);
  if (filler !== undefined) row.fill(filler);
  for (const [column, value] of entries) row[column] = value;
  return fromElements(type, row, [1, length]);
}

const CAST_TYPES = { TO_FLOAT: "float32", TO_STRING: "string", TO_INT64: "int64" } as const;
/** The most that a value takes before and after its cast, together. */
const CAST_BYTES = 16;

function castMapSource({ inputs }: Node): DataType {
  const type = valueTypeOf((inputs[0] as Value).type, "int64");
  check(type === "string" || type === "float32", "the map's values must be string or float32");
  return type;
}

export const CastMap = defineOperator("CastMap", {
  domain,
  attributes: {
    cast_to: choice(["TO_FLOAT", "TO_STRING", "TO_INT64"], "TO_FLOAT"),
    map_form: choice(["DENSE", "SPARSE"], "DENSE"),
    max_map: int(1),
  },
  inputs: [input("X", "any value")],
  types(_, { cast_to, map_form, max_map }, node) {
    castMapSource(node);
    check(map_form === "DENSE" || max_map >= 1, "max_map must be at least 1");
    return [CAST_TYPES[cast_to]];
  },
  run([x], { cast_to, map_form, max_map }, { node, memoryLimit }) {
    const isDense = map_form === "DENSE";
    if (!isDense) checkRoom(max_map * CAST_BYTES, memoryLimit, () => `a row of ${max_map} values`);
    const sorted = [...(x as Map<bigint, Element>)].sort(([a], [b]) => Number(a - b));
    const entries = sorted.map(([key, value], position) => {
      check(
        isDense || (key >= 0 && key < max_map),
        () => `key ${key} is not from 0 to ${max_map - 1}`,
      );
      return [isDense ? position : Number(key), value] as const;
    });
    const type = castMapSource(node);
    const row = rowOf(
      type,
      isDense ? entries.length : max_map,
      entries,
      type === "string" ? "0" : 0,
    );
    return [cast(row, CAST_TYPES[cast_to])];
  },
});

/**
 * Keys that are not in the vocabulary are left out, as scikit-learn leaves out features that it has
 * not seen.
 */
export const DictVectorizer = defineOperator("DictVectorizer", {
  domain,
  attributes: { int64_vocabulary: int64List, string_vocabulary: stringList },
  inputs: [input("X", "any value")],
  types: ([x], attributes) => [valueTypeOf(x.type, requiredList(attributes, "vocabulary").type)],
  run([x], attributes, { node }) {
    const vocabulary = [...elementsOf<Key>(requiredList(attributes, "vocabulary"))];
    const entries = vocabulary.flatMap((key, column) => {
      const value = (x as Map<Key, Element>).get(key);
      return value === undefined ? [] : [[column, value] as const];
    });
    return [rowOf(node.outputs[0].type as DataType, vocabulary.length, entries)];
  },
});

export const ZipMap = defineOperator("ZipMap", {
  domain,
  attributes: { classlabels_int64s: int64List, classlabels_strings: stringList },
  inputs: [input("X", ["float32"])],
  types: (_, attributes) => [
    `sequence<map<${requiredList(attributes, "classlabels").type},float32>>`,
  ],
  run([x], attributes) {
    const keys = [...elementsOf<Key>(requiredList(attributes, "classlabels"))];
    const values = elementsOf<number>(x as Tensor);
    const { samples, features } = samplesOf((x as Tensor).dims);
    check(
      features === keys.length,
      () => `it has ${keys.length} labels, but the input has ${features} columns`,
    );
    const mapOf = (row: number) =>
      new Map(keys.map((key, column) => [key, values[row * features + column]]));
    return [Array.from({ length: samples }, (_, row) => mapOf(row))];
  },
});
