import type { InferenceSession } from "sardonyx";
import { readFeeds, runAndCheck } from "../cases.ts";
import type { Contender } from "../runtimes.ts";
import { sum } from "../statistics.ts";
import { byRuntime, openChecked } from "./lineup.ts";
import type { Job } from "./protocol.ts";
import { alternate, timeBlock } from "./timing.ts";

type RaceJob = Job & { readonly rounds: number };

const WARM_UP_ROUNDS = 3;
const PROFILES_A_ROUND = 10;

async function race(contenders: readonly Contender[], { folder, threads, rounds }: RaceJob) {
  const runs = contenders.map((contender) => {
    const feeds = readFeeds(contender, folder);
    return () => contender.run(feeds);
  });
  await alternate(runs, timeBlock, { rounds: WARM_UP_ROUNDS, threads: 1 });
  const times = await alternate(runs, timeBlock, { rounds, threads });
  // The timed runs replay a plan in optimised code, which the first one did not.
  for (const contender of contenders) await runAndCheck(contender, folder);
  return byRuntime(contenders, times);
}

/** Each runtime's milliseconds a run, round by round. */
export async function latency(job: RaceJob) {
  return race(await openChecked(job), job);
}

/** Adds Sardonyx's best time in the nodes alone, without copying feeds in and outputs out. */
export async function kernel(job: RaceJob) {
  const contenders = await openChecked(job);
  const times = await race(contenders, job);
  const session = contenders[0].session as InferenceSession;
  const feeds = readFeeds(contenders[0], job.folder);
  let best = Infinity;
  for (let count = 0; count < PROFILES_A_ROUND * job.rounds; count++) {
    const nodes = await session.profile(feeds);
    best = Math.min(best, sum(nodes.map(({ milliseconds }) => milliseconds)));
  }
  return { times, best };
}
