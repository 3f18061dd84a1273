// All that wasm and native differ in. The rest of this package writes the same commands for both.

import type { EnumOf } from "./commands/constants.ts";

/**
 * The compiled kernels and the memory that they work in: a WebAssembly instance, or a native addon.
 */
export interface Host {
  /** Floats in a vector. */
  readonly lanes: number;
  /** The shape of micro-kernel that is fastest here. */
  readonly tile: EnumOf<"Tile">;
  /**
   * The largest weight by which its kernels can multiply quads of bytes exactly, or 0 if they
   * cannot at all.
   */
  readonly largestQuadLevel: number;
  readonly threads: number;
  /**
   * How many float operations make a slice of a run. Between slices, a run can pause or be
   * cancelled.
   */
  readonly sliceCost: number;
  /** The first address that is free to use. */
  readonly heapStart: number;
  /** All of the memory. Growing may replace it. */
  readonly buffer: ArrayBufferLike;
  /** False once it has failed in a way that another session should not meet. */
  readonly isReusable: boolean;
  /**
   * Whether only so many can exist at a time. Sessions may then share one, and their slices may
   * overlap.
   */
  readonly isScarce?: boolean;
  /** Makes the memory at least this long, or returns false. */
  grow(byteLength: number): boolean;
  /**
   * Gives weights memories of their own, which only commands can reach: it sets the negative `slot`
   * and the `base` of each. It returns false for weights that are better off in the heap, and
   * throws if there is no room.
   */
  placeInBanks?(
    weights: readonly { readonly bytes: number; slot: number; base: number }[],
  ): boolean;
  /** Frees all the banks. */
  dropBanks?(): void;
  /** Runs the commands from address `first` up to `end` on the calling thread. */
  execute(frame: number, first: number, end: number): void;
  /**
   * The same on the threads that suit work of this cost. It returns a promise only if it has to
   * wait for one.
   */
  executeSlice(frame: number, first: number, end: number, cost: number): Promise<void> | undefined;
  /** Frees what need not wait for garbage collection. */
  close?(): void;
}
