import type { Tensor } from "@sardonyx/core";
import {
  ArrayFeatureExtractor,
  Binarizer,
  CategoryMapper,
  FeatureVectorizer,
  Imputer,
  LabelEncoder,
  Normalizer,
  OneHotEncoder,
  oncePerNode,
  requiredList,
  Scaler,
} from "@sardonyx/core/extra-operators";
import { defaultLabelOf } from "@sardonyx/core/internal";
import {
  cast,
  check,
  type Element,
  type Elements,
  elementsOf,
  generate,
  isBigInteger,
  isFloat,
  mapElements,
  numbersOf,
  quote,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, newFloatTensor } from "../support/floats.ts";
import { mapLanes } from "../support/lanes.ts";
import { maxOf, sumOf } from "../support/statistics.ts";

/** The position of each key in a list. Of a repeated key the last counts, and NaN finds NaN. */
const positionsIn = /* @__PURE__ */ oncePerNode((keys: Tensor) => {
  return new Map([...elementsOf(keys)].map((key, position) => [key, position]));
});

function translate(x: Tensor, keys: Tensor, values: Tensor, fallback: Element): Tensor {
  const [positions, results] = [positionsIn(keys), elementsOf(values)];
  return mapElements(x, values.type, (key) => {
    const position = positions.get(key);
    return position === undefined ? fallback : results[position];
  });
}

const NORMS: Record<"MAX" | "L1" | "L2", (row: Elements<number>) => number> = {
  MAX: maxOf,
  L1: (row) => sumOf(row, Math.abs),
  L2: (row) => Math.sqrt(sumOf(row, (value) => value * value)),
};

export const featureKernels = [
  kernel(ArrayFeatureExtractor, ([x, indices], _, [dims]) => {
    const features = x.dims[x.dims.length - 1];
    const columns = numbersOf(indices);
    for (const column of columns) {
      check(
        column >= 0 && column < features,
        () => `index ${column} is out of range for ${features} features`,
      );
    }
    const values = elementsOf(x);
    const sourceOf = (index: number) =>
      Math.floor(index / columns.length) * features + columns[index % columns.length];
    return [generate(x.type, dims, (index) => values[sourceOf(index)])];
  }),

  kernel(Binarizer, ([x], { threshold }) => {
    const [zero, one] = isBigInteger(x.type) ? [0n, 1n] : [0, 1];
    return [mapElements(x, x.type, (value: number | bigint) => (value > threshold ? one : zero))];
  }),

  kernel(FeatureVectorizer, (parts, { inputdimensions }, [dims]) => {
    const [samples, width] = dims;
    const [y, result] = newFloatTensor("float32", dims);
    let column = 0;
    for (const [index, part] of parts.entries()) {
      const values = floatsOf(cast(part, "float32"));
      const features = part.size / samples;
      const taken = Math.min(features, inputdimensions[index]);
      for (let row = 0; row < samples; row++) {
        result.set(values.subarray(row * features, row * features + taken), row * width + column);
      }
      column += inputdimensions[index];
    }
    return [y];
  }),

  kernel(Imputer, ([x], attributes) => {
    const { replaced_value_float, replaced_value_int64 } = attributes;
    const isMissing = isFloat(x.type)
      ? (value: Element) => value === replaced_value_float || Object.is(value, replaced_value_float)
      : (value: Element) => BigInt(value) === replaced_value_int64;
    const [values, imputed] = [x, cast(requiredList(attributes, "imputed_value"), x.type)].map(
      (tensor) => elementsOf(tensor),
    );
    return [
      generate(x.type, x.dims, (index) =>
        isMissing(values[index]) ? imputed[index % imputed.length] : values[index],
      ),
    ];
  }),

  kernel(Normalizer, ([x], { norm }) => {
    const y = mapLanes(cast(x, "float64"), [x.dims.length - 1], (row: Elements<number>) => {
      const divisor = NORMS[norm](row);
      return (value) => (divisor === 0 ? value : value / divisor);
    });
    return [cast(y, "float32")];
  }),

  kernel(Scaler, ([x], { offset, scale }) => {
    const values = elementsOf(x);
    // A tree may compare the result with a threshold that was learnt from float32 arithmetic.
    const round = x.type === "float64" ? Number : Math.fround;
    const scaled = (index: number) =>
      round(Number(values[index]) - offset[index % offset.length]) * scale[index % scale.length];
    return [generate("float32", x.dims, scaled)];
  }),

  kernel(OneHotEncoder, ([x], attributes, [dims]) => {
    const categories = requiredList(attributes, "cats");
    const positions = positionsIn(categories);
    const [values, keys] = [x, cast(x, categories.type)].map((tensor) => elementsOf(tensor));
    const [y, result] = newFloatTensor("float32", dims);
    for (let index = 0; index < keys.length; index++) {
      const position = Number.isNaN(values[index]) ? undefined : positions.get(keys[index]);
      if (position !== undefined) result[index * categories.size + position] = 1;
      else check(attributes.zeros, () => `category ${quote(String(values[index]))} is unknown`);
    }
    return [y];
  }),

  kernel(CategoryMapper, ([x], { cats_int64s, cats_strings, default_int64, default_string }) => {
    const [integers, strings] = [cats_int64s, cats_strings] as Tensor[];
    return [
      x.type === "string"
        ? translate(x, strings, integers, default_int64)
        : translate(x, integers, strings, default_string),
    ];
  }),

  kernel(LabelEncoder, ([x], attributes) => {
    const [fallback] = elementsOf(defaultLabelOf(attributes));
    return [
      translate(x, requiredList(attributes, "keys"), requiredList(attributes, "values"), fallback),
    ];
  }),
];
