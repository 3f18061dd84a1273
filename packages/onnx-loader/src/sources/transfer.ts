import { throwIfAborted } from "@sardonyx/core/plugin";
import { Client } from "./client.ts";
import type { LoadOptions } from "./options.ts";

/** The requests, progress and cancelling of one load, which reads its files one after another. */
export class Transfer {
  readonly signal: AbortSignal | undefined;
  readonly cache: LoadOptions["cache"];
  readonly client: Client;
  /** Added to the message of a download that fails. */
  advice = "";
  readonly #onProgress: LoadOptions["onProgress"];
  #loaded = 0;
  #total: number | undefined;

  constructor(options: LoadOptions) {
    this.signal = options.signal;
    this.cache = options.cache;
    this.client = new Client(options);
    this.#onProgress = options.onProgress;
  }

  get loaded(): number {
    return this.#loaded;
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
