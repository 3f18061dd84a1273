// Keeps docs/performance.md current. The page says what it wants, for each host, with marks and by
// showing a chart.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../options.ts";
import { drawChart } from "./chart.ts";
import { type Report, toMarkdown } from "./report.ts";

const PAGE = join(ROOT, "docs/performance.md");

/**
 * Replaces what lies between `<!-- NAME -->` and `<!-- end -->`. Undefined if the page has no such
 * place.
 */
export function replaceMarked(page: string, name: string, content: string): string | undefined {
  const opening = `<!-- ${name} -->`;
  const start = page.indexOf(opening);
  const end = page.indexOf("<!--", start + opening.length);
  if (start < 0 || !page.startsWith("<!-- end -->", end)) return undefined;
  return `${page.slice(0, start)}${opening}\n${content}\n${page.slice(end)}`;
}

/** Verdicts and a peer's raw errors are for whoever runs the benchmark. */
export function toPageMarkdown(report: Report): string {
  const withoutError = (note: string) =>
    note.replace(/ is left out: .*/, " is left out, since it failed or was wrong");
  const notes = report.notes?.map(withoutError);
  return toMarkdown({ ...report, table: report.excerpt ?? report.table, notes, verdicts: [] });
}

/** Tables that were not measured stay as they are, so each carries the caption of its own run. */
export function writePage(
  reports: Record<string, Report>,
  host: string,
  caption: string,
  chartTitle: string,
): void {
  let page = readFileSync(PAGE, "utf8");
  for (const [section, report] of Object.entries(reports)) {
    const shown = toPageMarkdown(report);
    const changed = replaceMarked(
      page,
      `${section} on ${host}`,
      `${shown}\n\n<sub>${caption}</sub>`,
    );
    if (!changed) console.error(`docs/performance.md has no place for ${section} on ${host}.`);
    page = changed ?? page;
  }
  writeFileSync(PAGE, page);

  const chart = `performance-${host}.svg`;
  if (reports.latency && page.includes(chart)) {
    const bars = Object.values(reports).flatMap((report) => report.bars ?? []);
    const measured = bars.filter(({ ratio }) => Number.isFinite(ratio));
    writeFileSync(join(ROOT, "docs", chart), drawChart(chartTitle, measured));
  }
}
