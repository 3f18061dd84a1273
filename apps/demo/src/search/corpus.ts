import { find, passFocus } from "../ui/dom.ts";
import { linesOf } from "../ui/format.ts";
import { SENTENCES } from "./sentences.ts";

const KEY = "sardonyx-demo-sentences";
const SAMPLES = SENTENCES.join("\n");

/** A browser may refuse its storage, or have it full. The sentences then last until a reload. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** The sentences to search. The browser keeps the visitor's own for their next visit. */
export class Corpus {
  /** A new array after every edit. */
  sentences: readonly string[] = [];
  readonly #field: HTMLTextAreaElement;
  readonly #restore: HTMLElement;

  constructor(panel: HTMLDetailsElement, onChange: () => void) {
    this.#field = find(panel, "textarea");
    this.#restore = find(panel, "button");
    this.#field.value = withStorage((storage) => storage.getItem(KEY)) ?? SAMPLES;
    panel.open = this.#field.value !== SAMPLES;
    this.#read();

    this.#field.oninput = () => {
      withStorage((storage) => storage.setItem(KEY, this.#field.value));
      this.#read();
      onChange();
    };
    this.#restore.onclick = () => {
      withStorage((storage) => storage.removeItem(KEY));
      this.#field.value = SAMPLES;
      passFocus(this.#restore, find(panel, "summary"));
      this.#read();
      onChange();
    };
  }

  #read(): void {
    this.sentences = [...new Set(linesOf(this.#field.value))];
    this.#restore.hidden = this.#field.value === SAMPLES;
  }
}
