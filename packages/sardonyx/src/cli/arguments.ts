import { parseArgs } from "node:util";
import { messageOf, quote } from "@sardonyx/core/plugin";

/** The command line itself is wrong. */
export class UsageError extends Error {}

interface Flag {
  /** What its value is called in the help. A switch has none. */
  readonly value?: string;
  readonly short?: string;
  readonly help: string;
}

export type Flags = Readonly<Record<string, Flag>>;

export function parseWholeNumber(text: string, flag: string, least: number): number {
  const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw new UsageError(`--${flag} takes whole numbers from ${least} up, not ${quote(text)}.`);
}

/** A parsed command line. Where a flag that takes one value is repeated, the last one counts. */
export class Arguments {
  readonly operands: readonly string[];
  readonly #values: Readonly<Record<string, unknown>>;

  constructor(args: readonly string[], flags: Flags) {
    const options = Object.entries(flags).map(([name, { value, short }]) => [
      name,
      { type: value ? "string" : "boolean", multiple: true, ...(short && { short }) },
    ]);
    try {
      const parsed = parseArgs({
        args: [...args],
        options: Object.fromEntries(options),
        allowPositionals: true,
      });
      this.operands = parsed.positionals;
      this.#values = parsed.values;
    } catch (error) {
      throw new UsageError(messageOf(error).replace(/ To specify a positional.*/s, ""));
    }
  }

  has(flag: string): boolean {
    return this.#values[flag] !== undefined;
  }

  all(flag: string): string[] {
    return (this.#values[flag] as string[] | undefined) ?? [];
  }

  text(flag: string): string | undefined {
    return this.all(flag).at(-1);
  }

  list(flag: string): string[] | undefined {
    return this.text(flag)
      ?.split(",")
      .map((item) => item.trim());
  }

  wholeNumber(flag: string, least = 1): number | undefined {
    const text = this.text(flag);
    return text === undefined ? undefined : parseWholeNumber(text, flag, least);
  }

  numbers(flag: string): number[] | undefined {
    return this.list(flag)?.map((item) => {
      if (item !== "" && Number.isFinite(Number(item))) return Number(item);
      throw new UsageError(`--${flag} takes numbers, not ${quote(item)}.`);
    });
  }

  /** A number from 0 up. */
  amount(flag: string): number | undefined {
    const numbers = this.numbers(flag);
    if (!numbers || (numbers.length === 1 && numbers[0] >= 0)) return numbers?.[0];
    throw new UsageError(
      `--${flag} takes one number from 0 up, not ${quote(this.text(flag) as string)}.`,
    );
  }

  choice<Choice extends string>(flag: string, choices: readonly Choice[]): Choice | undefined {
    const text = this.text(flag);
    const choice = choices.find((candidate) => candidate === text?.toLowerCase());
    if (choice || text === undefined) return choice;
    throw new UsageError(`--${flag} takes one of ${choices.join(", ")}, not ${quote(text)}.`);
  }

  /** The values of a repeatable flag of the form NAME=VALUE. */
  pairs(flag: string): [name: string, value: string][] {
    return this.all(flag).map((text) => {
      const split = text.lastIndexOf("=");
      if (split > 0) return [text.slice(0, split), text.slice(split + 1)];
      throw new UsageError(`--${flag} takes NAME=VALUE, not ${quote(text)}.`);
    });
  }
}
