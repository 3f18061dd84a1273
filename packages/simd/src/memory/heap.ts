import { SardonyxError } from "@sardonyx/core";
import type { Host } from "../host.ts";

const CACHE_LINE = 64;
/** Kernels load whole vectors, which may reach this far past the last buffer. */
const SPARE_BYTES = 1024;

export function alignedSize(bytes: number): number {
  return Math.ceil(bytes / CACHE_LINE) * CACHE_LINE;
}

export interface Allocation {
  readonly address: number;
  readonly bytes: number;
}

/** Hands out a host's memory. The kernels themselves never allocate. */
export class Heap {
  readonly limit: number;
  /** Whether packed weights are left out of what counts against the limit. */
  readonly exemptsWeights: boolean;
  weightBytes = 0;
  readonly #host: Host;
  /** In order of address, and never adjacent to one another or to the top. */
  readonly #holes: Allocation[] = [];
  #used = 0;
  #top: number;
  #words: Int32Array;

  constructor(host: Host, limit: number, exemptsWeights = false) {
    this.limit = limit;
    this.exemptsWeights = exemptsWeights;
    this.#host = host;
    this.#top = alignedSize(host.heapStart);
    this.#words = new Int32Array(host.buffer);
  }

  /** All of the memory, until the next allocation. */
  get words(): Int32Array {
    return this.#words;
  }

  bytesAt(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#words.buffer, address, length);
  }

  allocate(wanted: number): Allocation {
    const bytes = alignedSize(Math.max(wanted, 1));
    const counted = this.#used + (this.exemptsWeights ? 0 : this.weightBytes);
    if (counted + bytes > this.limit)
      throw this.#noRoom(bytes, `Option "memoryLimit" allows ${megabytes(this.limit)}.`);
    const allocation = this.#takeHole(bytes) ?? this.#extend(bytes);
    this.#used += bytes;
    return allocation;
  }

  /** The address of room that is never freed. The caller checks the limit, and adds to `weightBytes`. */
  allocateWeights(bytes: number): number {
    return this.#extend(bytes).address;
  }

  #takeHole(bytes: number): Allocation | undefined {
    let best = -1;
    for (const [index, hole] of this.#holes.entries()) {
      if (hole.bytes >= bytes && (best < 0 || hole.bytes < this.#holes[best].bytes)) best = index;
    }
    if (best < 0) return undefined;
    const hole = this.#holes[best];
    if (hole.bytes === bytes) this.#holes.splice(best, 1);
    else this.#holes[best] = { address: hole.address + bytes, bytes: hole.bytes - bytes };
    return { address: hole.address, bytes };
  }

  free(allocation: Allocation): void {
    let { address, bytes } = allocation;
    this.#used -= bytes;
    let index = this.#holes.findLastIndex((hole) => hole.address < address) + 1;
    const before = this.#holes[index - 1];
    if (this.#holes[index]?.address === address + bytes) bytes += this.#holes.splice(index, 1)[0].bytes;
    if (before && before.address + before.bytes === address) {
      this.#holes.splice(--index, 1);
      address = before.address;
      bytes += before.bytes;
    }
    if (address + bytes === this.#top) this.#top = address;
    else this.#holes.splice(index, 0, { address, bytes });
  }

  #extend(bytes: number): Allocation {
    const address = this.#top;
    const needed = address + bytes + SPARE_BYTES;
    if (needed > this.#words.byteLength) {
      if (!this.#host.grow(needed)) throw this.#noRoom(bytes, "Try smaller inputs or a smaller model.");
      this.#words = new Int32Array(this.#host.buffer);
    }
    this.#top += bytes;
    return { address, bytes };
  }

  #noRoom(bytes: number, advice: string): SardonyxError {
    const problem = `There is no room for ${megabytes(bytes)} more, beside the ${megabytes(this.#used + this.weightBytes)} in use.`;
    return new SardonyxError("OUT_OF_MEMORY", `${problem} ${advice}`);
  }
}

function megabytes(bytes: number): string {
  return `${Number((bytes / 1e6).toPrecision(3))} MB`;
}
