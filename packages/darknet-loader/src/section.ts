import { SardonyxError } from "@sardonyx/core";
import { printable, quote } from "@sardonyx/core/plugin";

export interface Entry {
  readonly value: string;
  readonly line: number;
}

/** Darknet holds every integer, and every count of values, in an `int`. */
export const LARGEST_INTEGER = 2 ** 31 - 1;

/**
 * One `[section]` of a cfg. It remembers which keys were asked for, so that no other goes
 * unnoticed.
 */
export class Section {
  readonly type: string;
  readonly line: number;
  /** The number of its layer, or -1 for `[net]`. */
  readonly index: number;
  readonly #entries: ReadonlyMap<string, Entry>;
  readonly #onWarning?: (message: string) => void;
  readonly #asked = new Set<string>();
  readonly #warned = new Set<string>();

  constructor(
    type: string,
    line: number,
    index: number,
    entries: ReadonlyMap<string, Entry>,
    onWarning?: (message: string) => void,
  ) {
    this.type = type;
    this.line = line;
    this.index = index;
    this.#entries = entries;
    this.#onWarning = onWarning;
  }

  /** A copy in which one key has another value. It is only for guesses, so it never warns. */
  with(key: string, value: number): Section {
    const entries = new Map(this.#entries).set(key, { value: `${value}`, line: this.line });
    return new Section(this.type, this.line, this.index, entries);
  }

  /** Names the section, with the line of `key` if it has that key. */
  describe(key = ""): string {
    const name = `[${printable(this.type.slice(0, 50))}]`;
    const line = this.#entries.get(key)?.line ?? this.line;
    return `${this.index < 0 ? name : `layer ${this.index} ${name}`} at cfg line ${line}`;
  }

  invalid(problem: string, key?: string): SardonyxError {
    return new SardonyxError("INVALID_MODEL", this.#sentence(problem, key));
  }

  unsupported(problem: string, key?: string): SardonyxError {
    return new SardonyxError("UNSUPPORTED_MODEL", this.#sentence(problem, key));
  }

  warn(problem: string, key?: string): void {
    // Guessing why weights do not fit plans a section many times.
    if (!this.#warned.has(problem)) this.#onWarning?.(this.#sentence(problem, key));
    this.#warned.add(problem);
  }

  text(key: string): string | undefined {
    this.#asked.add(key);
    return this.#entries.get(key)?.value;
  }

  /** Without a `fallback` the key is required. */
  integer(key: string, fallback?: number, least = -LARGEST_INTEGER): number {
    const text = this.text(key);
    const value =
      text === undefined ? (fallback ?? this.#lacks(key)) : this.#parse(key, text, parseInteger);
    if (value >= least && value <= LARGEST_INTEGER) return value;
    throw this.invalid(
      `${key}=${value} is out of range; it must be from ${least} to ${LARGEST_INTEGER}`,
      key,
    );
  }

  /** An integer from 1 up. */
  count(key: string, fallback?: number): number {
    return this.integer(key, fallback, 1);
  }

  flag(key: string): boolean {
    return this.integer(key, 0) !== 0;
  }

  number(key: string, fallback: number): number {
    const text = this.text(key);
    return text === undefined ? fallback : this.#parse(key, text, Number.parseFloat);
  }

  numbers(key: string): number[] | undefined {
    return this.#list(key, Number.parseFloat);
  }

  integers(key: string): number[] | undefined {
    return this.#list(key, parseInteger);
  }

  /** The first choice is the default. */
  choice<const Choice extends string>(key: string, choices: readonly Choice[]): Choice {
    const text = this.text(key) ?? choices[0];
    const choice = choices.find((candidate) => candidate === text);
    if (choice) return choice;
    throw this.invalid(`${key} must be one of ${choices.join(", ")}, not ${quote(text)}`, key);
  }

  /** The numbers of the earlier layers that a key refers to. */
  references(key: string): number[] {
    return (this.integers(key) ?? this.#lacks(key)).map((reference) => {
      const index = reference < 0 ? this.index + reference : reference;
      if (index >= 0 && index < this.index) return index;
      throw this.invalid(
        `${key}=${reference} refers to layer ${index}, which is not an earlier layer`,
        key,
      );
    });
  }

  /**
   * Refuses keys that change the result in a way that is not built, unless they have these harmless
   * values.
   */
  refuseUnless(harmless: Readonly<Record<string, number>>): void {
    for (const [key, usual] of Object.entries(harmless)) {
      const value = this.number(key, usual);
      if (value !== usual) {
        throw this.unsupported(`${key}=${value} changes the result, and is not supported`, key);
      }
    }
  }

  unaskedKeys(): string[] {
    return [...this.#entries.keys()].filter((key) => !this.#asked.has(key));
  }

  #sentence(problem: string, key?: string): string {
    return `In ${this.describe(key)}: ${problem}.`;
  }

  #lacks(key: string): never {
    throw this.invalid(`the key "${key}" is missing`);
  }

  #list(key: string, parse: (text: string) => number): number[] | undefined {
    const items = this.text(key)?.replace(/,$/, "").split(",");
    return items?.map((item) => this.#parse(key, item, parse));
  }

  /** As in Darknet, text may follow the number. */
  #parse(key: string, text: string, parse: (text: string) => number): number {
    const value = parse(text);
    if (Number.isFinite(value)) return value;
    throw this.invalid(`${key} must be a number, not ${quote(text)}`, key);
  }
}

function parseInteger(text: string): number {
  return Number.parseInt(text, 10);
}
