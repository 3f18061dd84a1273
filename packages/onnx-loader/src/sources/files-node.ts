import { open, stat } from "node:fs/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Transfer } from "./transfer.ts";

const CHUNK_SIZE = 2 ** 24;

export function urlOfPath(path: string): URL {
  return pathToFileURL(path);
}

export async function readFile(url: URL, transfer: Transfer): Promise<Uint8Array> {
  const path = fileURLToPath(url);
  // Asked before opening, since opening a pipe can wait for ever.
  const status = await stat(path).catch((error) => {
    throw error.code === "ENOENT" ? new Error("there is no such file", { cause: error }) : error;
  });
  if (!status.isFile()) throw new Error(status.isDirectory() ? "it is a directory" : "it is not a regular file");

  const handle = await open(path);
  try {
    const bytes = new Uint8Array(status.size);
    transfer.begin(bytes.length);
    for (let filled = 0; filled < bytes.length; ) {
      const chunk = bytes.subarray(filled, filled + CHUNK_SIZE);
      const { bytesRead } = await handle.read(chunk, 0, chunk.length, null);
      if (bytesRead === 0) return bytes.subarray(0, filled);
      filled += bytesRead;
      transfer.advance(bytesRead);
    }
    return bytes;
  } finally {
    await handle.close();
  }
}
