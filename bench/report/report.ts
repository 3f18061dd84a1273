import type { Bar } from "./chart.ts";
import { markdownTable, type Table } from "./table.ts";

export interface Verdict {
  readonly target: string;
  readonly found: string;
  readonly outcome: "met" | "missed" | "not measured";
}

export interface Report {
  readonly table: Table;
  /** What the page shows of a long table. */
  readonly excerpt?: Table;
  readonly notes?: readonly string[];
  readonly verdicts?: readonly Verdict[];
  readonly bars?: readonly Bar[];
  /** What the children measured, for `--json`. */
  readonly measurements: readonly object[];
}

/** Judges a value, which is undefined or NaN if a measurement behind it failed. */
export function judge(
  target: string,
  value: number | undefined,
  isMet: (value: number) => boolean,
  describe: (value: number) => string,
): Verdict {
  if (value === undefined || Number.isNaN(value)) {
    return { target, found: "no result", outcome: "not measured" };
  }
  return { target, found: describe(value), outcome: isMet(value) ? "met" : "missed" };
}

export function verdictLine({ target, found, outcome }: Verdict): string {
  return `Target ${outcome}: ${target} (${found})`;
}

export function toMarkdown({ table, notes = [], verdicts = [] }: Report): string {
  const items = [...notes, ...verdicts.map(verdictLine)].map((line) => `- ${line}.`);
  return [markdownTable(table), items.join("\n")].filter(Boolean).join("\n\n");
}
