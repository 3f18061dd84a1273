// A download cannot be packed as it comes: a model's inputs, outputs and opsets follow its weights.
// So a large one goes to a temporary file, or else into a Blob, which a browser keeps outside the
// page and may write to disk.

import { openSpool } from "#files";
import type { Download } from "../sources/download.ts";
import { readRange, type Spool, type Store, storeOfBlob } from "./store.ts";

/** A download that is shorter than this stays in memory. */
const BATCH_BYTES = 2 ** 23;

function joined(parts: readonly Uint8Array[], size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  let filled = 0;
  for (const part of parts) {
    bytes.set(part, filled);
    filled += part.length;
  }
  return bytes;
}

/** Every batch but the last has `BATCH_BYTES` or more. */
async function* batchesOf(chunks: Download["chunks"]): AsyncGenerator<Uint8Array> {
  let parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    parts.push(chunk);
    size += chunk.length;
    if (size < BATCH_BYTES) continue;
    yield joined(parts, size);
    parts = [];
    size = 0;
  }
  yield joined(parts, size);
}

/** It closes the store. */
async function blobsOf(store: Store): Promise<Blob[]> {
  const blobs: Blob[] = [];
  for (let start = 0; start < store.size; start += BATCH_BYTES) {
    const bytes = await readRange(store, start, Math.min(BATCH_BYTES, store.size - start));
    blobs.push(new Blob([bytes as BlobPart]));
  }
  store.close?.();
  return blobs;
}

export async function spool(chunks: Download["chunks"]): Promise<Store | Uint8Array> {
  let file: Spool | undefined;
  let blobs: Blob[] | undefined;
  try {
    for await (const batch of batchesOf(chunks)) {
      if (!file && !blobs) {
        if (batch.length < BATCH_BYTES) return batch;
        file = await openSpool();
      }
      try {
        await file?.append(batch);
      } catch {
        // The disk is full.
        blobs = file && (await blobsOf(file.finish()));
        file = undefined;
      }
      if (file) continue;
      blobs ??= [];
      blobs.push(new Blob([batch as BlobPart]));
    }
  } catch (error) {
    file?.finish().close?.();
    throw error;
  }
  return file?.finish() ?? storeOfBlob(new Blob(blobs));
}
