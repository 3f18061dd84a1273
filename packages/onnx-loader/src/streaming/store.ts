import type { ByteStore } from "@sardonyx/core/internal";

/** The contents of a model's file, left where they are. */
export interface Store extends ByteStore {
  readonly size: number;
  close?(): void;
}

/** Collects a download somewhere other than in this program's memory. */
export interface Spool {
  /** If it rejects, `finish` still gives all that came before. */
  append(bytes: Uint8Array): Promise<void>;
  finish(): Store;
}

export async function readRange(store: Store, start: number, length: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(length);
  await store.read(bytes, start);
  return bytes;
}

/** Some hosts cannot make an ArrayBuffer of a whole large Blob, and none should. */
const LARGEST_SLICE = 2 ** 24;

/** A Blob never changes: if a file behind it does, reading fails. */
export function storeOfBlob(blob: Blob): Store {
  return {
    size: blob.size,
    async read(target, position) {
      for (let filled = 0; filled < target.length; filled += LARGEST_SLICE) {
        const length = Math.min(LARGEST_SLICE, target.length - filled);
        const slice = await blob.slice(position + filled, position + filled + length).arrayBuffer();
        if (slice.byteLength !== length) throw new Error("it is shorter than it was");
        target.set(new Uint8Array(slice), filled);
      }
    },
  };
}
