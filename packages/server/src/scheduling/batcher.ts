// Runs several requests as one, where each then gets the answer that it would get alone.

import type { InferenceSession, Tensor } from "@sardonyx/core";
import { findRowMixer } from "@sardonyx/core/internal";
import { describeType, formatDims, nextTask, quote } from "@sardonyx/core/plugin";
import type { Job, Runner, Work } from "./job.ts";
import { agreeButForRounding, areIdentical, joinRows, takeRows } from "./rows.ts";

/** How many batches must agree with their requests' own runs before an output is trusted. */
const TRIALS = 3;

/** Why a model cannot be batched, where that shows without running it. */
export function findObstacle(session: InferenceSession): string | undefined {
  const fixed = session.inputs.find(({ dims }) => dims && typeof dims[0] !== "string");
  if (fixed) {
    return `its input ${quote(fixed.name)} is ${describeType(fixed)}, with no first axis that may vary`;
  }
  const mixer = findRowMixer(session);
  return (
    mixer && `${mixer} takes one scale from all rows, so requests would change each other's answers`
  );
}

export function rowsOf({ feeds }: Work): number {
  const [first] = feeds.values();
  return first?.dims[0] ?? 0;
}

/**
 * Jobs with the same key can be joined. One whose inputs disagree on the number of rows has none.
 */
export function keyOf(work: Work): string | undefined {
  const rows = rowsOf(work);
  const feeds = [...work.feeds];
  if (rows === 0 || feeds.some(([, { dims }]) => dims[0] !== rows)) return undefined;
  const rowShapes = feeds.map(([name, { dims }]) => JSON.stringify([name, dims.slice(1)]));
  return rowShapes.sort().join() + JSON.stringify(work.outputs);
}

function haveSameFeeds(a: Work, b: Work): boolean {
  return [...a.feeds].every(([name, tensor]) => areIdentical(tensor, b.feeds.get(name) as Tensor));
}

export class Batcher {
  /** It turns false, for good, once the model shows that its rows depend on one another. */
  isOn = true;
  readonly #runner: Runner;
  readonly #onGiveUp: (reason: string) => void;
  readonly #trialsByOutput = new Map<string, number>();

  constructor(runner: Runner, onGiveUp: (reason: string) => void) {
    this.#runner = runner;
    this.#onGiveUp = onGiveUp;
  }

  /** Settles jobs that have the same key. */
  async run(jobs: readonly Job[]): Promise<void> {
    if (jobs[0].outputs.some((name) => this.#trialsOf(name) < TRIALS)) return this.#runTrial(jobs);
    const shares = await this.#runJoined(jobs);
    if (shares) for (const [index, job] of jobs.entries()) job.resolve(shares[index]);
    else await this.#runEach(jobs);
  }

  #trialsOf(output: string): number {
    return this.#trialsByOutput.get(output) ?? 0;
  }

  #giveUp(reason: string): void {
    this.isOn = false;
    this.#onGiveUp(reason);
  }

  async #runEach(jobs: readonly Job[]): Promise<(Tensor[] | undefined)[]> {
    const results = [];
    for (const job of jobs) {
      results.push(await this.#runner.runAlone(job));
      await nextTask();
    }
    return results;
  }

  /**
   * Each job's share of the results. Undefined if the run fails, which may be the fault of only one
   * of them.
   */
  async #runJoined(jobs: readonly Job[]): Promise<Tensor[][] | undefined> {
    const { feeds, outputs } = jobs[0];
    const rows = jobs.reduce((total, job) => total + rowsOf(job), 0);
    let results: Tensor[];
    try {
      const joined = new Map<string, Tensor>();
      for (const name of feeds.keys()) {
        joined.set(name, await joinRows(jobs.map((job) => job.feeds.get(name) as Tensor)));
      }
      results = await this.#runner.run({ feeds: joined, outputs }, jobs.length);
    } catch {
      return undefined;
    }
    const odd = results.findIndex(({ dims }) => dims[0] !== rows);
    if (odd >= 0) {
      this.#giveUp(
        `output ${quote(outputs[odd])} has shape ${formatDims(results[odd].dims)} for ${rows} rows`,
      );
      return undefined;
    }
    let first = 0;
    return jobs.map((job) => {
      const share = results.map((result) => takeRows(result, first, rowsOf(job)));
      first += rowsOf(job);
      return share;
    });
  }

  /**
   * Answers each job from a run of its own, and then sees whether a batch would have given the
   * same.
   */
  async #runTrial(jobs: readonly Job[]): Promise<void> {
    const alone = await this.#runEach(jobs);
    // Equal requests would agree even in a model that mixes its rows.
    if (alone.includes(undefined) || jobs.every((job) => haveSameFeeds(job, jobs[0]))) return;
    const shares = await this.#runJoined(jobs);
    if (!shares) {
      return this.isOn ? this.#giveUp("requests that run alone fail together") : undefined;
    }
    for (const [position, name] of jobs[0].outputs.entries()) {
      const agrees = alone.every(
        (own, index) => own && agreeButForRounding(own[position], shares[index][position]),
      );
      if (!agrees) {
        return this.#giveUp(`output ${quote(name)} depends on the other rows of a batch`);
      }
      this.#trialsByOutput.set(name, this.#trialsOf(name) + 1);
    }
  }
}
