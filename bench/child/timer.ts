import { setTimeout as sleep } from "node:timers/promises";
import { checkOutputs, readFeeds } from "../cases.ts";
import { open } from "../runtimes.ts";
import type { Job } from "./protocol.ts";

const INTERVAL_MILLISECONDS = 1;

/** How late, at worst, a repeating timer fires while the work goes on. */
async function worstLateness<T>(work: () => Promise<T>): Promise<[number, T]> {
  let worst = 0;
  let last = performance.now();
  const tick = () => {
    const now = performance.now();
    worst = Math.max(worst, now - last - INTERVAL_MILLISECONDS);
    last = now;
  };
  const interval = setInterval(tick, INTERVAL_MILLISECONDS);
  const result = await work();
  // The tick that is still due counts too. It is the only one of a run that never yields.
  tick();
  clearInterval(interval);
  return [worst, result];
}

/** The worst lateness in a session's first run, which plans and compiles, and in the later ones. */
export async function timer({
  folder,
  threads,
  runtimes: [name],
  rounds,
}: Job & { readonly rounds: number }) {
  const contender = await open(name, folder, threads);
  const feeds = readFeeds(contender, folder);
  const delays: number[] = [];
  while (delays.length <= rounds) {
    await sleep(INTERVAL_MILLISECONDS);
    const [delay, outputs] = await worstLateness(() => contender.run(feeds));
    checkOutputs(contender, outputs, folder);
    delays.push(delay);
  }
  const [first, ...later] = delays;
  return { first, later: Math.max(...later) };
}
