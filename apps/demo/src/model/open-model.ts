import type { Remote } from "comlink";
import { EngineWorker } from "../runtime/engine-worker.ts";
import type { Engines } from "../worker.ts";
import type { Summary } from "./engine.ts";
import type { ModelFiles } from "./files.ts";
import type { Needs } from "./load.ts";

/**
 * A model in a worker of its own, so that stopping it frees everything at once. A call after a stop
 * opens it again.
 */
export class OpenModel {
  readonly files: ModelFiles;
  #worker?: EngineWorker<"model">;

  constructor(files: ModelFiles) {
    this.files = files;
  }

  async open(): Promise<Summary | Needs> {
    const worker = new EngineWorker("model");
    this.#worker = worker;
    try {
      return await worker.call<Summary | Needs>((engine) => engine.open(this.files));
    } catch (error) {
      worker.stop("The model is not open.");
      throw error;
    }
  }

  async call<Result>(
    request: (engine: Remote<Engines["model"]>) => Promise<Result>,
  ): Promise<Result> {
    if (!this.#worker || this.#worker.isStopped) await this.open();
    return (this.#worker as EngineWorker<"model">).call(request);
  }

  stop(): void {
    this.#worker?.stop("Stopped.");
  }
}
