// The buffers of constants. Weights go from the model's file to the GPU a piece at a time, as they
// are: no kernel needs them in another layout.

import type { Tensor } from "@sardonyx/core";
import { readBytes } from "@sardonyx/core/internal";
import type { PlanRunOptions } from "@sardonyx/core/plugin";
import { COPY_DST, roundUp, STORAGE, UNIFORM } from "./flags.ts";
import { type Allocation, type Memory, writeBytes } from "./memory.ts";

const PIECE_BYTES = 2 ** 23;
/** The device holds a copy of what is written until its queue has taken it. */
const MOST_QUEUED_BYTES = 2 ** 26;

export interface Constant {
  readonly source: Tensor;
  readonly bytes: number;
  /** It lies in buffers of this many bytes, all but the last full. */
  readonly partBytes: number;
  readonly role: "weight" | "table" | "uniforms";
}

export function countParts({ bytes, partBytes }: Pick<Constant, "bytes" | "partBytes">): number {
  return Math.max(Math.ceil(bytes / partBytes), 1);
}

export class Constants {
  readonly #memory: Memory;
  readonly #parts = new Map<Constant, Allocation[]>();
  #queuedBytes = 0;

  constructor(memory: Memory) {
    this.#memory = memory;
  }

  isLoaded(constant: Constant): boolean {
    return this.#parts.get(constant)?.every(({ isDestroyed }) => !isDestroyed) ?? false;
  }

  bufferOf(constant: Constant, part: number): GPUBuffer {
    return (this.#parts.get(constant) as Allocation[])[part].buffer;
  }

  async load(constants: readonly Constant[], pause: PlanRunOptions["pause"]): Promise<void> {
    const largest = constants.reduce((most, { bytes }) => Math.max(most, bytes), 0);
    const piece = new Uint8Array(Math.min(largest, PIECE_BYTES));
    for (const constant of constants) {
      this.forget(constant);
      try {
        await this.#fill(constant, piece, pause);
      } catch (error) {
        this.forget(constant);
        throw error;
      }
    }
  }

  forget(constant: Constant): void {
    for (const part of this.#parts.get(constant) ?? []) this.#memory.destroy(part);
    this.#parts.delete(constant);
  }

  async #fill(
    constant: Constant,
    piece: Uint8Array,
    pause: PlanRunOptions["pause"],
  ): Promise<void> {
    const { source, bytes, partBytes, role } = constant;
    const parts: Allocation[] = [];
    this.#parts.set(constant, parts);
    while (parts.length < countParts(constant)) {
      const start = parts.length * partBytes;
      const length = Math.min(bytes - start, partBytes);
      const usage = COPY_DST | (role === "uniforms" ? UNIFORM : STORAGE);
      const part = this.#memory.create(roundUp(length || 1, 4), usage, {
        isWeight: role === "weight",
      });
      parts.push(part);
      for (let offset = 0; offset < length; offset += PIECE_BYTES) {
        const filled = piece.subarray(0, Math.min(length - offset, PIECE_BYTES));
        await readBytes(source, filled, start + offset);
        this.#memory.watch((device) => writeBytes(device, part.buffer, offset, filled), part);
        await this.#drain(filled.length);
        await pause();
      }
    }
  }

  async #drain(written: number): Promise<void> {
    this.#queuedBytes += written;
    if (this.#queuedBytes < MOST_QUEUED_BYTES) return;
    this.#queuedBytes = 0;
    const { queue } = this.#memory.context.device;
    this.#memory.watch(() => queue.submit([]));
    await queue.onSubmittedWorkDone();
  }
}
