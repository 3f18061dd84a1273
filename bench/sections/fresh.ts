// What a whole process costs: the time to its first result, and its memory.

import type { FreshResult } from "../child/fresh.ts";
import type { Children } from "../children.ts";
import { DECODERS, HUB, ZOO } from "../models.ts";
import { judge } from "../report/report.ts";
import { figure, times } from "../report/table.ts";
import { type ByRuntime, RUNTIMES } from "../runtimes.ts";
import { COMPARISON_HEADINGS, comparison, milliseconds, type Section } from "./section.ts";

const START_TARGETS: Partial<Record<string, { text: string; isMet: (ratio: number) => boolean }>> =
  {
    lenet: { text: "in a quarter of onnxruntime-web's time", isMet: (ratio) => ratio >= 4 },
    "resnet-50": { text: "sooner than onnxruntime-web's", isMet: (ratio) => ratio > 1 },
  };
const MEMORY_RUNS = 3;

interface Plan {
  readonly quantity: keyof FreshResult;
  readonly rounds: number;
  readonly runs: number;
  readonly show: (cost: number) => string;
}

/** Starts a process for each runtime in turn, round after round. */
async function compareProcesses(children: Children, models: readonly string[], plan: Plan) {
  const { quantity, rounds, runs, show } = plan;
  const results = [];
  for (const model of models) {
    const costs: ByRuntime<number[]> = Object.fromEntries(RUNTIMES.map((name) => [name, []]));
    for (let round = 0; round < rounds; round++) {
      for (const runtime of RUNTIMES.filter((name) => costs[name])) {
        const result = await children.measureFresh(runtime, model, runs);
        if (result) costs[runtime]?.push(result[quantity]);
        else delete costs[runtime];
      }
    }
    results.push({ model, costs, ...comparison(costs, show) });
  }
  const table = [
    ["Model", ...COMPARISON_HEADINGS],
    ...results.map(({ model, cells }) => [model, ...cells]),
  ];
  return {
    results,
    report: {
      table,
      measurements: results.map(({ model, costs }) => ({ model, [quantity]: costs })),
    },
  };
}

export const start: Section = {
  title: "From process start to the first result",
  models: ["lenet", "squeezenet", "resnet-50"],

  async measure(children, models, { quick }) {
    const plan = {
      quantity: "milliseconds",
      rounds: quick ? 1 : 5,
      runs: 1,
      show: milliseconds,
    } as const;
    const { results, report } = await compareProcesses(children, models, plan);
    const verdicts = results.flatMap(({ model, web }) => {
      if (!START_TARGETS[model]) return [];
      const { text, isMet } = START_TARGETS[model];
      return judge(
        `the first result of ${model} comes ${text}`,
        web,
        isMet,
        (ratio) => `${times(ratio)} as fast`,
      );
    });
    return { ...report, verdicts };
  },
};

export const memory: Section = {
  title: "Peak memory",
  models: [...ZOO, ...HUB, ...DECODERS],

  async measure(children, models) {
    const show = (bytes: number) => figure(bytes / 1e6, " MB");
    const plan = { quantity: "peakBytes", rounds: 1, runs: MEMORY_RUNS, show } as const;
    const { results, report } = await compareProcesses(children, models, plan);
    const worst = Math.min(...results.map(({ web }) => web));
    const describe = () =>
      `at worst ${figure(100 / worst, "%")} of it, on ${results.find(({ web }) => web === worst)?.model}`;
    const scope = models.length === memory.models.length ? "every model" : "the chosen models";
    const target = `peak memory is below onnxruntime-web's on ${scope}`;
    return { ...report, verdicts: [judge(target, worst, (ratio) => ratio > 1, describe)] };
  },
};
