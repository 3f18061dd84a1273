import { proxy } from "comlink";
import { EngineWorker } from "../runtime/engine-worker.ts";
import { find, passFocus } from "../ui/dom.ts";
import { formatBytes } from "../ui/format.ts";
import { explain } from "../ui/messages.ts";
import { watchForStall } from "../ui/stall.ts";
import type { Progress } from "./engine.ts";
import { isModelCached } from "./hub.ts";

export interface LoadedModel {
  readonly worker: EngineWorker<"search">;
  /** Where it came from, in words. */
  readonly origin: string;
}

/**
 * The panel that downloads the model. Each attempt has a worker of its own, so a cancel leaves
 * nothing behind.
 */
export class Download {
  readonly #panel: HTMLElement;
  readonly #start: HTMLElement;
  readonly #cancel: HTMLElement;
  readonly #progress: HTMLProgressElement;
  readonly #onLoad: (model: LoadedModel) => void;
  #attempt?: EngineWorker<"search">;

  constructor(panel: HTMLElement, onLoad: (model: LoadedModel) => void) {
    this.#panel = panel;
    this.#start = find(panel, ".primary");
    this.#cancel = find(panel, ".cancel");
    this.#progress = find(panel, "progress");
    this.#onLoad = onLoad;
    this.#start.onclick = () => {
      if (this.#start.ariaDisabled !== "true") this.start();
    };
    this.#cancel.onclick = () => this.#giveUp("Download the model", "");
  }

  async start(): Promise<void> {
    this.#attempt?.stop("The download began again.");
    const worker = new EngineWorker("search");
    this.#attempt = worker;
    this.#showAttempt(true, "");
    this.#showProgress({ loaded: 0 });
    try {
      const origin = (await isModelCached()) ? "this browser’s cache" : "the Hugging Face Hub";
      await this.#load(worker);
      this.#onLoad({ worker, origin });
    } catch (error) {
      if (worker === this.#attempt) this.#giveUp("Try again", explain(error));
    }
  }

  #load(worker: EngineWorker<"search">): Promise<void> {
    const load = (alive: () => void) => {
      const onProgress = (progress: Progress) => {
        alive();
        if (worker === this.#attempt) this.#showProgress(progress);
      };
      return worker.call((engine) => engine.load(proxy(onProgress)));
    };
    return watchForStall(load, (isStalled) => {
      if (worker === this.#attempt) this.#showStall(isStalled);
    });
  }

  #giveUp(offer: string, problem: string): void {
    this.#attempt?.stop("The download was given up.");
    this.#attempt = undefined;
    passFocus(this.#cancel, this.#start);
    this.#showAttempt(false, problem);
    this.#start.textContent = offer;
  }

  #showAttempt(isUnderWay: boolean, problem: string): void {
    // A button that is truly disabled would lose the focus.
    this.#start.ariaDisabled = `${isUnderWay}`;
    this.#cancel.hidden = !isUnderWay;
    this.#progress.hidden = !isUnderWay;
    find(this.#panel, ".error").textContent = problem;
  }

  #showStall(isStalled: boolean): void {
    this.#showAttempt(
      true,
      isStalled ? "The download has stalled. You can wait, try again, or cancel it." : "",
    );
    if (!isStalled) return;
    this.#start.ariaDisabled = "false";
    this.#start.textContent = "Try again";
  }

  #showProgress({ loaded, total }: Progress): void {
    if (total) this.#progress.value = loaded / total;
    else this.#progress.removeAttribute("value");
    const amount = total ? `${formatBytes(loaded)} of ${formatBytes(total)}` : formatBytes(loaded);
    this.#start.textContent = loaded === 0 ? "Starting…" : amount;
  }
}
