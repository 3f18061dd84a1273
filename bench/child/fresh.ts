// The entry of the children that are measured whole. Until then they load one runtime, and nothing
// else of weight.

import { readFileSync } from "node:fs";
import { ARRAYS, feedsOf, open, type Value } from "../runtimes.ts";
import { peakResidentBytes } from "./peak.ts";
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

serve(
  async ({
    folder,
    threads,
    runtimes: [name],
    inputs,
    runs,
    started,
  }: FreshJob): Promise<FreshResult> => {
    const contender = await open(name, folder, threads);
    const values = inputs.map(({ type, dims, path }) => {
      const { buffer } = new Uint8Array(readFileSync(path));
      return { type, dims, data: new ARRAYS[type](buffer) };
    });
    const feeds = feedsOf(contender, values);
    const outputs = await contender.run(feeds);
    const milliseconds = Date.now() - started;
    for (let run = 1; run < runs; run++) await contender.run(feeds);
    const peakBytes = peakResidentBytes();

    const { checkOutputs } = await import("../cases.ts");
    checkOutputs(contender, outputs, folder);
    return { milliseconds, peakBytes };
  },
);
