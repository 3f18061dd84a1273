import type { Children } from "../children.ts";
import type { Options } from "../options.ts";
import type { Report } from "../report/report.ts";
import { figure, times } from "../report/table.ts";
import { type ByRuntime, RUNTIMES } from "../runtimes.ts";
import { median, medianRatio } from "../statistics.ts";

export interface Section {
  readonly title: string;
  readonly models: readonly string[];
  /** Models that it needs whichever of the others are chosen. */
  readonly alsoNeeds?: readonly string[];
  /** Fetches what it needs, in place of making its models in the usual way. */
  prepare?(models: readonly string[], options: Options): void;
  measure(children: Children, models: readonly string[], options: Options): Promise<Report>;
}

const RUNTIME_HEADINGS = ["Sardonyx", "onnxruntime-web", "onnxruntime-node"];
export const COMPARISON_HEADINGS = [...RUNTIME_HEADINGS, "vs web", "vs node"];

/**
 * Compares costs that were measured round by round. A ratio above 1 is in Sardonyx's favour, and
 * NaN is unknown.
 */
export function comparison(
  costs: ByRuntime<readonly number[]> = {},
  show: (cost: number) => string = figure,
) {
  const [own, ...peers] = RUNTIMES.map((name) => costs[name]);
  const [web, node] = peers.map((peer) => (own && peer ? medianRatio(peer, own) : Number.NaN));
  const medians = [own, ...peers].map((rounds) => show(median(rounds ?? [])));
  return { web, node, cells: [...medians, times(web), times(node)] };
}

export function milliseconds(value: number | undefined): string {
  return figure(value, " ms");
}

export function onThreads(count: number): string {
  return count === 1 ? "on 1 thread" : `on ${count} threads`;
}
