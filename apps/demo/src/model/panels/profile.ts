import { barChart } from "../../ui/bars.ts";
import { element } from "../../ui/dom.ts";
import { formatCount, formatTime } from "../../ui/format.ts";
import type { Totals } from "../totals.ts";

const MOST_BARS = 7;

function sumOf(times: Totals): number {
  return times.reduce((sum, [, time]) => sum + time, 0);
}

export function showProfile(times: Totals): HTMLElement[] {
  const total = sumOf(times);
  if (total === 0) {
    return [element("p", { class: "note" }, "No operator took any time that could be measured.")];
  }
  const shown = times.slice(0, MOST_BARS);
  const others = times.slice(MOST_BARS);
  if (others.length > 0) shown.push([formatCount(others.length, "other"), sumOf(others)]);
  return [
    barChart(
      shown.map(([label, time]) => ({ label, share: time / total, figure: formatTime(time) })),
    ),
    element("p", { class: "note" }, "Each includes what was fused into it. Profiling slows a run."),
  ];
}
