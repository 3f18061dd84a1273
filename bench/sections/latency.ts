import { HUB, ZOO } from "../models.ts";
import type { Bar } from "../report/chart.ts";
import { times } from "../report/table.ts";
import { geometricMean } from "../statistics.ts";
import { COMPARISON_HEADINGS, comparison, milliseconds, type Section } from "./section.ts";

export const latency: Section = {
  title: "Steady latency",
  models: [...ZOO, ...HUB],

  async measure(children, models, options) {
    const table = [["Model", "Threads", ...COMPARISON_HEADINGS]];
    const measurements: object[] = [];
    const bars: Bar[] = [];
    for (const threads of options.threads) {
      const results: ReturnType<typeof comparison>[] = [];
      for (const model of models) {
        const rounds = await children.measure("latency", model, {
          threads,
          rounds: options.rounds,
        });
        const result = comparison(rounds, milliseconds);
        results.push(result);
        table.push([model, `${threads}`, ...result.cells]);
        bars.push({ label: model, threads, ratio: result.web });
        measurements.push({ model, threads, milliseconds: rounds });
      }
      const means = (["web", "node"] as const).map((peer) =>
        geometricMean(results.map((result) => result[peer])),
      );
      table.push(["geometric mean", `${threads}`, "", "", "", ...means.map(times)]);
    }
    return { table, bars, measurements };
  },
};
