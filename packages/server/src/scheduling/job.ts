import type { InferenceSession, Tensor } from "@sardonyx/core";
import { promiseUnchanging } from "@sardonyx/core/internal";
import type { Metrics } from "../metrics.ts";
import { asTensor } from "../protocol/class-scores.ts";
import { Refusal } from "../refusal.ts";

export interface Work {
  readonly feeds: ReadonlyMap<string, Tensor>;
  readonly outputs: readonly string[];
  readonly signal?: AbortSignal;
}

/** One request's work, and where its outcome goes. */
export interface Job extends Work {
  /** When it joined the queue. */
  readonly since: number;
  resolve(results: Tensor[]): void;
  reject(error: unknown): void;
}

/** Runs one session, and keeps the figures. Results are in the order of the work's outputs. */
export class Runner {
  readonly #session: InferenceSession;
  readonly #metrics: Metrics;
  readonly #timeout: number;

  constructor(session: InferenceSession, metrics: Metrics, timeout: number) {
    this.#session = session;
    this.#metrics = metrics;
    this.#timeout = timeout;
  }

  async run(work: Work, requests: number): Promise<Tensor[]> {
    const start = performance.now();
    const results = await this.#runInTime(work);
    this.#metrics.runSeconds.observeSecondsSince(start);
    this.#metrics.requestsPerRun.observe(requests);
    return work.outputs.map((name) => asTensor(results[name]));
  }

  async #runInTime({ feeds, outputs, signal }: Work): Promise<Record<string, unknown>> {
    // Otherwise the run would start by copying them all, in one turn of the event loop.
    for (const feed of feeds.values()) promiseUnchanging(feed);
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.#timeout);
    try {
      const either = signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal;
      return await this.#session.run(Object.fromEntries(feeds), { outputs, signal: either });
    } catch (error) {
      throw deadline.signal.aborted
        ? new Refusal(504, `The run took over ${this.#timeout} ms.`)
        : error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Settles the job. Resolves to its results, or to undefined if it failed. */
  async runAlone(job: Job): Promise<Tensor[] | undefined> {
    try {
      const results = await this.run(job, 1);
      job.resolve(results);
      return results;
    } catch (error) {
      job.reject(error);
      return undefined;
    }
  }
}
