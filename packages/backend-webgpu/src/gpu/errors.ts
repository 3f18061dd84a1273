// WebGPU does not throw. It drops invalid work, and tells of that later, so results are trusted
// only after a `check`.

import { SardonyxError } from "@sardonyx/core";
import type { Context } from "./context.ts";

const FILTERS: readonly GPUErrorFilter[] = ["validation", "out-of-memory"];

function toSardonyxError(filter: GPUErrorFilter, cause: GPUError): SardonyxError {
  if (filter === "validation") {
    return new SardonyxError("BACKEND_FAILED", `WebGPU refused: ${cause.message}`, { cause });
  }
  return new SardonyxError(
    "OUT_OF_MEMORY",
    "The GPU has no more memory. Use smaller inputs, or another backend.",
    {
      cause,
    },
  );
}

/**
 * The errors of one session's work. The device may have other users, so no scope stays open across
 * a wait.
 */
export class ErrorScopes {
  readonly #context: Context;
  #verdicts: Promise<unknown> = Promise.resolve();
  #error: SardonyxError | undefined;

  constructor(context: Context) {
    this.#context = context;
  }

  watch<T>(work: () => T, onFailure: () => void): T {
    const { device } = this.#context;
    for (const filter of FILTERS) device.pushErrorScope(filter);
    try {
      return work();
    } finally {
      const verdicts = FILTERS.toReversed().map(async (filter) => {
        // Some hosts reject once the device is lost, which `check` reports.
        const error = await device.popErrorScope().catch(() => null);
        if (!error) return;
        onFailure();
        // A buffer that could not be made also makes its uses invalid.
        if (!this.#error || filter === "out-of-memory") {
          this.#error = toSardonyxError(filter, error);
        }
      });
      this.#verdicts = Promise.all([this.#verdicts, ...verdicts]).then(() => undefined);
    }
  }

  /** Rejects if any work that was watched since the last check has failed. */
  async check(): Promise<void> {
    await this.#verdicts;
    const error = this.#error;
    this.#error = undefined;
    this.#context.checkAlive();
    if (error) throw error;
  }
}
