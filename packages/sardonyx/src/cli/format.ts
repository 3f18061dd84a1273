import { printable, quote } from "@sardonyx/core/plugin";

/** Indented rows with aligned columns. Those that hold figures are aligned on the right. */
export function table(
  rows: readonly (readonly string[])[],
  figureColumns: readonly number[] = [],
): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) {
      widths[column] = Math.max(widths[column] ?? 0, cell.length);
    }
  }
  const pad = (cell: string, column: number) =>
    figureColumns.includes(column) ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return cells.map((row) => `  ${row.map(pad).join("  ")}`.trimEnd());
}

/** A heading after an empty line, or nothing if there are no lines. */
export function section(heading: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ["", heading, ...lines];
}

export function formatElement(value: number | bigint | string | boolean): string {
  if (typeof value === "string") return quote(value);
  return String(
    typeof value === "number" && !Number.isSafeInteger(value)
      ? Number(value.toPrecision(6))
      : value,
  );
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return power === 0
    ? `${bytes} B`
    : `${(bytes / 1000 ** power).toFixed(1)} ${["kB", "MB", "GB"][power - 1]}`;
}

export function formatTime(milliseconds: number): string {
  return `${milliseconds.toFixed(milliseconds < 1 ? 3 : 2)} ms`;
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function listNames(names: Iterable<string>): string {
  return [...names].map(quote).join(", ") || "none";
}
