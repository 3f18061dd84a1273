// The entry of the children that are measured whole. Until then they load one runtime, and nothing else of weight.

import { existsSync, readFileSync } from "node:fs";
import process from "node:process";
import { ARRAYS, feedsOf, open, type Value } from "../runtimes.ts";
import { type Job, serve } from "./protocol.ts";

export interface FreshJob extends Job {
  /** Each is a file of raw elements. */
  readonly inputs: readonly (Omit<Value, "data"> & { readonly path: string })[];
  readonly runs: number;
  /** When the parent began to start this process, by `Date.now()`. */
  readonly started: number;
}

export interface FreshResult {
  readonly milliseconds: number;
  readonly peakBytes: number;
}

const LINUX_STATUS = "/proc/self/status";

/** On Linux, `maxRSS` starts from the size of the parent process. */
function peakKibibytes(): number {
  if (!existsSync(LINUX_STATUS)) return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(LINUX_STATUS, "utf8"))?.[1]);
}

serve(async ({ folder, threads, runtimes: [name], inputs, runs, started }: FreshJob): Promise<FreshResult> => {
  const contender = await open(name, folder, threads);
  const values = inputs.map(({ type, dims, path }) => {
    const { buffer } = new Uint8Array(readFileSync(path));
    return { type, dims, data: new ARRAYS[type](buffer) };
  });
  const feeds = feedsOf(contender, values);
  const outputs = await contender.run(feeds);
  const milliseconds = Date.now() - started;
  for (let run = 1; run < runs; run++) await contender.run(feeds);
  const peakBytes = 1024 * peakKibibytes();

  const { checkOutputs } = await import("../cases.ts");
  checkOutputs(contender, outputs, folder);
  return { milliseconds, peakBytes };
});
