import type { Entrant, operators as task } from "../child/operators.ts";
import { ROWS } from "../operators/rows.ts";
import { times } from "../report/table.ts";
import { geometricMean, median, medianRatio } from "../statistics.ts";
import { milliseconds, type Section } from "./section.ts";

type Result = Awaited<ReturnType<typeof task>>[number];

/** Starting the runtimes takes longer than a row, so a process has several. */
const ROWS_IN_A_PROCESS = 40;
const PAGE_ROWS = 10;
const HEADINGS = [
  "Node",
  "wasm",
  "onnxruntime-web",
  "vs web",
  "native",
  "onnxruntime-node",
  "vs node",
];
const PAIRS = [
  ["wasm", "web"],
  ["native", "node"],
] as const;

function ratioOf({ milliseconds: rounds }: Result, [own, peer]: readonly Entrant[]): number {
  return rounds[own] && rounds[peer] ? medianRatio(rounds[peer], rounds[own]) : Number.NaN;
}

function cellsOf(result: Result): string[] {
  const figures = PAIRS.flatMap((pair) => [
    ...pair.map((entrant) => milliseconds(median(result.milliseconds[entrant] ?? []))),
    times(ratioOf(result, pair)),
  ]);
  return [`\`${result.name}\`${result.usesCpu ? " (on cpu)" : ""}`, ...figures];
}

/** Rows without a ratio come last. */
function worstFirst(results: readonly Result[], pair: readonly Entrant[]): Result[] {
  const rankOf = (result: Result) => ratioOf(result, pair) || Number.MAX_VALUE;
  return results.toSorted((a, b) => rankOf(a) - rankOf(b));
}

function summarise(results: readonly Result[], pair: readonly Entrant[]): string {
  const ratios = results.map((result) => ratioOf(result, pair)).filter(Number.isFinite);
  const slower = ratios.filter((ratio) => ratio < 1).length;
  const mean = times(geometricMean(ratios));
  return `Over ${ratios.length} rows, ${pair[0]} is ${mean} onnxruntime-${pair[1]} (geometric mean), and slower in ${slower}`;
}

export const operators: Section = {
  title: "Operators, on one thread, the worst first",
  models: [...new Set(ROWS.map(({ operator }) => operator))],
  // Its models are built where they are timed.
  prepare() {},

  async measure(children, chosen, { rounds }) {
    const indices = [...ROWS.keys()].filter((index) => chosen.includes(ROWS[index].operator));
    const results: Result[] = [];
    for (let first = 0; first < indices.length; first += ROWS_IN_A_PROCESS) {
      const rows = indices.slice(first, first + ROWS_IN_A_PROCESS);
      const subject = `From ${ROWS[rows[0]].operator} on`;
      results.push(
        ...((await children.measureWithoutFiles("operators", subject, { rows, rounds })) ?? []),
      );
    }
    if (results.some(({ milliseconds: { wasm } }) => !wasm)) children.failed = true;
    const [byWeb, byNode] = PAIRS.map((pair) => worstFirst(results, pair));
    const head = new Set([...byWeb.slice(0, PAGE_ROWS), ...byNode.slice(0, PAGE_ROWS)]);
    return {
      table: [HEADINGS, ...byWeb.map(cellsOf)],
      excerpt: [HEADINGS, ...[...head].map(cellsOf)],
      notes: PAIRS.map((pair) => summarise(results, pair)),
      measurements: results,
    };
  },
};
