import type { EnumOf } from "./commands/schema.ts";

/** The compiled kernels and the memory that they work in: a WebAssembly instance, or a native addon. */
export interface Host {
  /** Floats in a vector. */
  readonly lanes: number;
  /** The shape of micro-kernel that is fastest here. */
  readonly tile: EnumOf<"Tile">;
  /** Whether its kernels can multiply quads of bytes. */
  readonly hasQuads: boolean;
  readonly threads: number;
  /** The first address that is free to use. */
  readonly heapStart: number;
  /** All of the memory. Growing may replace it. */
  readonly buffer: ArrayBufferLike;
  /** Makes the memory at least this long, or returns false. */
  grow(byteLength: number): boolean;
  /** Runs the commands from address `first` up to `end` on the calling thread. */
  execute(frame: number, first: number, end: number): void;
  /** The same on all threads. It returns a promise only if it has to wait for one. */
  executeTogether(frame: number, first: number, end: number): Promise<void> | undefined;
  release(): void;
}
