import type { Timing } from "../runtime/live-model.ts";
import { BACKEND_LABELS, BACKEND_NAMES, type BackendName } from "../runtime/names.ts";
import { element, fill, find } from "./dom.ts";
import { formatTime } from "./format.ts";
import { explain } from "./messages.ts";
import { watchForStall } from "./stall.ts";

export function describeBackends(backends: readonly BackendName[]): string {
  return backends.map((name) => BACKEND_LABELS[name]).join(" + ");
}

/** What every view has: a backend switch, the time per run, and a place for errors. */
export class RunBar {
  backend: BackendName = "wasm";
  readonly #time = element("strong");
  readonly #caption = element("span");
  readonly #stall = element("p", { class: "stall note", hidden: "" });
  readonly #error: HTMLElement;

  constructor(view: HTMLElement, onSwitch: () => void) {
    const choices = BACKEND_NAMES.map((name) => {
      const radio = element("input", {
        type: "radio",
        name: `${view.dataset.view}-backend`,
        value: name,
      });
      radio.checked = name === this.backend;
      radio.onchange = () => {
        this.backend = name;
        this.showTime(undefined);
        this.clearError();
        onSwitch();
      };
      return element("label", {}, radio, BACKEND_LABELS[name]);
    });
    const reload = element("button", { type: "button" }, "Reload");
    reload.onclick = () => location.reload();
    fill(this.#stall, "This is taking long. A download may have stalled.", reload);
    fill(
      find(view, ".run-bar"),
      element("div", { class: "switch", role: "radiogroup", "aria-label": "Backend" }, ...choices),
      element("p", { class: "time" }, this.#time, " ", this.#caption),
      this.#stall,
    );
    this.#error = find(view, ".run-error");
    this.showTime(undefined);
  }

  showTime(timing: Timing | undefined): void {
    this.#time.textContent = timing ? formatTime(timing.milliseconds) : "– ms";
    this.#caption.textContent = timing?.backends.length
      ? `per run on ${describeBackends(timing.backends)}`
      : "per run";
  }

  showError(error: unknown): void {
    this.#error.textContent = explain(error);
    this.showTime(undefined);
  }

  clearError(): void {
    this.#error.textContent = "";
  }

  /**
   * For a short call that may first download a model or a backend. It offers a way out if that
   * takes long.
   */
  watch<Result>(call: Promise<Result>): Promise<Result> {
    const showStall = (isStalled: boolean) => this.#stall.toggleAttribute("hidden", !isStalled);
    return watchForStall(() => call, showStall);
  }

  /**
   * Makes a function that starts `task` and shows its errors. Calls that come while it is busy
   * merge into one more run afterwards, so a slow backend never builds up a queue. An error stays
   * until a run succeeds, so the page holds still.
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
        try {
          await task();
          this.clearError();
        } catch (error) {
          this.showError(error);
        }
      }
      isBusy = false;
    };
  }
}
