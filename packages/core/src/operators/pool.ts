import { check } from "../errors.ts";
import { type WindowAttributes, windowGeometry } from "../geometry/window.ts";
import type { Dims } from "../tensor/dims.ts";
import { flag, ints } from "./attributes.ts";
import { defineOperator } from "./define.ts";
import { FLOAT, input } from "./inputs.ts";
import { windowAttributes } from "./window-attributes.ts";

const poolAttributes = { ...windowAttributes, kernel_shape: ints(), ceil_mode: flag(false) };

function pooledDims(dims: Dims, attributes: WindowAttributes & { readonly kernel_shape: Dims }): Dims {
  const window = windowGeometry(dims.slice(2), attributes.kernel_shape, attributes);
  return [dims[0], dims[1], ...window.map((axis) => axis.output)];
}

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
    shapes([x]) {
      check(x.dims.length >= 2, "the input needs a batch axis and a channel axis");
      return [x.dims.map((size, axis) => (axis < 2 ? size : 1))];
    },
  });
}

export const GlobalAveragePool = globalPool("GlobalAveragePool");
export const GlobalMaxPool = globalPool("GlobalMaxPool");
