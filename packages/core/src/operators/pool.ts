import { globallyPooledDims, pooledDims } from "../geometry/window.ts";
import { flag } from "../graph/attributes.ts";
import { FLOAT, input } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { poolAttributes } from "./window-attributes.ts";

export const MaxPool = defineOperator("MaxPool", {
  attributes: { ...poolAttributes, storage_order: flag(false) },
  inputs: [input("X", [...FLOAT, "int8", "uint8"])],
  outputs: 2,
  types: ([x]) => [x.type, "int64"],
  shapes([x], attributes) {
    const dims = pooledDims(x.dims, attributes);
    return [dims, dims];
  },
});

export const AveragePool = defineOperator("AveragePool", {
  attributes: { ...poolAttributes, count_include_pad: flag(false) },
  inputs: [input("X", FLOAT)],
  shapes: ([x], attributes) => [pooledDims(x.dims, attributes)],
});

function globalPool(name: string) {
  return defineOperator(name, {
    inputs: [input("X", FLOAT)],
    shapes: ([x]) => [globallyPooledDims(x.dims)],
  });
}

export const GlobalAveragePool = globalPool("GlobalAveragePool");
export const GlobalMaxPool = globalPool("GlobalMaxPool");
