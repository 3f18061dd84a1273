import { check } from "../../errors.ts";
import { defaultLabelOf, requiredList, samplesOf } from "../../geometry/ml.ts";
import { choice, flag, float, floats, ints, maybe, tensor, text } from "../../graph/attributes.ts";
import { input, variadic } from "../../graph/inputs.ts";
import { defineOperator, sameShape } from "../../graph/operator.ts";
import { type DataType, isFloat } from "../../tensor/data-types.ts";
import { type Dims, differ, sizeOf } from "../../tensor/dims.ts";
import { domain, FEATURE, floatList, int64, int64List, stringList } from "./attributes.ts";
import {
  binarise,
  encodeLabels,
  encodeOneHot,
  extractFeatures,
  impute,
  joinFeatures,
  normalise,
  scale,
} from "./feature-parts.ts";

const inputs = [input("X", FEATURE)] as const;

function checkPerFeature(name: string, length: number, dims: Dims): void {
  const fits = length === 1 || !differ(length, dims.at(-1) ?? 1);
  check(fits, () => `${name} has ${length} values, but needs one, or one for each feature`);
}

export const ArrayFeatureExtractor = defineOperator("ArrayFeatureExtractor", {
  domain,
  inputs: [input("X", [...FEATURE, "string"]), input("Y", ["int64"])],
  shapes([{ dims }, indices]) {
    check(dims.length > 0, "the input must have an axis");
    return [[...(dims.length === 1 ? [1] : dims.slice(0, -1)), sizeOf(indices.dims)]];
  },
  expand: (build, [x, indices]) => extractFeatures(build, x, indices),
});

export const Binarizer = defineOperator("Binarizer", {
  domain,
  attributes: { threshold: float(0) },
  inputs,
  shapes: sameShape,
  expand: (build, [x], { threshold }) => binarise(build, x, threshold),
});

/**
 * An input with more features than `inputdimensions` says is cut short, and one with fewer is
 * padded with zeros.
 */
export const FeatureVectorizer = defineOperator("FeatureVectorizer", {
  domain,
  attributes: { inputdimensions: ints() },
  inputs: [variadic("X", FEATURE)],
  types: () => ["float32"],
  shapes(parts, { inputdimensions }) {
    const fits =
      inputdimensions.length === parts.length && inputdimensions.every((size) => size >= 0);
    check(fits, "inputdimensions must have a size for each input");
    const [samples, ...others] = parts.map(({ dims }) => (dims.length < 2 ? 1 : dims[0]));
    check(
      !others.some((count) => differ(count, samples)),
      "the inputs must have the same number of rows",
    );
    return [[samples, inputdimensions.reduce((sum, size) => sum + size)]];
  },
  expand: (build, parts, { inputdimensions }) => joinFeatures(build, parts, inputdimensions),
});

export const Imputer = defineOperator("Imputer", {
  domain,
  attributes: {
    imputed_value_floats: floatList,
    imputed_value_int64s: int64List,
    replaced_value_float: float(0),
    replaced_value_int64: int64(0n),
  },
  inputs,
  types([{ type }], attributes) {
    const fits =
      isFloat(requiredList(attributes, "imputed_value").type) === isFloat(type as DataType);
    check(fits, "the imputed values must be floats for floats, and integers for integers");
    return [type];
  },
  shapes([{ dims }], attributes) {
    checkPerFeature("imputed_value", requiredList(attributes, "imputed_value").size, dims);
    return [dims];
  },
  expand: (build, [x], attributes) => impute(build, x, attributes),
});

export const Normalizer = defineOperator("Normalizer", {
  domain,
  attributes: { norm: choice(["MAX", "L1", "L2"], "MAX") },
  inputs,
  types: () => ["float32"],
  shapes([{ dims }]) {
    samplesOf(dims);
    return [dims];
  },
  expand: (build, [x], { norm }) => normalise(build, x, norm),
});

export const Scaler = defineOperator("Scaler", {
  domain,
  attributes: { offset: floats([0]), scale: floats([1]) },
  inputs,
  types: () => ["float32"],
  shapes([{ dims }], { offset, scale }) {
    checkPerFeature("offset", offset.length, dims);
    checkPerFeature("scale", scale.length, dims);
    return [dims];
  },
  expand: (build, [x], attributes) => scale(build, x, attributes.offset, attributes.scale),
});

const categoryAttributes = { cats_int64s: int64List, cats_strings: stringList };
const defaultAttributes = { default_int64: int64(-1n), default_string: text("_Unused") };

export const OneHotEncoder = defineOperator("OneHotEncoder", {
  domain,
  attributes: { ...categoryAttributes, zeros: flag(true) },
  inputs: [input("X", [...FEATURE, "string"])],
  types([x], attributes) {
    const fits = (requiredList(attributes, "cats").type === "string") === (x.type === "string");
    check(fits, "the categories must be strings for strings, and integers for numbers");
    return ["float32"];
  },
  shapes: ([x], attributes) => [[...x.dims, requiredList(attributes, "cats").size]],
  expand: (build, [x], attributes) => encodeOneHot(build, x, attributes),
});

export const CategoryMapper = defineOperator("CategoryMapper", {
  domain,
  attributes: { ...categoryAttributes, ...defaultAttributes },
  inputs: [input("X", ["string", "int64"])],
  types([x], { cats_int64s, cats_strings }) {
    const fits = cats_int64s && cats_int64s.size === cats_strings?.size;
    check(fits, "it needs cats_int64s and cats_strings of the same length");
    return [x.type === "string" ? "int64" : "string"];
  },
  shapes: sameShape,
});

const LABEL: readonly DataType[] = [...FEATURE, "int16", "string"];

export const LabelEncoder = defineOperator("LabelEncoder", {
  domain,
  attributes: {
    ...defaultAttributes,
    default_float: float(-0),
    default_tensor: maybe(tensor()),
    keys_floats: floatList,
    keys_int64s: int64List,
    keys_strings: stringList,
    keys_tensor: maybe(tensor()),
    values_floats: floatList,
    values_int64s: int64List,
    values_strings: stringList,
    values_tensor: maybe(tensor()),
  },
  inputs: [input("X", LABEL)],
  types([x], attributes) {
    const [keys, values] = [requiredList(attributes, "keys"), requiredList(attributes, "values")];
    const { default_tensor: fallback } = attributes;
    check(keys.type === x.type, () => `its keys are ${keys.type}, which the input must be too`);
    check(keys.size === values.size, () => `it has ${keys.size} keys, but ${values.size} values`);
    check(LABEL.includes(values.type), () => `its values cannot be ${values.type}`);
    const isDefaultValid = !fallback || (fallback.type === values.type && fallback.size === 1);
    check(isDefaultValid, () => `default_tensor must be one ${values.type} value`);
    return [values.type];
  },
  shapes: sameShape,
  expand: (build, [x], attributes) =>
    encodeLabels(build, x, attributes, defaultLabelOf(attributes)),
});
