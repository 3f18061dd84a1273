import type { Host } from "@sardonyx/simd";
import type { Kernels } from "./binary.ts";
import { Team, type TeamExports } from "./team.ts";

const PAGE_BYTES = 65536;
const INITIAL_PAGES = 2;
/** One page short of 4 GB, so that the address after the last byte fits 32 bits. */
const MOST_PAGES = 65535;
const LEAST_GROWTH = 256;
const FEWEST_MAXIMUM_PAGES = 1024;
/** Less work than this is done before other threads could help with it. */
const LEAST_SHARED_COST = 5e6;

interface Exports extends TeamExports {
  run(frame: number, first: number, end: number): void;
  heap_start(): number;
}

/** Phones may refuse to reserve 4 GB of address space. */
function reserveMemory(shared: boolean): WebAssembly.Memory {
  for (let maximum = MOST_PAGES; ; maximum >>= 1) {
    try {
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
    } catch (error) {
      if (maximum < FEWEST_MAXIMUM_PAGES) throw error;
    }
  }
}

/**
 * Bun spends several instructions on a splat load, and an engine without a fused multiply-add needs
 * a spare register.
 */
function tileFor({ isFused }: Kernels): Host["tile"] {
  if (isFused) return "tall";
  return "Bun" in globalThis ? "spread" : "compact";
}

/** An instance of the kernels with a memory of its own. */
export class WasmHost implements Host {
  readonly lanes = 4;
  readonly isScarce = true;
  readonly threads: number;
  readonly tile: Host["tile"];
  readonly largestQuadLevel: number;
  /** A few milliseconds, since the calling thread takes part. */
  readonly sliceCost = 150e6;
  readonly heapStart: number;
  readonly execute: Host["execute"];
  readonly #memory: WebAssembly.Memory;
  readonly #team: Team | undefined;

  private constructor(
    kernels: Kernels,
    memory: WebAssembly.Memory,
    exports: Exports,
    threads: number,
  ) {
    this.#memory = memory;
    this.threads = threads;
    this.tile = tileFor(kernels);
    this.largestQuadLevel = kernels.kind === "relaxed" ? 127 : 0;
    this.execute = exports.run;
    const teamAddress = Math.ceil(exports.heap_start() / 64) * 64;
    this.heapStart = teamAddress + Team.bytesFor(threads);
    if (this.heapStart > this.buffer.byteLength && !this.grow(this.heapStart)) {
      throw new Error("there is no memory");
    }
    this.#team =
      threads > 1 ? new Team(kernels.module, memory, exports, teamAddress, threads) : undefined;
  }

  /** More than one thread needs kernels that take a shared memory. */
  static async create(kernels: Kernels, threads: number): Promise<WasmHost> {
    const memory = reserveMemory(kernels.isShared);
    const { exports } = await WebAssembly.instantiate(kernels.module, { env: { memory } });
    return new WasmHost(kernels, memory, exports as unknown as Exports, threads);
  }

  get isReusable(): boolean {
    return !this.#team?.isBroken;
  }

  executeSlice(frame: number, first: number, end: number, cost: number): Promise<void> | undefined {
    if (this.#team?.isFree && cost >= LEAST_SHARED_COST) {
      return this.#team.execute(frame, first, end);
    }
    this.execute(frame, first, end);
    return undefined;
  }

  get buffer(): ArrayBufferLike {
    return this.#memory.buffer;
  }

  grow(byteLength: number): boolean {
    const pages = this.buffer.byteLength / PAGE_BYTES;
    const needed = Math.ceil(byteLength / PAGE_BYTES) - pages;
    // Growing is slow and untouched pages cost nothing, so it first asks for more than is needed.
    return (
      this.#tryGrow(Math.max(needed, Math.ceil(pages / 2), LEAST_GROWTH)) || this.#tryGrow(needed)
    );
  }

  #tryGrow(pages: number): boolean {
    try {
      this.#memory.grow(pages);
      this.#team?.noteGrowth();
      return true;
    } catch {
      return false;
    }
  }
}
