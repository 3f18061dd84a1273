import { Tensor } from "@sardonyx/core";
import {
  RegexFullMatch,
  StringConcat,
  StringNormalizer,
  StringSplit,
} from "@sardonyx/core/extra-operators";
import { elementsOf, generate, mapElements, zipElements } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";

/**
 * Without a delimiter, it splits at runs of whitespace. An empty string has no parts, as in
 * onnxruntime.
 */
function split(given: string, delimiter: string, mostSplits: number): string[] {
  const text = delimiter ? given : given.trim();
  if (text === "") return [];
  const parts: string[] = [];
  const whitespace = /\s+/g;
  let start = 0;
  while (parts.length !== mostSplits) {
    const gap = delimiter
      ? { index: text.indexOf(delimiter, start), 0: delimiter }
      : whitespace.exec(text);
    if (!gap || gap.index < 0) break;
    parts.push(text.slice(start, gap.index));
    start = gap.index + gap[0].length;
  }
  return [...parts, text.slice(start)];
}

/**
 * It maps one character to one, as C's `towupper` does, so ß stays. Only Turkish and Azeri map any
 * differently.
 */
function changeCase(text: string, action: "LOWER" | "UPPER", locale: string): string {
  const language = /^(tr|az)(?![a-z])/i.test(locale) ? "tr" : "en";
  return text.replace(/\p{Changes_When_Casemapped}/gu, (character) => {
    const changed = [
      ...(action === "LOWER"
        ? character.toLocaleLowerCase(language)
        : character.toLocaleUpperCase(language)),
    ];
    // The only longer lower case is that of İ, which is i and a combining dot.
    return changed.length === 1 || action === "LOWER" ? changed[0] : character;
  });
}

export const stringKernels = [
  kernel(StringConcat, ([x, y]) => [zipElements<string>(x, y, "string", (a, b) => a + b)]),

  kernel(RegexFullMatch, ([x], { pattern }) => [
    mapElements(x, "bool", (text: string) => Number(pattern.matches(text))),
  ]),

  kernel(StringSplit, ([x], { delimiter, maxsplit }) => {
    const rows = Array.from(elementsOf<string>(x), (text) => split(text, delimiter, maxsplit));
    const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
    return [
      generate(
        "string",
        [...x.dims, width],
        (index) => rows[Math.floor(index / width)][index % width] ?? "",
      ),
      generate("int64", x.dims, (index) => BigInt(rows[index].length)),
    ];
  }),

  kernel(
    StringNormalizer,
    ([x], { case_change_action: action, is_case_sensitive, locale, stopwords }) => {
      const keyOf = (word: string) =>
        is_case_sensitive ? word : changeCase(word, "LOWER", locale);
      const stopped = new Set(stopwords.map(keyOf));
      const kept = [...elementsOf<string>(x)].filter((word) => !stopped.has(keyOf(word)));
      const words = kept.length > 0 ? kept : [""];
      const changed =
        action === "NONE" ? words : words.map((word) => changeCase(word, action, locale));
      return [new Tensor("string", changed, [...x.dims.slice(0, -1), changed.length])];
    },
  ),
];
