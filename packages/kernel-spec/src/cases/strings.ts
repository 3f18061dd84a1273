import {
  RegexFullMatch,
  StringConcat,
  StringNormalizer,
  StringSplit,
  TfIdfVectorizer,
} from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import { BIG, bool, float32, int32, int64, string } from "../tensors.ts";

function matching(
  title: string,
  pattern: string,
  accepted: readonly string[],
  rejected: readonly string[],
) {
  return spec(RegexFullMatch, title, {
    attributes: { pattern },
    inputs: [string([...accepted, ...rejected])],
    expected: [bool([...accepted.map(() => 1), ...rejected.map(() => 0)])],
  });
}

function refusing(pattern: string, error: RegExp) {
  return spec(RegexFullMatch, `refuses ${pattern}`, {
    attributes: { pattern },
    inputs: [string("a")],
    error,
  });
}

const regexCases = [
  matching("matches whole strings", "a|ab*c", ["a", "ac", "abbc"], ["", "ab", "xa", "a\n"]),
  matching("matches only nothing with an empty pattern", "", [""], ["a"]),
  matching(
    "counts repetitions",
    "(?:ab){2,3}?c{2,}d{0}",
    ["ababcc", "abababccc"],
    ["abcc", "ababababcc", "ababc"],
  ),
  matching("takes other braces literally", "a{,2}", ["a{,2}"], ["a"]),
  matching("takes whole code points for a dot, but no newline", ".", ["😀", "\r"], ["\n", "ab"]),
  matching("keeps flags inside their group", "(?P<n>a(?i)b)c(?s:.)", ["aBc\n"], ["Abc.", "abC."]),
  matching("folds case before it negates", "(?i)[^k]", ["j"], ["k", "K", "\u212a"]),
  matching("has ASCII Perl classes", "\\d\\s\\w", ["1\t_"], ["1\u00a0a", "1\va", "1 é"]),
  matching(
    "has Unicode and POSIX classes",
    "\\pL\\p{^Greek}[[:^alpha:]x]",
    ["éax", "aa1"],
    ["aσ1", "aab", "1a1"],
  ),
  matching("takes a first bracket and a last dash as members", "[]a-c-]+", ["]b-"], ["d"]),
  matching("has escapes", "\\Q.*\\E\\x{1F600}\\141\\x62\\.", [".*😀ab."], ["x😀ab."]),
  matching("has assertions", "\\Aa\\b(?m) $\\n^b\\Bc\\z", ["a \nbc"], ["a \nbc\n"]),
  matching("does not backtrack", "(a+)+(a*)*b", [`${"a".repeat(500)}b`], ["a".repeat(500)]),
  refusing("a(?=b)", /lookaround/),
  refusing("(?<!a)b", /lookaround/),
  refusing("(a)\\1", /backreference/),
  refusing("a++", /possessive/),
  refusing("*a", /repetition of nothing/),
  refusing("(a{40}){40}", /more than 1000 repetitions/),
  refusing("(a", /group that is not closed/),
  refusing("[a", /class that is not closed/),
  refusing("\\p{Elvish}", /unknown class "Elvish"/),
];

/** The 1-grams 2 and 3, and the 2-grams (2, 3) and (3, 3). */
const grams = {
  mode: "TF",
  min_gram_length: 1,
  max_gram_length: 2,
  max_skip_count: 0,
  ngram_counts: [0, 2],
  ngram_indexes: [0, 1, 2, 3],
  pool_int64s: [2, 3, 2, 3, 3, 3],
};
const tokens = int32([2, 3, 3, 9, 3]);
const weights = [0.5, 2, 3, 4];

