// What a run costs besides its arithmetic: a blocked event loop, and planning.

import { judge } from "../report/report.ts";
import { figure } from "../report/table.ts";
import { milliseconds, type Section } from "./section.ts";

const MOST_LATENESS = 50;
const MOST_MICROSECONDS_A_NODE = 10;

export const timer: Section = {
  title: "The latest that a 1 ms timer fires",
  models: ["resnet-50"],

  async measure(children, [model], options) {
    const table = [["Runtime", "Threads", "First run", "Later runs"]];
    const measurements = [];
    for (const runtime of ["sardonyx", "onnxruntime-web"] as const) {
      for (const threads of options.threads) {
        const late = await children.measure("timer", model, {
          runtimes: [runtime],
          threads,
          rounds: options.rounds,
        });
        table.push([runtime, `${threads}`, milliseconds(late?.first), milliseconds(late?.later)]);
        measurements.push({ model, runtime, threads, late });
      }
    }
    const own = measurements.filter(({ runtime }) => runtime === "sardonyx");
    const worst = Math.max(
      ...own.flatMap(({ late }) => (late ? [late.first, late.later] : Number.NaN)),
    );
    const target = `a timer is never over ${MOST_LATENESS} ms late during a ${model} run`;
    return {
      table,
      measurements,
      verdicts: [judge(target, worst, (late) => late <= MOST_LATENESS, milliseconds)],
    };
  },
};

export const planning: Section = {
  title: "Planning a new shape",
  models: ["minilm-narrow"],

  async measure(children, [model]) {
    const cost = await children.measure("planning", model, { runtimes: ["sardonyx"] });
    const [first, later] = cost
      ? [cost.first, cost.later].map((time) => (1000 * time) / cost.nodes)
      : [];
    const show = (value: number | undefined) => figure(value, " µs");
    const target = `a new shape costs under ${MOST_MICROSECONDS_A_NODE} µs a node, once the planner is compiled`;
    return {
      table: [
        ["Model", "Nodes after rewriting", "A node, in the first sweep", "A node, in later sweeps"],
        [model, `${cost?.nodes ?? "-"}`, show(first), show(later)],
      ],
      verdicts: [judge(target, later, (value) => value < MOST_MICROSECONDS_A_NODE, show)],
      measurements: [{ model, ...cost }],
    };
  },
};
