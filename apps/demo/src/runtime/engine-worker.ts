import { type Remote, wrap } from "comlink";
import type { Engines } from "../worker.ts";

/** The page's end of a worker that runs one engine. */
export class EngineWorker<Name extends keyof Engines> {
  readonly #worker = new Worker(WORKER_URL, { type: "module" });
  readonly #engine: Remote<Engines[Name]>;
  readonly #waiting = new Set<(reason: Error) => void>();
  #failure?: Error;

  constructor(name: Name) {
    const { port1, port2 } = new MessageChannel();
    this.#engine = wrap(port1);
    this.#worker.postMessage(name, [port2]);
    this.#worker.onerror = () => {
      this.stop(
        "The code that runs the model did not load, or has failed. Check your connection, and reload the page.",
      );
    };
  }

  get isStopped(): boolean {
    return this.#failure !== undefined;
  }

  /** Unlike a bare call to the engine, this settles even if the worker dies. */
  call<Result>(request: (engine: Remote<Engines[Name]>) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#waiting.add(reject);
      request(this.#engine)
        .then(resolve, reject)
        .finally(() => this.#waiting.delete(reject));
    });
  }

  /** Ends the worker at once, whatever it is doing. Calls then fail with the given message. */
  stop(message: string): void {
    this.#worker.terminate();
    this.#failure ??= new Error(message);
    for (const reject of this.#waiting) reject(this.#failure);
  }
}
