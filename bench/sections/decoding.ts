import { DECODERS } from "../models.ts";
import { judge } from "../report/report.ts";
import { figure, times } from "../report/table.ts";
import { type ByRuntime, RUNTIMES } from "../runtimes.ts";
import { COMPARISON_HEADINGS, comparison, onThreads, type Section } from "./section.ts";

const [NEW_TOKENS, QUICK_TOKENS] = [128, 16];
/** For all the runtimes together, in one row. */
const TIME_LIMIT_SECONDS = 45;
const [FLOAT_TARGET, QUANTISED_TARGET] = [1.1, 1.5];

type Decoded = ByRuntime<{ readonly tokens: readonly number[]; readonly milliseconds: number }>;

/** Where two runtimes' tokens first differ, counted from 1. */
export function agreement(own: readonly number[] | undefined, peer: readonly number[] | undefined): string {
  if (!own || !peer) return "unknown";
  const index = own.findIndex((token, position) => token !== peer[position]);
  return index < 0 ? "same" : `part at ${index + 1}`;
}

function summarise(model: string, threads: number, decoded: Decoded) {
  const [own, ...peers] = RUNTIMES.map((name) => decoded[name]?.tokens);
  const count = own?.length ?? 0;
  const costs = Object.fromEntries(Object.entries(decoded).map(([name, { milliseconds }]) => [name, [milliseconds]]));
  const { web, cells } = comparison(costs, (milliseconds) => figure((1000 * count) / milliseconds, "/s"));
  const row = [model, `${threads}`, `${count}`, ...cells, peers.map((peer) => agreement(own, peer)).join(", ")];

  const least = /-(int8|q4)$/.test(model) ? QUANTISED_TARGET : FLOAT_TARGET;
  const target = `${model} decodes at least ${least} times as fast as onnxruntime-web ${onThreads(threads)}`;
  const describe = () => `${times(web)} over ${count} tokens`;
  const verdict = judge(target, web, (ratio) => ratio >= least, describe);
  return { count, row, verdict, bar: { label: `${model} decoding`, threads, ratio: web } };
}

export const decoding: Section = {
  title: "Decoding, in tokens a second",
  models: DECODERS,

  async measure(children, models, options) {
    const settings = { tokens: options.quick ? QUICK_TOKENS : NEW_TOKENS, milliseconds: 1000 * TIME_LIMIT_SECONDS };
    const measurements = [];
    for (const threads of options.threads) {
      for (const model of models) {
        measurements.push({
          model,
          threads,
          decoded: await children.measure("decoding", model, { ...settings, threads }),
        });
      }
    }
    const results = measurements.map(({ model, threads, decoded = {} }) => summarise(model, threads, decoded));
    const wasCut = results.some(({ count }) => count > 0 && count < settings.tokens);
    const cut = `Rows with fewer than ${settings.tokens} tokens reached ${TIME_LIMIT_SECONDS} s, where all runtimes stop`;
    const headings = ["Model", "Threads", "Tokens", ...COMPARISON_HEADINGS, "Tokens vs web, node"];
    return {
      table: [headings, ...results.map(({ row }) => row)],
      notes: wasCut ? [cut] : [],
      verdicts: results.map(({ verdict }) => verdict),
      bars: results.map(({ bar }) => bar),
      measurements,
    };
  },
};
