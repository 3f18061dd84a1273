import type { InferenceSession } from "sardonyx";
import { feedsOf } from "../runtimes.ts";
import { median } from "../statistics.ts";
import { int64Row } from "./decoders.ts";
import { openChecked } from "./lineup.ts";
import type { Job } from "./protocol.ts";
import { millisecondsOf } from "./timing.ts";

/** Below 128, the length of the checked data set, whose shape is no longer new. */
const LONGEST = 127;
/**
 * A session keeps far fewer plans than one sweep makes, so every shape is new again in the next.
 */
const SWEEPS = 4;

/**
 * Runs an encoder twice at each sequence length. What the first run takes longer is the cost of a
 * new shape.
 */
export async function planning(job: Job) {
  const sweeps: number[] = [];
  let nodes = 0;
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    // A session of its own, since the last one still has the plans for all these lengths.
    const [contender] = await openChecked(job);
    nodes = (contender.session as InferenceSession).explain().length;
    const costs: number[] = [];
    for (let length = LONGEST; length > 0; length--) {
      const ones = int64Row(Array(length).fill(1));
      const feeds = feedsOf(contender, [ones, ones]);
      const run = () => contender.run(feeds);
      costs.push((await millisecondsOf(run)) - (await millisecondsOf(run)));
    }
    sweeps.push(median(costs));
  }
  return { nodes, first: sweeps[0], later: median(sweeps.slice(1)) };
}
