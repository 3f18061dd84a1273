/** The first row holds the headings. */
export type Table = readonly (readonly string[])[];

const MISSING = "-";

/** Three significant digits, but never a rounded whole number. */
export function figure(value: number | undefined, unit = ""): string {
  if (value === undefined || !Number.isFinite(value)) return MISSING;
  return `${Math.abs(value) >= 100 ? Math.round(value) : value.toPrecision(3)}${unit}`;
}

export function times(ratio: number | undefined): string {
  return ratio !== undefined && Number.isFinite(ratio) ? `${ratio.toFixed(2)}x` : MISSING;
}

/** Markdown that also reads well in a terminal. Columns of figures are aligned on the right. */
export function markdownTable([headings, ...rows]: Table): string {
  const columns = headings.map((heading, index) => {
    const cells = rows.map((row) => row[index] ?? "");
    const width = Math.max(3, heading.length, ...cells.map((cell) => cell.length));
    const hasFigures = index > 0 && cells.every((cell) => /^([-\d]|$)/.test(cell));
    const rule = hasFigures ? `${"-".repeat(width - 1)}:` : "-".repeat(width);
    return [heading, rule, ...cells].map((cell) =>
      hasFigures ? cell.padStart(width) : cell.padEnd(width),
    );
  });
  return columns[0]
    .map((_, line) => `| ${columns.map((column) => column[line]).join(" | ")} |`)
    .join("\n");
}
