import { SardonyxError } from "@sardonyx/core";
import { type Allocation, alignedSize, type HostMemory } from "./host-memory.ts";

export { type Allocation, alignedSize } from "./host-memory.ts";

/**
 * What one session holds of a host's memory, within its limit. The kernels themselves never
 * allocate.
 */
export class Heap {
  readonly limit: number;
  /** Whether packed weights are left out of what counts against the limit. */
  readonly exemptsWeights: boolean;
  weightBytes = 0;
  readonly #memory: HostMemory;
  /** The size of each allocation, by its address. */
  readonly #held = new Map<number, number>();
  #used = 0;

  constructor(memory: HostMemory, limit: number, exemptsWeights = false) {
    this.limit = limit;
    this.exemptsWeights = exemptsWeights;
    this.#memory = memory;
  }

  /** All of the memory, until the next allocation or wait. */
  get words(): Int32Array {
    return this.#memory.words;
  }

  get highWater(): number {
    return this.#memory.highWater;
  }

  get heldBytes(): number {
    return this.#used + this.weightBytes;
  }

  bytesAt(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#memory.buffer, address, length);
  }

  get buffer(): ArrayBufferLike {
    return this.#memory.buffer;
  }

  allocate(wanted: number): Allocation {
    const bytes = alignedSize(Math.max(wanted, 1));
    const counted = this.#used + (this.exemptsWeights ? 0 : this.weightBytes);
    if (counted + bytes > this.limit) {
      throw this.#noRoom(bytes, `Option "memoryLimit" allows ${megabytes(this.limit)}.`);
    }
    const allocation = this.#take(bytes);
    this.#used += bytes;
    return allocation;
  }

  /**
   * The address of room that lasts as long as the session. The caller checks the limit, and adds to
   * `weightBytes`.
   */
  allocateWeights(bytes: number): number {
    return this.#take(alignedSize(Math.max(bytes, 1))).address;
  }

  /** Frees an allocation, or all of it after its first `kept` bytes, which are an aligned size. */
  free({ address, bytes }: Allocation, kept = 0): void {
    // After `clear`, the same address may be another session's.
    if (kept === bytes || !this.#held.delete(address)) return;
    if (kept > 0) this.#held.set(address, kept);
    this.#used -= bytes - kept;
    this.#memory.free({ address: address + kept, bytes: bytes - kept });
  }

  /** Gives everything back, for the other sessions in the memory. */
  clear(): void {
    for (const [address, bytes] of this.#held) this.#memory.free({ address, bytes });
    this.#held.clear();
  }

  #take(bytes: number): Allocation {
    const allocation = this.#memory.take(bytes);
    if (!allocation) throw this.#noRoom(bytes, "Try smaller inputs or a smaller model.");
    this.#held.set(allocation.address, bytes);
    return allocation;
  }

  #noRoom(bytes: number, advice: string): SardonyxError {
    const problem = `There is no room for ${megabytes(bytes)} more, beside the ${megabytes(this.heldBytes)} in use.`;
    return new SardonyxError("OUT_OF_MEMORY", `${problem} ${advice}`);
  }
}

function megabytes(bytes: number): string {
  return `${Number((bytes / 1e6).toPrecision(3))} MB`;
}
