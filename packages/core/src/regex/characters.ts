// RE2's sets of characters, translated to the classes of a RegExp, which knows Unicode's tables and
// case folding.

import { OperandError, quote } from "../errors.ts";

export interface CharacterSet {
  /** What stands between the brackets of a RegExp class. */
  readonly members: string;
  readonly isNegated: boolean;
}

/** Unlike JavaScript's, RE2's `\s` is ASCII and leaves out the vertical tab. */
const PERL_SETS: Readonly<Record<string, string>> = {
  d: "0-9",
  s: "\\t\\n\\f\\r ",
  w: "0-9A-Za-z_",
};

const POSIX_SETS: Readonly<Record<string, string>> = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  ascii: "\\0-\\x7f",
  blank: "\\t ",
  cntrl: "\\0-\\x1f\\x7f",
  digit: "0-9",
  graph: "!-~",
  lower: "a-z",
  print: " -~",
  punct: "!-\\/:-@\\[-`\\{-~",
  space: "\\t-\\r ",
  upper: "A-Z",
  word: "0-9A-Za-z_",
  xdigit: "0-9A-Fa-f",
};

export function rangeSet(first: number, last = first): CharacterSet {
  return { members: `\\u{${first.toString(16)}}-\\u{${last.toString(16)}}`, isNegated: false };
}

/** For the letter of `\d`, `\S` and their kin. */
export function perlSet(letter: string): CharacterSet {
  return { members: PERL_SETS[letter.toLowerCase()], isNegated: letter !== letter.toLowerCase() };
}

function unknownSet(name: string): OperandError {
  return new OperandError(`the pattern has the unknown class ${quote(name)}`);
}

export function posixSet(name: string, isNegated: boolean): CharacterSet {
  if (!Object.hasOwn(POSIX_SETS, name)) throw unknownSet(name);
  return { members: POSIX_SETS[name], isNegated };
}

/** A general category or a script. */
export function unicodeSet(name: string, isNegated: boolean): CharacterSet {
  if (name === "Any") return { members: "\\p{Any}", isNegated };
  // RE2 has no table of unassigned characters.
  if (name === "C") return { members: "\\p{Cc}\\p{Cf}\\p{Co}\\p{Cs}", isNegated };
  if (name === "Cn" || !/^\w+$/.test(name)) throw unknownSet(name);
  const members = /^[CLMNPSZ][a-z]?$/.test(name) ? `\\p{${name}}` : `\\p{Script=${name}}`;
  try {
    new RegExp(members, "u");
  } catch {
    throw unknownSet(name);
  }
  return { members, isNegated };
}

/** Whether a character is in any of the sets. Each is folded before it is negated, as in RE2. */
export function memberOf(
  sets: readonly CharacterSet[],
  ignoresCase: boolean,
): (character: string) => boolean {
  const classes = sets.map(({ members, isNegated }) => `[${isNegated ? "^" : ""}${members}]`);
  const expression = new RegExp([...new Set(classes)].join("|"), ignoresCase ? "iu" : "u");
  return (character) => expression.test(character);
}
