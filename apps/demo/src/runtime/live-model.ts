import type { Feeds, Graph, InferenceSession, Tensor } from "@sardonyx/core";
import { backendsOf, createSession } from "./backends.ts";
import type { BackendName } from "./names.ts";

export interface Timing {
  /** Of one run, with its copies in and out. */
  readonly milliseconds: number;
  readonly backends: readonly BackendName[];
}

interface TimedRun {
  readonly outputs: Record<string, Tensor>;
  readonly timing: Timing;
}

/**
 * A model with one session, which lives until another backend is chosen. Its calls must not
 * overlap.
 */
export class LiveModel {
  readonly #model: Graph;
  #live?: {
    readonly choice: BackendName;
    readonly session: InferenceSession;
    readonly backends: BackendName[];
  };

  constructor(model: Graph) {
    this.#model = model;
  }

  async sessionOn(choice: BackendName): Promise<InferenceSession> {
    if (this.#live?.choice !== choice) {
      await this.#release();
      const session = await createSession(this.#model, choice);
      this.#live = { choice, session, backends: backendsOf(session) };
    }
    return this.#live.session;
  }

  /** Runs once, and again until `budget` milliseconds have passed. The time is the mean. */
  async run(choice: BackendName, feeds: Feeds, budget = 0): Promise<TimedRun> {
    const session = await this.sessionOn(choice);
    const start = performance.now();
    for (let runs = 1; ; runs++) {
      const outputs = await session.run(feeds);
      const elapsed = performance.now() - start;
      if (elapsed < budget) continue;
      return {
        outputs,
        timing: { milliseconds: elapsed / runs, backends: this.#live?.backends ?? [] },
      };
    }
  }

  /**
   * Like `run`, but warmed up first. Browsers blur their clocks, so one short run cannot be timed
   * alone.
   */
  async measure(choice: BackendName, feeds: Feeds, budget: number): Promise<TimedRun> {
    await this.run(choice, feeds, budget / 2);
    return this.run(choice, feeds, budget);
  }

  async #release(): Promise<void> {
    const session = this.#live?.session;
    this.#live = undefined;
    await session?.release();
  }
}
