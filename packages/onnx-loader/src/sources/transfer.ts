import { throwIfAborted } from "@sardonyx/core/plugin";
import type { LoadOptions } from "./options.ts";

/** The progress and cancelling of one load, which reads its files one after another. */
export class Transfer {
  readonly signal: AbortSignal | undefined;
  readonly #onProgress: LoadOptions["onProgress"];
  #loaded = 0;
  #total: number | undefined;

  constructor({ signal, onProgress }: LoadOptions) {
    this.signal = signal;
    this.#onProgress = onProgress;
  }

  begin(size: number | undefined): void {
    this.#total = size === undefined ? undefined : this.#loaded + size;
    this.advance(0);
  }

  advance(count: number): void {
    this.#loaded += count;
    if (this.#total !== undefined && this.#loaded > this.#total) this.#total = undefined;
    this.#onProgress?.({ loaded: this.#loaded, total: this.#total });
    throwIfAborted(this.signal);
  }

  /** Makes sure that a file's last report has `loaded` equal to `total`. */
  end(): void {
    if (this.#total !== this.#loaded) this.begin(0);
  }
}
