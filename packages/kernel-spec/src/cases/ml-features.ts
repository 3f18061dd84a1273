import {
  ArrayFeatureExtractor,
  Binarizer,
  CastMap,
  CategoryMapper,
  DictVectorizer,
  FeatureVectorizer,
  Imputer,
  LabelEncoder,
  Normalizer,
  OneHotEncoder,
  Scaler,
  ZipMap,
} from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import { BIG, float32, float64, int32, int64, NAN, ramp, string } from "../tensors.ts";

const mapOf = (...entries: [string | bigint, number | bigint | string][]) => new Map(entries);
const sparse = { type: "map<int64,float32>", value: mapOf([3n, 1.5], [1n, -2]) } as const;

export const featureCases = [
  spec(ArrayFeatureExtractor, "picks columns", {
    inputs: [ramp(2, 3), int64([2, 0])],
    expected: [float32([3, 1, 6, 4], [2, 2])],
  }),
  spec(ArrayFeatureExtractor, "makes a row of a vector", {
    inputs: [string(["a", "b"]), int64([1, 1, 0], [3, 1])],
    expected: [string(["b", "b", "a"], [1, 3])],
  }),
  spec(ArrayFeatureExtractor, "refuses an index out of range", {
    inputs: [ramp(2, 3), int64([3])],
    error: /index 3 is out of range/,
  }),
  spec(Binarizer, "is 1 only above the threshold", {
    attributes: { threshold: 1 },
    inputs: [float32([0, 1, 2])],
    expected: [float32([0, 0, 1])],
  }),
  spec(Binarizer, "keeps int64", {
    inputs: [int64([-1, 0, 1152921504606846976n])],
    expected: [int64([0, 0, 1])],
  }),
  spec(FeatureVectorizer, "cuts and pads each input", {
    attributes: { inputdimensions: [1, 2] },
    inputs: [int32([1, 2, 3, 4], [2, 2]), int32([5, 6], [2, 1])],
    expected: [float32([1, 5, 0, 3, 6, 0], [2, 3])],
  }),
  spec(Imputer, "replaces NaN in each column", {
    attributes: { imputed_value_floats: [7, 8], replaced_value_float: NAN },
    inputs: [float32([NAN, 1, 2, NAN], [2, 2])],
    expected: [float32([7, 1, 2, 8], [2, 2])],
  }),
  spec(Imputer, "keeps int64 exact", {
    attributes: {
      imputed_value_int64s: [1152921504606846979n],
      replaced_value_int64: 1152921504606846977n,
    },
    inputs: [int64([1152921504606846976n, 1152921504606846977n], [1, 2])],
    expected: [int64([1152921504606846976n, 1152921504606846979n], [1, 2])],
  }),
  spec(Normalizer, "divides each row by its MAX, unless that is 0", {
    attributes: { norm: "MAX" },
    inputs: [float32([3, -4, 0, 0], [2, 2])],
    expected: [float32([1, -1.333333, 0, 0], [2, 2])],
  }),
  spec(Normalizer, "divides each row by its L1, unless that is 0", {
    attributes: { norm: "L1" },
    inputs: [float32([3, -4, 0, 0], [2, 2])],
    expected: [float32([0.4285714, -0.5714286, 0, 0], [2, 2])],
  }),
  spec(Normalizer, "divides each row by its L2, unless that is 0", {
    attributes: { norm: "L2" },
    inputs: [float32([3, -4, 0, 0], [2, 2])],
    expected: [float32([0.6, -0.8, 0, 0], [2, 2])],
  }),
  spec(Scaler, "subtracts, then multiplies", {
    attributes: { offset: [1, 2], scale: [2, -0.5] },
    inputs: [int64([1, 2, 3, 4], [2, 2])],
    expected: [float32([0, 0, 4, -1], [2, 2])],
  }),
  spec(Scaler, "refuses the wrong number of features", {
    attributes: { offset: [1, 2], scale: [1, 2] },
    inputs: [ramp(1, 3)],
    error: /offset has 2 values/,
  }),

  spec(OneHotEncoder, "truncates floats", {
    attributes: { cats_int64s: [-1, 2] },
    inputs: [float32([2.5, 7, -1])],
    expected: [float32([0, 1, 0, 0, 1, 0], [3, 2])],
  }),
  spec(OneHotEncoder, "takes strings", {
    attributes: { cats_strings: ["a", "b"] },
    inputs: [string(["b", "a"], [2, 1])],
    expected: [float32([0, 1, 1, 0], [2, 1, 2])],
  }),
  spec(OneHotEncoder, "refuses an unknown category if told to", {
    attributes: { cats_strings: ["a"], zeros: 0 },
    inputs: [string(["c"])],
    error: /category "c" is unknown/,
  }),
  spec(CategoryMapper, "maps strings to integers", {
    attributes: {
      cats_strings: ["a", "__proto__"],
      cats_int64s: [1152921504606846976n, 1152921504606846977n],
    },
    inputs: [string(["__proto__", "z"])],
    expected: [int64([1152921504606846977n, -1])],
  }),
  spec(CategoryMapper, "maps integers to strings", {
    attributes: {
      cats_strings: ["a", "__proto__"],
      cats_int64s: [1152921504606846976n, 1152921504606846977n],
      default_string: "none",
    },
    inputs: [int64([1152921504606846976n, 3])],
    expected: [string(["a", "none"])],
  }),
  spec(LabelEncoder, "finds NaN", {
    attributes: { keys_floats: [1, NAN], values_strings: ["one", "missing"] },
    inputs: [float32([NAN, 1, 2])],
    expected: [string(["missing", "one", "_Unused"])],
  }),
  spec(LabelEncoder, "takes the last of a repeated key", {
    attributes: { keys_int64s: [1, 1], values_int64s: [3, 4], default_int64: 1152921504606846977n },
    inputs: [int64([1, 2])],
    expected: [int64([4, 1152921504606846977n])],
  }),
  spec(LabelEncoder, "takes tensors", {
    attributes: {
      keys_tensor: string(["a", "b"]),
      values_tensor: float64([0.1, 0.2]),
      default_tensor: float64([9]),
    },
    inputs: [string(["b", "z"])],
    expected: [float64([0.2, 9])],
  }),
  spec(LabelEncoder, "refuses lists of unequal length", {
    attributes: { keys_int64s: [1, 2], values_int64s: [3] },
    inputs: [int64([1])],
    error: /2 keys, but 1 values/,
  }),

  spec(ZipMap, "makes a map of each row", {
    attributes: { classlabels_strings: ["a", "b"] },
    inputs: [ramp(2, 2)],
    expected: [
      {
        type: "sequence<map<string,float32>>",
        value: [mapOf(["a", 1], ["b", 2]), mapOf(["a", 3], ["b", 4])],
      },
    ],
  }),
  spec(ZipMap, "takes one bare row, and integer keys", {
    attributes: { classlabels_int64s: [7, BIG + 1n] },
    inputs: [ramp(2)],
    expected: [{ type: "sequence<map<int64,float32>>", value: [mapOf([7n, 1], [BIG + 1n, 2])] }],
  }),
  spec(ZipMap, "refuses the wrong number of columns", {
    attributes: { classlabels_int64s: [7] },
    inputs: [ramp(1, 2)],
    error: /2 columns/,
  }),
  spec(CastMap, "sorts by key", { inputs: [sparse], expected: [float32([-2, 1.5], [1, 2])] }),
  spec(CastMap, "places values at their keys", {
    attributes: { map_form: "SPARSE", max_map: 4, cast_to: "TO_INT64" },
    inputs: [sparse],
    expected: [int64([0, -2, 0, 1], [1, 4])],
  }),
  spec(CastMap, "reads strings", {
    attributes: { map_form: "SPARSE", max_map: 2 },
    inputs: [{ type: "map<int64,string>", value: mapOf([1n, "2.5"]) }],
    expected: [float32([0, 2.5], [1, 2])],
  }),
  spec(CastMap, "refuses a key beyond max_map", {
    attributes: { map_form: "SPARSE", max_map: 3 },
    inputs: [sparse],
    error: /key 3/,
  }),
  spec(DictVectorizer, "gives 0 for an absent key, and leaves out an unknown one", {
    attributes: { string_vocabulary: ["a", "c", "b"] },
    inputs: [{ type: "map<string,int64>", value: mapOf(["c", BIG + 1n], ["a", 4n], ["z", 1n]) }],
    expected: [int64([4, BIG + 1n, 0], [1, 3])],
  }),
  spec(DictVectorizer, "refuses keys of another type", {
    attributes: { string_vocabulary: ["a"] },
    inputs: [sparse],
    error: /a map from string/,
  }),
];
