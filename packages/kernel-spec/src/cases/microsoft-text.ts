import { MurmurHash3, Tokenizer } from "@sardonyx/core/internal";
import { spec } from "../spec.ts";
import { float32, int32, int64, string, uint32 } from "../tensors.ts";

export const microsoftTextCases = [
  spec(Tokenizer, "finds the matches of a pattern, and pads", {
    attributes: { mark: 0, mincharnum: 1, pad_value: "#", tokenexp: "[a-zA-Z0-9_]+" },
    inputs: [string(["This is, né it?", "a bc", ""])],
    expected: [string(["This", "is", "n", "it", "a", "bc", "#", "#", "#", "#", "#", "#"], [3, 4])],
  }),
  spec(Tokenizer, "takes the longest match", {
    attributes: { mark: 0, mincharnum: 1, pad_value: "#", tokenexp: "a|ab|aba" },
    inputs: [string(["abab a"])],
    expected: [string(["aba", "a"], [1, 2])],
  }),
  spec(Tokenizer, "knows the word boundaries of scikit-learn", {
    attributes: { mark: 0, mincharnum: 1, pad_value: "#", tokenexp: "\\b\\w\\w+\\b" },
    inputs: [string(["an ox, a cow_1"])],
    expected: [string(["an", "ox", "cow_1"], [1, 3])],
  }),
  spec(Tokenizer, "cuts at each separator, and drops short tokens", {
    attributes: { mark: 0, mincharnum: 2, pad_value: "#", separators: [" ", ";", "\\."] },
    inputs: [string(["ab;c  dé.fg", ";;"], [2, 1])],
    expected: [string(["ab", "dé", "fg", "#", "#", "#"], [2, 1, 3])],
  }),
  spec(Tokenizer, "cuts into characters, between marks", {
    attributes: { mark: 1, mincharnum: 1, pad_value: "#", separators: [""] },
    inputs: [string(["añ", "b"])],
    expected: [string(["\u0002", "a", "ñ", "\u0003", "\u0002", "b", "\u0003", "#"], [2, 4])],
  }),
  spec(Tokenizer, "gives no tokens for empty texts", {
    attributes: { mark: 0, mincharnum: 1, pad_value: "#", separators: [" "] },
    inputs: [string(["", " "])],
    expected: [string([], [2, 0])],
  }),
  spec(MurmurHash3, "hashes UTF-8 of every length", {
    attributes: { seed: 42 },
    inputs: [string(["", "a", "ab", "abc", "abcd", "héllo wörld"])],
    expected: [uint32([142593372, 3001393763, 3610054215, 1313807976, 3898664396, 857211688])],
  }),
  spec(MurmurHash3, "gives signed hashes of int64", {
    attributes: { positive: 0 },
    inputs: [int64([0, -1, 5000000000])],
    expected: [int32([1669671676, 1651860712, 34580477])],
  }),
  spec(MurmurHash3, "hashes the bits of floats", {
    inputs: [float32([0, 1.5])],
    expected: [uint32([593689054, 376679366])],
  }),
];
