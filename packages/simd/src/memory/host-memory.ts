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

/**
 * Knows which parts of a host's memory are free. It starts with all of it, whatever was there
 * before.
 */
export class HostMemory {
  readonly host: Host;
  /** All of the memory, until it next grows. */
  buffer: ArrayBufferLike;
  words: Int32Array;
  /** The highest that the top has been. The pages above it have never been touched. */
  highWater = 0;
  /** In order of address, and never adjacent to one another or to the top. */
  readonly #holes: Allocation[] = [];
  #top: number;

  constructor(host: Host) {
    this.host = host;
    this.buffer = host.buffer;
    this.words = new Int32Array(host.buffer);
    this.#top = alignedSize(host.heapStart);
  }

  /** `bytes` is an aligned size. Undefined if the memory cannot grow so far. */
  take(bytes: number): Allocation | undefined {
    return this.#takeHole(bytes) ?? this.#extend(bytes);
  }

  free({ address, bytes }: Allocation): void {
    let index = this.#holes.findLastIndex((hole) => hole.address < address) + 1;
    const before = this.#holes[index - 1];
    if (this.#holes[index]?.address === address + bytes) {
      bytes += this.#holes.splice(index, 1)[0].bytes;
    }
    if (before && before.address + before.bytes === address) {
      this.#holes.splice(--index, 1);
      address = before.address;
      bytes += before.bytes;
    }
    if (address + bytes === this.#top) this.#top = address;
    else this.#holes.splice(index, 0, { address, bytes });
  }

  #takeHole(bytes: number): Allocation | undefined {
    let best = -1;
    for (let index = 0; index < this.#holes.length; index++) {
      const hole = this.#holes[index];
      if (hole.bytes >= bytes && (best < 0 || hole.bytes < this.#holes[best].bytes)) best = index;
    }
    if (best < 0) return undefined;
    const hole = this.#holes[best];
    if (hole.bytes === bytes) this.#holes.splice(best, 1);
    else this.#holes[best] = { address: hole.address + bytes, bytes: hole.bytes - bytes };
    return { address: hole.address, bytes };
  }

  #extend(bytes: number): Allocation | undefined {
    const address = this.#top;
    const needed = address + bytes + SPARE_BYTES;
    if (needed > this.words.byteLength) {
      if (!this.host.grow(needed)) return undefined;
      this.buffer = this.host.buffer;
      this.words = new Int32Array(this.buffer);
    }
    this.#top += bytes;
    this.highWater = Math.max(this.highWater, this.#top);
    return { address, bytes };
  }
}
