// The requests that wait for one session, which runs one request or one batch at a time, oldest
// first.

import type { Tensor } from "@sardonyx/core";
import { nextTask } from "@sardonyx/core/plugin";
import type { Metrics } from "../metrics.ts";
import type { Batching } from "../options.ts";
import { abandoned } from "../refusal.ts";
import { type Batcher, keyOf, rowsOf } from "./batcher.ts";
import type { Job, Runner, Work } from "./job.ts";

export interface BatchPolicy extends Required<Batching> {
  readonly batcher: Batcher;
}

export class Queue {
  /** In the order of arrival, each with the key of the jobs that it can be joined with. */
  readonly #waiting = new Map<Job, string | undefined>();
  readonly #runner: Runner;
  readonly #metrics: Metrics;
  readonly #policy: BatchPolicy | undefined;
  #working: Promise<void> | undefined;
  #wake: (() => void) | undefined;
  #isClosing = false;

  constructor(runner: Runner, metrics: Metrics, policy?: BatchPolicy) {
    this.#runner = runner;
    this.#metrics = metrics;
    this.#policy = policy;
  }

  /** A job whose client goes away leaves the queue at once. */
  submit(work: Required<Work>): Promise<Tensor[]> {
    return new Promise((resolve, reject) => {
      if (work.signal.aborted) throw abandoned();
      const job: Job = { ...work, since: performance.now(), resolve, reject };
      work.signal.addEventListener("abort", () => this.#waiting.delete(job) && reject(abandoned()));
      this.#waiting.set(job, this.#policy && keyOf(job));
      this.#wake?.();
      this.#working ??= this.#work();
    });
  }

  /** From now on, no job waits for a batch to fill. */
  hurry(): void {
    this.#isClosing = true;
    this.#wake?.();
  }

  async #work(): Promise<void> {
    while (this.#waiting.size > 0) {
      const { jobs, patience } = this.#nextBatch();
      // Short runs never yield, and a queue of them would starve the health checks. After a long
      // one this is free.
      await (patience > 0 ? this.#sleep(patience) : Promise.all([nextTask(), this.#run(jobs)]));
    }
    this.#working = undefined;
  }

  /**
   * The oldest job with those that can join it, and how many milliseconds they may still wait for
   * more.
   */
  #nextBatch(): { jobs: Job[]; patience: number } {
    const [[oldest, key]] = this.#waiting;
    if (!this.#policy?.batcher.isOn || key === undefined) return { jobs: [oldest], patience: 0 };
    const { maxSize, delay } = this.#policy;
    const jobs: Job[] = [];
    let rows = 0;
    for (const [job, otherKey] of this.#waiting) {
      if (otherKey !== key) continue;
      rows += rowsOf(job);
      if (rows <= maxSize || job === oldest) jobs.push(job);
      if (rows >= maxSize) return { jobs, patience: 0 };
    }
    return { jobs, patience: this.#isClosing ? 0 : oldest.since + delay - performance.now() };
  }

  /** Ends early when a job arrives. */
  #sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = () => {
        clearTimeout(timer);
        this.#wake = undefined;
        resolve();
      };
      const timer = setTimeout(this.#wake, milliseconds);
    });
  }

  async #run(jobs: readonly Job[]): Promise<void> {
    for (const job of jobs) {
      this.#waiting.delete(job);
      this.#metrics.queueSeconds.observeSecondsSince(job.since);
    }
    try {
      await (this.#policy && jobs.length > 1
        ? this.#policy.batcher.run(jobs)
        : this.#runner.runAlone(jobs[0]));
    } catch (error) {
      // Whatever went wrong, no client is left waiting and the queue goes on.
      for (const job of jobs) job.reject(error);
    }
  }
}
