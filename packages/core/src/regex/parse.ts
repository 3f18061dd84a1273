import { check, OperandError, quote } from "../errors.ts";
import {
  type Assertion,
  Automaton,
  allOf,
  anyOf,
  type Fragment,
  repeated,
  single,
} from "./automaton.ts";
import {
  type CharacterSet,
  memberOf,
  perlSet,
  posixSet,
  rangeSet,
  unicodeSet,
} from "./characters.ts";

const MOST_COPIES = 1000;
const MOST_NESTED_GROUPS = 250;
const MOST_STATES = 200_000;
const LAST_CODE_POINT = 0x10ffff;

const CONTROLS: Readonly<Record<string, number>> = { a: 7, t: 9, n: 10, v: 11, f: 12, r: 13 };

const isWord = (character: string) => /\w/.test(character);

const ASSERTIONS: Readonly<Record<string, Assertion>> = {
  "\\A": (before) => before === "",
  "\\z": (_, after) => after === "",
  "\\b": (before, after) => isWord(before) !== isWord(after),
  "\\B": (before, after) => isWord(before) === isWord(after),
  "^": (before) => before === "" || before === "\n",
  $: (_, after) => after === "" || after === "\n",
};

/**
 * Compiles a pattern in the syntax of RE2. What RE2 forbids, such as lookaround, is an
 * `OperandError`.
 */
export function compilePattern(pattern: string): Automaton {
  check(pattern.length <= MOST_STATES, "the pattern is too large");
  const fragment = new Parser(pattern).parse();
  check(fragment.size <= MOST_STATES, "the pattern is too large");
  return Object.assign(new Automaton(fragment), { source: pattern });
}

class Parser {
  readonly #pattern: string;
  #position = 0;
  #depth = 0;
  /** The letters of the flags that are on. */
  #flags: readonly string[] = [];

  constructor(pattern: string) {
    this.#pattern = pattern;
  }

  parse(): Fragment {
    const fragment = this.#alternatives();
    if (this.#position < this.#pattern.length) throw this.#fault("a bracket that closes no group");
    return fragment;
  }

  #fault(problem: string): OperandError {
    const rest = this.#pattern.slice(this.#position);
    return new OperandError(
      `the pattern has ${problem}, ${rest ? `before ${quote(rest)}` : "at its end"}`,
    );
  }

  /** Consumes what a sticky expression matches here, if it does. */
  #take(expression: RegExp): RegExpExecArray | null {
    expression.lastIndex = this.#position;
    const match = expression.exec(this.#pattern);
    if (match) this.#position = expression.lastIndex;
    return match;
  }

  #alternatives(): Fragment {
    const choices = [this.#concatenation()];
    while (this.#take(/\|/y)) choices.push(this.#concatenation());
    return anyOf(choices);
  }

  #concatenation(): Fragment {
    const parts: Fragment[] = [];
    let isRepeated = false;
    while (!this.#take(/(?=[|)]|$)/y)) {
      const bounds = this.#repetition();
      if (bounds) {
        const part = parts.pop();
        if (!part) throw this.#fault("a repetition of nothing");
        if (isRepeated) throw this.#fault("a double or possessive repetition, which RE2 forbids");
        const whole = repeated(part, ...bounds);
        if (whole.copies > MOST_COPIES) throw this.#fault(`more than ${MOST_COPIES} repetitions`);
        parts.push(whole);
      } else for (const atom of this.#atoms()) parts.push(atom);
      isRepeated = bounds !== undefined;
    }
    return allOf(parts);
  }

  /** Whether a repetition is lazy makes no difference to a full match. */
  #repetition(): [least: number, most: number] | undefined {
    const match = this.#take(/(?:([*+?])|\{(0|[1-9]\d{0,8})(,(0|[1-9]\d{0,8})?)?\})\??/y);
    if (!match) return undefined;
    const [, sign, least, comma, most] = match;
    if (sign) return [sign === "+" ? 1 : 0, sign === "?" ? 1 : Number.POSITIVE_INFINITY];
    if (Number(most) < Number(least)) throw this.#fault("a repetition whose bounds are reversed");
    return [Number(least), Number(comma ? (most ?? Number.POSITIVE_INFINITY) : least)];
  }

