import type { Timing } from "../runtime/live-model.ts";
import { BACKEND_LABELS, BACKEND_NAMES, type BackendName } from "../runtime/names.ts";
import { element, fill, find } from "./dom.ts";
import { formatTime } from "./format.ts";

export function describeBackends(backends: readonly BackendName[]): string {
  return backends.map((name) => BACKEND_LABELS[name]).join(" + ");
}

/** What every view has: a backend switch, the time per run, and a place for errors. */
export class RunBar {
  backend: BackendName = "wasm";
  readonly #time = element("strong");
  readonly #caption = element("span");
  readonly #error: HTMLElement;

  constructor(view: HTMLElement, onSwitch: () => void) {
    const choices = BACKEND_NAMES.map((name) => {
      const radio = element("input", { type: "radio", name: `${view.dataset.view}-backend`, value: name });
      radio.checked = name === this.backend;
      radio.onchange = () => {
        this.backend = name;
        this.showTime(undefined);
        onSwitch();
      };
      return element("label", {}, radio, BACKEND_LABELS[name]);
    });
    fill(
      find(view, ".run-bar"),
      element("div", { class: "switch", role: "radiogroup", "aria-label": "Backend" }, ...choices),
      element("p", { class: "time" }, this.#time, " ", this.#caption),
    );
    this.#error = find(view, ".error");
    this.showTime(undefined);
  }

  showTime(timing: Timing | undefined): void {
    this.#time.textContent = timing ? formatTime(timing.milliseconds) : "– ms";
    this.#caption.textContent = timing?.backends.length ? `per run on ${describeBackends(timing.backends)}` : "per run";
  }

  showError(error: unknown): void {
    this.#error.textContent = error instanceof Error ? error.message : String(error);
    this.#error.scrollIntoView({ block: "nearest" });
    this.showTime(undefined);
  }

  clearError(): void {
    this.#error.textContent = "";
  }

  /**
   * Makes a function that starts `task` and shows its errors. Calls that come while it is busy merge into one more run
   * afterwards, so a slow backend never builds up a queue.
   */
  refresher(task: () => Promise<void>): () => Promise<void> {
    let isBusy = false;
    let isWanted = false;
    return async () => {
      isWanted = true;
      if (isBusy) return;
      isBusy = true;
      while (isWanted) {
        isWanted = false;
        this.clearError();
        await task().catch((error) => this.showError(error));
      }
      isBusy = false;
    };
  }
}
