// What skl2onnx writes for scikit-learn's vectorisers and hashers.

import { check } from "../../errors.ts";
import { flag, int, maybe, text } from "../../graph/attributes.ts";
import { input } from "../../graph/inputs.ts";
import { defineOperator, sameShape } from "../../graph/operator.ts";
import { pattern, patterns } from "../../regex/attributes.ts";
import { UNKNOWN } from "../../tensor/dims.ts";
import { domain } from "./parts.ts";

/**
 * It cuts texts at `separators`, or else finds the matches of `tokenexp`. One empty separator cuts
 * at every character.
 */
export const Tokenizer = defineOperator("Tokenizer", {
  domain,
  attributes: {
    mark: flag(),
    mincharnum: int(),
    pad_value: text(),
    separators: maybe(patterns),
    tokenexp: maybe(pattern),
  },
  inputs: [input("X", ["string"])],
  isDynamic: true,
  types(_, { mincharnum, separators, tokenexp }) {
    check(mincharnum >= 1, "mincharnum must be at least 1");
    check(separators ? separators.length > 0 : tokenexp?.source, "it needs separators or tokenexp");
    return ["string"];
  },
  shapes([{ dims }]) {
    check(dims.length === 1 || dims.length === 2, "the input must have the shape [C] or [N, C]");
    return [[...dims, UNKNOWN]];
  },
});

/** The 32-bit hash of each number's bytes, or of each text's UTF-8. */
export const MurmurHash3 = defineOperator("MurmurHash3", {
  domain,
  attributes: { positive: flag(true), seed: int(0) },
  inputs: [input("X", ["string", "int32", "uint32", "int64", "uint64", "float32", "float64"])],
  types: (_, { positive }) => [positive ? "uint32" : "int32"],
  shapes: sameShape,
});
