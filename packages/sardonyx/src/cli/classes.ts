import { type HostValue, Tensor } from "@sardonyx/core";
import { describeType, isFloat, quote, valuesOf } from "@sardonyx/core/plugin";
import { type RankedClass, topK } from "../image/top-k.ts";
import { invalid } from "../invalid.ts";
import { formatElement, plural, table } from "./format.ts";

export interface Ranking {
  readonly count: number;
  readonly softmax: boolean;
  readonly labels?: readonly string[];
}

/** The best classes of each row. */
export type TopClasses = (RankedClass & { readonly label?: string })[][];

const MOST_PRINTED_ROWS = 16;

/** Classes lie along the last axis, but for the 1x1 that pooling leaves, as in [1, 1000, 1, 1]. */
function countClasses(value: HostValue): number {
  if (!(value instanceof Tensor) || !isFloat(value.type) || value.dims.length === 0) return 0;
  const dims = [...value.dims];
  while (dims.length > 2 && dims.at(-1) === 1) dims.pop();
  return dims[dims.length - 1];
}

function rankRows(tensor: Tensor, { count, softmax, labels }: Ranking): TopClasses {
  const classes = countClasses(tensor);
  const scores = valuesOf<number>(tensor) as Float32Array;
  return Array.from({ length: tensor.size / classes }, (_, row) => {
    const best = topK(scores.subarray(row * classes, (row + 1) * classes), count, { softmax });
    return best.map((ranked) => ({ ...ranked, label: labels?.[ranked.index] }));
  });
}

/** Ranks the outputs that hold scores. With labels, those are the ones with as many classes. */
export function rankOutputs(
  outputs: Record<string, HostValue>,
  ranking: Ranking,
): Map<string, TopClasses> {
  const { labels } = ranking;
  const ranked = new Map<string, TopClasses>();
  for (const [name, value] of Object.entries(outputs)) {
    const classes = countClasses(value);
    if (classes > 0 && classes === (labels?.length ?? classes)) {
      ranked.set(name, rankRows(value as Tensor, ranking));
    }
  }
  if (ranked.size > 0) return ranked;
  const found = Object.entries(outputs).map(
    ([name, value]) =>
      `${quote(name)} is ${value instanceof Tensor ? describeType(value) : "not a tensor"}`,
  );
  const problem = labels
    ? `The labels file has ${plural(labels.length, "label")}, but no output has that many scores`
    : "No output holds scores to rank";
  throw invalid(`${problem}: ${found.join(", ")}.`);
}

export function printClasses(rows: TopClasses): string[] {
  const lines = rows.slice(0, MOST_PRINTED_ROWS).flatMap((best, row) => {
    const cells = best.map(({ index, score, label }) => [
      `${index}`,
      formatElement(score),
      label ?? "",
    ]);
    return [...(rows.length > 1 ? [`  row ${row}`] : []), ...table(cells, [0])];
  });
  const hidden = rows.length - MOST_PRINTED_ROWS;
  return hidden > 0
    ? [...lines, `  and ${plural(hidden, "more row")}, which --json prints`]
    : lines;
}
