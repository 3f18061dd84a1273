import { ZOO } from "../models.ts";
import { times } from "../report/table.ts";
import { geometricMean, median, medianRatio } from "../statistics.ts";
import { milliseconds, type Section } from "./section.ts";

const RUNTIMES = ["sardonyx", "onnxruntime-node"] as const;

export const native: Section = {
  title: "The native backend",
  models: ZOO,

  async measure(children, models, options) {
    const table = [["Model", "Threads", "Sardonyx", "onnxruntime-node", "vs node"]];
    const measurements: object[] = [];
    for (const threads of options.threads) {
      const ratios: number[] = [];
      for (const model of models) {
        const job = { runtimes: RUNTIMES, backend: "native", threads, rounds: options.rounds };
        const rounds = await children.measure("latency", model, job);
        const [own, peer] = RUNTIMES.map((name) => rounds?.[name]);
        const ratio = own && peer ? medianRatio(peer, own) : Number.NaN;
        const medians = [own, peer].map((costs) => milliseconds(median(costs ?? [])));
        ratios.push(ratio);
        table.push([model, `${threads}`, ...medians, times(ratio)]);
        measurements.push({ model, threads, milliseconds: rounds });
      }
      table.push(["geometric mean", `${threads}`, "", "", times(geometricMean(ratios))]);
    }
    return { table, measurements };
  },
};
