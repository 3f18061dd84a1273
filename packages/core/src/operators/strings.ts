import { check } from "../errors.ts";
import type { AttributeSpec } from "../graph/attributes.ts";
import {
  bigints,
  choice,
  flag,
  floats,
  int,
  ints,
  maybe,
  text,
  texts,
} from "../graph/attributes.ts";
import { input } from "../graph/inputs.ts";
import { defineOperator, sameShape } from "../graph/operator.ts";
import { pattern } from "../regex/attributes.ts";
import type { Automaton } from "../regex/automaton.ts";
import { compilePattern } from "../regex/parse.ts";
import { differ, UNKNOWN } from "../tensor/dims.ts";
import { broadcastShape } from "./elementwise.ts";

const X = input("X", ["string"]);

export const StringConcat = defineOperator("StringConcat", {
  inputs: [X, input("Y", ["string"])],
  shapes: broadcastShape,
});

export const StringSplit = defineOperator("StringSplit", {
  attributes: { delimiter: text(""), maxsplit: int(-1) },
  inputs: [X],
  outputs: 2,
  isDynamic: true,
  types: () => ["string", "int64"],
  shapes: ([{ dims }]) => [[...dims, UNKNOWN], dims],
});

export const StringNormalizer = defineOperator("StringNormalizer", {
  attributes: {
    case_change_action: choice(["NONE", "LOWER", "UPPER"], "NONE"),
    is_case_sensitive: flag(false),
    locale: text(""),
    stopwords: texts([]),
  },
  inputs: [X],
  isDynamic: true,
  shapes([{ dims }]) {
    check(
      dims.length === 1 || (dims.length === 2 && !differ(dims[0], 1)),
      "the input must have the shape [C] or [1, C]",
    );
    return [dims.length === 1 ? [UNKNOWN] : [1, UNKNOWN]];
  },
});

export const RegexFullMatch = defineOperator("RegexFullMatch", {
  attributes: { pattern: { ...pattern, fallback: compilePattern("") } as AttributeSpec<Automaton> },
  inputs: [X],
  types: () => ["bool"],
  shapes: sameShape,
});

/** The pool has its 1-grams from `starts[0]` on, its 2-grams from `starts[1]` on, and so forth. */
function countGrams(starts: readonly number[], poolSize: number): number {
  return starts.reduce((count, start, index) => {
    const grams = ((starts[index + 1] ?? poolSize) - start) / (index + 1);
    check(
      start >= 0 && grams >= 0 && Number.isInteger(grams),
      "ngram_counts must cut the pool into whole n-grams",
    );
    return count + grams;
  }, 0);
}

export const TfIdfVectorizer = defineOperator("TfIdfVectorizer", {
  attributes: {
    mode: choice(["TF", "IDF", "TFIDF"]),
    min_gram_length: int(),
    max_gram_length: int(),
    max_skip_count: int(),
    ngram_counts: ints(),
    ngram_indexes: ints(),
    pool_int64s: maybe(bigints()),
    pool_strings: maybe(texts()),
    weights: floats([]),
  },
  inputs: [input("X", ["string", "int32", "int64"])],
  types(
    [{ type }],
    { min_gram_length, max_gram_length, max_skip_count, ngram_indexes, weights, ...pools },
  ) {
    check(
      min_gram_length >= 1 && min_gram_length <= max_gram_length,
      "min_gram_length must be from 1 to max_gram_length",
    );
    check(max_skip_count >= 0, "max_skip_count must not be negative");
    const [name, other] =
      type === "string"
        ? (["pool_strings", "pool_int64s"] as const)
        : (["pool_int64s", "pool_strings"] as const);
    const pool = pools[name];
    check(
      pool && !pools[other]?.length,
      () => `an input of ${type} needs ${name}, and no ${other}`,
    );
    const count = countGrams(pools.ngram_counts, pool.length);
    check(
      count === ngram_indexes.length,
      () => `the pool has ${count} n-grams, but ngram_indexes has ${ngram_indexes.length}`,
    );
    check(!ngram_indexes.some((index) => index < 0), "ngram_indexes must not be negative");
    check(
      weights.length === 0 || weights.length === count,
      "weights must have one value for each n-gram",
    );
    return ["float32"];
  },
  shapes([{ dims }], { ngram_indexes }) {
    check(dims.length === 1 || dims.length === 2, "the input must have the shape [C] or [N, C]");
    return [
      [...dims.slice(0, -1), ngram_indexes.reduce((width, index) => Math.max(width, index + 1), 0)],
    ];
  },
});
