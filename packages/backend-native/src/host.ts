import type { Host } from "@sardonyx/simd";
import type { Addon, InstructionSet } from "./addon.ts";
import { placeInBanks, type Weight } from "./banks.ts";

const PAGE_BYTES = 65536;
/** One page short of 4 GB, so that the address after the last byte fits 32 bits. */
const MOST_BYTES = 2 ** 32 - PAGE_BYTES;
/** Less work than this is done before a sleeping thread could help with it. */
const LEAST_SHARED_COST = 5e6;
/**
 * A few milliseconds. For less, waking another core and filling its cache would be much of the
 * time.
 */
const LEAST_BACKGROUND_COST = 600e6;

/** The addon's kernels for one instruction set, with a memory and threads of their own. */
export class NativeHost implements Host {
  readonly lanes: number;
  readonly largestQuadLevel: number;
  readonly threads: number;
  readonly tile = "tall";
  /**
   * The event loop is free anyway, so this only bounds how long cancelling takes: some tens of
   * milliseconds.
   */
  readonly sliceCost = 8e9;
  /** The addresses of the banks come first: see `MOST_BANKS` in `c/machine.c`. */
  readonly heapStart = 4096;
  readonly isReusable = true;
  buffer: ArrayBufferLike = new ArrayBuffer(0);
  readonly #addon: Addon;
  readonly #machine: unknown;

  constructor(addon: Addon, { index, lanes, largestQuadLevel }: InstructionSet, threads: number) {
    this.lanes = lanes;
    this.largestQuadLevel = largestQuadLevel;
    this.threads = threads;
    this.#addon = addon;
    this.#machine = addon.create(index, threads);
    if (!this.grow(PAGE_BYTES)) throw new Error("this host gives no view of native memory");
  }

  grow(byteLength: number): boolean {
    const needed = Math.ceil(byteLength / PAGE_BYTES) * PAGE_BYTES;
    // Each size costs a new view, and untouched pages cost nothing, so it first asks for more than
    // is needed.
    const generous = Math.min(Math.max(needed, 2 * this.buffer.byteLength), MOST_BYTES);
    return needed <= MOST_BYTES && (this.#tryGrow(generous) || this.#tryGrow(needed));
  }

  #tryGrow(byteLength: number): boolean {
    const grown = this.#addon.grow(this.#machine, byteLength);
    if (grown) this.buffer = grown;
    return grown !== undefined;
  }

  placeInBanks(weights: readonly Weight[]): boolean {
    const { addBank } = this.#addon;
    return !!addBank && placeInBanks(weights, (byteLength) => addBank(this.#machine, byteLength));
  }

  dropBanks(): void {
    this.#addon.dropBanks?.(this.#machine);
  }

  execute(frame: number, first: number, end: number): void {
    this.#addon.run(this.#machine, frame, first, end);
  }

  executeSlice(frame: number, first: number, end: number, cost: number): Promise<void> | undefined {
    if (cost >= LEAST_BACKGROUND_COST) return this.#executeInBackground(frame, first, end);
    if (cost >= LEAST_SHARED_COST) this.#addon.runShared(this.#machine, frame, first, end);
    else this.execute(frame, first, end);
    return undefined;
  }

  async #executeInBackground(frame: number, first: number, end: number): Promise<void> {
    const hasRun = await this.#addon.runInBackground(this.#machine, frame, first, end);
    if (!hasRun) this.#addon.runShared(this.#machine, frame, first, end);
  }

  close(): void {
    this.#addon.close(this.#machine);
  }
}