  /** There is none for a change of flags, and there may be several for a quotation. */
  #atoms(): Fragment[] {
    if (this.#take(/\(/y)) return this.#group();
    if (this.#take(/\[/y)) return [this.#class()];
    if (this.#take(/\./y)) {
      const takesNewline = this.#flags.includes("s");
      return [single({ takes: (character) => takesNewline || character !== "\n" })];
    }
    const assertion = this.#take(/[$^]|\\[AzbB]/y)?.[0];
    if (assertion) {
      const meant = this.#flags.includes("m")
        ? assertion
        : assertion.replace("^", "\\A").replace("$", "\\z");
      return [single({ holds: ASSERTIONS[meant] })];
    }
    const quoted = this.#take(/\\Q(.*?)(?:\\E|$)/sy)?.[1];
    const sets =
      quoted === undefined
        ? [this.#namedSet() ?? rangeSet(this.#codePoint())]
        : [...quoted].map((character) => rangeSet(character.codePointAt(0) as number));
    return sets.map((set) => single({ takes: memberOf([set], this.#flags.includes("i")) }));
  }

  #group(): Fragment[] {
    const outerFlags = this.#flags;
    const change = this.#take(/\?([imsU]*)(?:-([imsU]+))?([:)])/y);
    if (change) {
      const [, on, off = "", end] = change;
      this.#flags = [...new Set([...outerFlags, ...on])].filter((flag) => !off.includes(flag));
      if (end === ")") return [];
    } else if (!this.#take(/\?P?<[\p{L}\p{N}\p{M}_]+>|(?!\?)/uy)) {
      throw this.#fault("a kind of group that RE2 forbids, such as lookaround");
    }
    if (++this.#depth > MOST_NESTED_GROUPS) {
      throw this.#fault(`groups nested more than ${MOST_NESTED_GROUPS} deep`);
    }
    const fragment = this.#alternatives();
    if (!this.#take(/\)/y)) throw this.#fault("a group that is not closed");
    this.#depth--;
    this.#flags = outerFlags;
    return [fragment];
  }

  #class(): Fragment {
    const isNegated = this.#take(/\^/y) !== null;
    const sets: CharacterSet[] = [];
    // A closing bracket that comes first is a member.
    do {
      const posix = this.#take(/\[:(\^?)(\w*):\]/y);
      sets.push(posix ? posixSet(posix[2], posix[1] === "^") : (this.#namedSet() ?? this.#range()));
    } while (!this.#take(/\]/y));
    const isMember = memberOf(sets, this.#flags.includes("i"));
    return single({ takes: (character) => isMember(character) !== isNegated });
  }

  #range(): CharacterSet {
    const first = this.#codePoint();
    const last = this.#take(/-(?!\])/y) ? this.#codePoint() : first;
    if (last < first) throw this.#fault("a range whose ends are reversed");
    return rangeSet(first, last);
  }

  #namedSet(): CharacterSet | undefined {
    const perl = this.#take(/\\([dswDSW])/y);
    if (perl) return perlSet(perl[1]);
    const unicode = this.#take(/\\([pP])(?:\{(\^?)([^}]*)\}|(.))/y);
    return unicode
      ? unicodeSet(unicode[3] ?? unicode[4], (unicode[1] === "P") !== (unicode[2] === "^"))
      : undefined;
  }

  /** One character, which may be escaped. */
  #codePoint(): number {
    const plain = this.#take(/([^\\])|\\(?![0-9A-Za-z])(\p{ASCII})/uy);
    if (plain) return (plain[1] ?? plain[2]).codePointAt(0) as number;
    const control = this.#take(/\\([atnvfr])/y);
    if (control) return CONTROLS[control[1]];
    const octal = this.#take(/\\(0[0-7]{0,2}|[1-7][0-7]{1,2})/y);
    if (octal) return Number.parseInt(octal[1], 8);
    const hexadecimal = this.#take(/\\x(?:([\dA-Fa-f]{2})|\{([\dA-Fa-f]+)\})/y);
    const code = hexadecimal ? Number.parseInt(hexadecimal[1] ?? hexadecimal[2], 16) : Number.NaN;
    if (code <= LAST_CODE_POINT) return code;
    if (this.#position === this.#pattern.length && !hexadecimal) {
      throw this.#fault("a class that is not closed");
    }
    if (this.#take(/\\C/y)) {
      throw this.#fault("\\C, which is not supported since it matches a part of a character");
    }
    throw this.#fault("an escape that RE2 forbids, such as a backreference");
  }
}
