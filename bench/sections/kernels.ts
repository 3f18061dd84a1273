import { readFacts } from "../cases.ts";
import type { Children } from "../children.ts";
import { figure } from "../report/table.ts";
import { RUNTIMES, type RuntimeName } from "../runtimes.ts";
import { COMPARISON_HEADINGS, comparison, milliseconds, type Section } from "./section.ts";

/** Products that stay in the cache. The fastest of them is the peak. */
const PEAKS = ["peak-96x128x192", "peak-192x256x192", "peak-240x256x384"];
const KERNELS = [
  ...["conv-pointwise", "conv-3x3", "conv-3x3-strided", "conv-depthwise"],
  ...["product-up", "product-down", "product-int8", "product-q4"],
  ...["row", "row-int8", "row-q4", "attention"],
];

async function measureAll(
  children: Children,
  models: readonly string[],
  rounds: number,
  runtimes: readonly RuntimeName[],
) {
  const results = [];
  for (const model of models) {
    const result = await children.measure("kernel", model, { rounds, runtimes });
    const gigaflops = result
      ? Number(readFacts(children.folderOf(model)).operations) / result.best / 1e6
      : Number.NaN;
    results.push({ model, gigaflops, milliseconds: result?.times });
  }
  return results;
}

export const kernels: Section = {
  title: "Kernels, on one thread",
  models: KERNELS,
  alsoNeeds: PEAKS,

  async measure(children, models, { rounds }) {
    const peaks = await measureAll(children, PEAKS, rounds, ["sardonyx"]);
    const peak = Math.max(...peaks.map(({ gigaflops }) => gigaflops));
    const results = await measureAll(children, models, rounds, RUNTIMES);
    const rows = results.map(({ model, gigaflops, milliseconds: times }) => {
      const share = figure((100 * gigaflops) / peak, "%");
      return [model, figure(gigaflops), share, ...comparison(times, milliseconds).cells];
    });
    return {
      table: [["Model", "GFLOP/s", "Of peak", ...COMPARISON_HEADINGS], ...rows],
      notes: [`The peak is ${figure(peak)} GFLOP/s`],
      measurements: [...peaks, ...results],
    };
  },
};
