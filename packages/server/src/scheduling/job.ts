import type { InferenceSession, Tensor } from "@sardonyx/core";
import type { Metrics } from "../metrics.ts";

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

  constructor(session: InferenceSession, metrics: Metrics) {
    this.#session = session;
    this.#metrics = metrics;
  }

  async run({ feeds, outputs, signal }: Work, requests: number): Promise<Tensor[]> {
    const start = performance.now();
    const results = await this.#session.run(Object.fromEntries(feeds), { outputs, signal });
    this.#metrics.runSeconds.observeSecondsSince(start);
    this.#metrics.requestsPerRun.observe(requests);
    return outputs.map((name) => results[name]);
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
