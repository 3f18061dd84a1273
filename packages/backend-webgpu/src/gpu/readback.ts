import { SardonyxError } from "@sardonyx/core";
import { messageOf } from "@sardonyx/core/plugin";
import { type Faults, RECORD_BYTES } from "./faults.ts";
import { COPY_DST, MAP_MODE_READ, MAP_READ, roundUp } from "./flags.ts";
import type { Allocation, Memory } from "./memory.ts";

const LEAST_STAGING_BYTES = 4096;
/** Mapped ranges start at multiples of this. */
const ALIGNMENT = 8;

/** The start of a buffer. */
export interface Range {
  readonly buffer: GPUBuffer;
  readonly bytes: number;
}

/** Brings buffers to the host, many in one wait, and the record of faults with them. */
export class Readback {
  readonly #memory: Memory;
  readonly #faults: Faults;
  #staging: Allocation | undefined;

  constructor(memory: Memory, faults: Faults) {
    this.#memory = memory;
    this.#faults = faults;
  }

  /** How many bytes of tensors one `read` may take, though a single one is never too large. */
  get capacity(): number {
    return this.#memory.context.traits.bufferBytes / 2;
  }

  /** It rejects if any work before it has failed. One call must end before the next. */
  async read(wanted: readonly Range[]): Promise<Uint8Array[]> {
    if (!this.#faults.isPending) return this.#copyOut(wanted);
    const { record } = this.#faults;
    const range = { buffer: record.buffer, bytes: RECORD_BYTES };
    const fitsBeside = wanted.every(({ bytes }) => bytes <= this.capacity);
    const inspect = this.#faults.collect();
    const [copy, ...others] = await this.#copyOut(
      fitsBeside ? [range, ...wanted] : [range],
      record,
    );
    inspect(copy);
    return fitsBeside ? others : this.#copyOut(wanted);
  }

  async #copyOut(ranges: readonly Range[], cleared?: Allocation): Promise<Uint8Array[]> {
    const starts = [0];
    for (const { bytes } of ranges) {
      starts.push(roundUp(starts[starts.length - 1] + bytes, ALIGNMENT));
    }
    const total = starts[ranges.length];
    if (total === 0) return this.#memory.check().then(() => ranges.map(() => new Uint8Array()));

    const staging = this.#stagingFor(total);
    const mapping = this.#memory.watch((device) => {
      const encoder = device.createCommandEncoder();
      for (const [index, { buffer, bytes }] of ranges.entries()) {
        encoder.copyBufferToBuffer(buffer, 0, staging.buffer, starts[index], roundUp(bytes, 4));
      }
      if (cleared) encoder.clearBuffer(cleared.buffer);
      device.queue.submit([encoder.finish()]);
      return staging.buffer.mapAsync(MAP_MODE_READ, 0, total);
    }, cleared);
    try {
      await this.#arrival(mapping);
      const mapped = new Uint8Array(staging.buffer.getMappedRange(0, total));
      const copies = ranges.map(({ bytes }, index) =>
        mapped.slice(starts[index], starts[index] + bytes),
      );
      staging.buffer.unmap();
      return copies;
    } catch (error) {
      this.#memory.destroy(staging);
      throw error;
    }
  }

  /** A mapping that fails says less of the cause than the errors before it do. */
  async #arrival(mapping: Promise<unknown>): Promise<void> {
    const [outcome] = await Promise.allSettled([mapping]);
    if (outcome.status === "rejected") await this.#memory.context.isLost();
    await this.#memory.check();
    if (outcome.status === "fulfilled") return;
    const cause = outcome.reason;
    throw new SardonyxError(
      "BACKEND_FAILED",
      `WebGPU could not read a result: ${messageOf(cause)}`,
      { cause },
    );
  }

  #stagingFor(bytes: number): Allocation {
    const old = this.#staging;
    if (old && !old.isDestroyed && old.buffer.size >= bytes) return old;
    if (old) this.#memory.destroy(old);
    const roomy = Math.max(
      bytes < this.capacity ? roundUp(1.25 * bytes, ALIGNMENT) : bytes,
      LEAST_STAGING_BYTES,
    );
    this.#staging = this.#memory.create(roomy, MAP_READ | COPY_DST);
    return this.#staging;
  }
}
