import { find, passFocus } from "../../ui/dom.ts";

/** Each is also a class of the view while it lasts. */
const ACTIVITIES = ["opening", "running"] as const;
const STALLED = "This is taking long. If a download has stalled, stop it and try again.";

/** The floating notice with the Stop button. */
export class Working {
  readonly #view: HTMLElement;
  readonly #notice: HTMLElement;
  #isStalled = false;

  constructor(view: HTMLElement, onStop: () => void) {
    this.#view = view;
    this.#notice = find(view, ".working");
    find(this.#notice, "button").onclick = onStop;
  }

  set(activity: (typeof ACTIVITIES)[number], isOn: boolean): void {
    const { classList } = this.#view;
    classList.toggle(activity, isOn);
    const isIdle = !ACTIVITIES.some((name) => classList.contains(name));
    const heir = classList.contains("loaded") ? "[type=submit]" : ".dropzone [type=file]";
    if (isIdle) passFocus(this.#notice, find(this.#view, heir));
    this.#notice.hidden = isIdle;
    this.#showText();
  }

  setStalled(isStalled: boolean): void {
    this.#isStalled = isStalled;
    this.#showText();
  }

  #showText(): void {
    const activity = this.#view.classList.contains("opening") ? "Opening…" : "Working…";
    find(this.#notice, "span").textContent = this.#isStalled ? STALLED : activity;
  }
}
