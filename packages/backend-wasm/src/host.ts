import type { Host } from "@sardonyx/simd";
import type { Kernels } from "./binary.ts";

const PAGE_BYTES = 65536;
const INITIAL_PAGES = 2;
/** One page short of 4 GB, so that the address after the last byte fits 32 bits. */
const MOST_PAGES = 65535;
const FEWEST_MAXIMUM_PAGES = 1024;

interface Exports {
  run(frame: number, first: number, end: number): void;
  heap_start(): number;
}

/** Phones may refuse to reserve 4 GB of address space. */
function reserveMemory(): WebAssembly.Memory {
  for (let maximum = MOST_PAGES; ; maximum >>= 1) {
    try {
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum });
    } catch (error) {
      if (maximum < FEWEST_MAXIMUM_PAGES) throw error;
    }
  }
}

/** An instance of the kernels with a memory of its own. */
export class WasmHost implements Host {
  readonly lanes = 4;
  readonly threads = 1;
  readonly tile: Host["tile"];
  readonly heapStart: number;
  readonly execute: Host["execute"];
  readonly release: () => void;
  readonly #memory: WebAssembly.Memory;

  private constructor(
    memory: WebAssembly.Memory,
    exports: Exports,
    { isFused }: Kernels,
    onRelease: (host: WasmHost) => void,
  ) {
    this.#memory = memory;
    this.tile = isFused ? "tall" : "Bun" in globalThis ? "spread" : "compact";
    this.heapStart = exports.heap_start();
    this.execute = exports.run;
    this.release = () => onRelease(this);
  }

  static async create(kernels: Kernels, onRelease: (host: WasmHost) => void): Promise<WasmHost> {
    const memory = reserveMemory();
    const { exports } = await WebAssembly.instantiate(kernels.module, { env: { memory } });
    return new WasmHost(memory, exports as unknown as Exports, kernels, onRelease);
  }

  get buffer(): ArrayBufferLike {
    return this.#memory.buffer;
  }

  grow(byteLength: number): boolean {
    const pages = this.buffer.byteLength / PAGE_BYTES;
    const needed = Math.ceil(byteLength / PAGE_BYTES) - pages;
    // Growing is slow and untouched pages cost nothing, so it first asks for more than is needed.
    return this.#tryGrow(Math.max(needed, Math.ceil(pages / 2))) || this.#tryGrow(needed);
  }

  #tryGrow(pages: number): boolean {
    try {
      this.#memory.grow(pages);
      return true;
    } catch {
      return false;
    }
  }
}
