// A shader cannot throw. The first one to meet a bad index leaves a record, which is read back with
// the next results.

import { COPY_DST, COPY_SRC, STORAGE } from "./flags.ts";
import type { Allocation, Memory } from "./memory.ts";

/**
 * The words are: whether it is taken, the check's number, the value's two halves, and the size that
 * it must be within.
 */
export const RECORD_BYTES = 20;

/** Throws the error for a value that a shader has reported. */
export type Check = (value: bigint, size: number) => void;

export class Faults {
  readonly #memory: Memory;
  /** The checks, by number, of each plan that has run since the record was last read. */
  #pending = new Set<ReadonlyMap<number, Check>>();
  #record: Allocation | undefined;
  #count = 0;

  constructor(memory: Memory) {
    this.#memory = memory;
  }

  get record(): Allocation {
    if (!this.#record || this.#record.isDestroyed) {
      this.#record = this.#memory.create(RECORD_BYTES, STORAGE | COPY_SRC | COPY_DST);
    }
    return this.#record;
  }

  get isPending(): boolean {
    return this.#pending.size > 0;
  }

  nextNumber(): number {
    this.#count = (this.#count + 1) % 2 ** 31;
    return this.#count;
  }

  expect(checks: ReadonlyMap<number, Check>): void {
    if (checks.size > 0) this.#pending.add(checks);
  }

  /**
   * For when the record is copied out and cleared. The result throws the fault that the copy holds,
   * if any.
   */
  collect(): (record: Uint8Array) => void {
    const pending = this.#pending;
    this.#pending = new Set();
    return ({ buffer, byteOffset }) => {
      const fields = new DataView(buffer, byteOffset);
      if (fields.getUint32(0, true) === 0) return;
      for (const checks of pending) {
        checks.get(fields.getInt32(4, true))?.(
          fields.getBigInt64(8, true),
          fields.getInt32(16, true),
        );
      }
    };
  }
}
