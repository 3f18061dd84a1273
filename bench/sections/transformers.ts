// Unmodified Transformers.js, on `sardonyx/ort` and on onnxruntime-node. The task and the processes
// are test/models's.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../child/protocol.ts";
import { alternate } from "../child/timing.ts";
import { CHILD_ENVIRONMENT, checkPython, installPeer } from "../models.ts";
import { type Options, ROOT } from "../options.ts";
import { times } from "../report/table.ts";
import { median, medianRatio } from "../statistics.ts";
import { milliseconds, type Section } from "./section.ts";

const DTYPES: Record<string, string> = { distilgpt2: "fp32", "distilgpt2-int8": "q8" };

interface Pipeline extends Disposable {
  run(): Promise<{ readonly milliseconds: number; readonly exact: readonly string[] }>;
}

const folderOf = ({ cache }: Options) => join(cache, "transformers");

/** Where two runtimes' words first differ, counted from 1. */
export function agreement<T>(own: readonly T[], peer: readonly T[]): string {
  const longer = own.length > peer.length ? own : peer;
  const index = longer.findIndex((_, position) => own[position] !== peer[position]);
  return index < 0 ? "same" : `differ from word ${index + 1}`;
}

async function race(model: string, threads: number, options: Options) {
  const { bunHost } = await import(join(ROOT, "test/models/hosts.js"));
  const sessionOptions = {
    executionProviders: ["cpu"],
    intraOpNumThreads: threads,
    logSeverityLevel: 3,
  };
  const job = {
    name: "distilgpt2",
    dtype: DTYPES[model],
    folder: folderOf(options),
    sessionOptions,
  };
  using own: Pipeline = await bunHost.open("sardonyx/ort", job);
  using peer: Pipeline = await bunHost.open("onnxruntime-node", job);
  const words = agreement((await own.run()).exact, (await peer.run()).exact);
  const turn = async (pipeline: Pipeline) => (await pipeline.run()).milliseconds;
  return { words, rounds: await alternate([own, peer], turn, { rounds: options.rounds, threads }) };
}

export const transformers: Section = {
  title: "Text generation through Transformers.js",
  models: Object.keys(DTYPES),

  prepare(_, options) {
    installPeer(join(ROOT, "examples/transformers"));
    if (existsSync(join(folderOf(options), "distilgpt2/.complete"))) return;
    checkPython(options.python);
    const args = [join(ROOT, "test/models/make.py"), folderOf(options), "distilgpt2"];
    spawnSync(options.python, args, { env: CHILD_ENVIRONMENT, stdio: ["ignore", 2, 2] });
  },

  async measure(children, models, options) {
    const table = [["Model", "Threads", "Sardonyx", "onnxruntime-node", "vs node", "Words"]];
    const notes = options.host === "bun" ? [] : ["This table is always measured on Bun"];
    const measurements = [];
    for (const threads of options.threads) {
      for (const model of models) {
        try {
          const { words, rounds } = await race(model, threads, options);
          const medians = rounds.map((costs) => milliseconds(median(costs)));
          table.push([
            model,
            `${threads}`,
            ...medians,
            times(medianRatio(rounds[1], rounds[0])),
            words,
          ]);
          measurements.push({ model, threads, milliseconds: rounds });
        } catch (error) {
          children.failed = true;
          notes.push(`${model}: ${messageOf(error).replace(/\.$/, "")}`);
        }
      }
    }
    return { table, notes, measurements };
  },
};