const gramCases = [
  spec(TfIdfVectorizer, "counts n-grams", {
    attributes: grams,
    inputs: [tokens],
    expected: [float32([1, 3, 1, 1])],
  }),
  spec(TfIdfVectorizer, "skips tokens, and counts 1-grams once", {
    attributes: { ...grams, max_skip_count: 1 },
    inputs: [tokens],
    expected: [float32([1, 3, 2, 2])],
  }),
  spec(TfIdfVectorizer, "leaves out short n-grams", {
    attributes: { ...grams, min_gram_length: 2, max_skip_count: 2 ** 40 },
    inputs: [tokens],
    expected: [float32([0, 0, 3, 3])],
  }),
  spec(TfIdfVectorizer, "weighs presence", {
    attributes: { ...grams, mode: "IDF", weights },
    inputs: [int32([3, 3, 3])],
    expected: [float32([0, 2, 0, 4])],
  }),
  spec(TfIdfVectorizer, "weighs counts in the order of the pool", {
    attributes: { ...grams, mode: "TFIDF", weights, ngram_indexes: [4, 2, 1, 0] },
    inputs: [tokens],
    expected: [float32([4, 3, 6, 0, 0.5])],
  }),
  spec(TfIdfVectorizer, "keeps rows of strings apart", {
    attributes: { ...grams, pool_int64s: undefined, pool_strings: ["a", "b", "a", "b", "b", "b"] },
    inputs: [string(["a", "b", "b", "c"], [2, 2])],
    expected: [float32([1, 1, 1, 0, 0, 1, 0, 0], [2, 4])],
  }),
  spec(TfIdfVectorizer, "tells int64 tokens apart above 2^53", {
    attributes: { ...grams, ngram_indexes: [0, 1], pool_int64s: [BIG, BIG + 1n] },
    inputs: [int64([BIG + 1n])],
    expected: [float32([0, 1])],
  }),
  spec(TfIdfVectorizer, "finds nothing in no tokens", {
    attributes: grams,
    inputs: [int64([])],
    expected: [float32([0, 0, 0, 0])],
  }),
  spec(TfIdfVectorizer, "refuses a pool of another type", {
    attributes: grams,
    inputs: [string(["a"])],
    error: /needs pool_strings/,
  }),
  spec(TfIdfVectorizer, "refuses a partial n-gram", {
    attributes: { ...grams, ngram_counts: [0, 1] },
    inputs: [tokens],
    error: /whole n-grams/,
  }),
];

export const stringCases = [
  spec(StringConcat, "broadcasts", {
    inputs: [string(["a", "é"], [2, 1]), string(["", "z"])],
    expected: [string(["a", "az", "é", "éz"], [2, 2])],
  }),

  spec(StringSplit, "keeps empty parts, and pads", {
    attributes: { delimiter: "--" },
    inputs: [string(["--a----b", "c-d"])],
    expected: [string(["", "a", "", "b", "c-d", "", "", ""], [2, 4]), int64([4, 1])],
  }),
  spec(StringSplit, "splits at runs of whitespace by default", {
    inputs: [string([" a \t b\n", "  "])],
    expected: [string(["a", "b", "", ""], [2, 2]), int64([2, 0])],
  }),
  spec(StringSplit, "keeps the rest after maxsplit", {
    attributes: { maxsplit: 1 },
    inputs: [string("a  b  c ")],
    expected: [string(["a", "b  c"]), int64(2)],
  }),
  spec(StringSplit, "takes an empty tensor", {
    inputs: [string([])],
    expected: [string([], [0, 0]), int64([])],
  }),

  spec(StringNormalizer, "drops stop words of any case", {
    attributes: { stopwords: ["Été"] },
    inputs: [string(["éTÉ", "Hiver"])],
    expected: [string(["Hiver"])],
  }),
  spec(StringNormalizer, "minds case, and changes it afterwards", {
    attributes: { stopwords: ["the"], is_case_sensitive: 1, case_change_action: "LOWER" },
    inputs: [string(["the", "The", "END"], [1, 3])],
    expected: [string(["the", "end"], [1, 2])],
  }),
  spec(StringNormalizer, "maps one character to one", {
    attributes: { case_change_action: "UPPER" },
    inputs: [string(["grüßen"])],
    expected: [string(["GRÜßEN"])],
  }),
  spec(StringNormalizer, "follows the locale", {
    attributes: { case_change_action: "UPPER", locale: "tr_TR.UTF-8" },
    inputs: [string(["iı"])],
    expected: [string(["İI"])],
  }),
  spec(StringNormalizer, "leaves one empty string of nothing", {
    attributes: { stopwords: ["a"] },
    inputs: [string(["a", "a"], [1, 2])],
    expected: [string([""], [1, 1])],
  }),
  spec(StringNormalizer, "refuses several rows", {
    inputs: [string(["a", "b"], [2, 1])],
    error: /\[C\] or \[1, C\]/,
  }),

  ...regexCases,
  ...gramCases,
];
