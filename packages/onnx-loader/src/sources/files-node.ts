import { open, realpath, stat } from "node:fs/promises";
import { dirname, isAbsolute, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { quote } from "@sardonyx/core/plugin";
import { invalid } from "../errors.ts";
import type { Transfer } from "./transfer.ts";

const CHUNK_SIZE = 2 ** 24;

export function urlOfPath(path: string): URL {
  return pathToFileURL(path);
}

/** If the file is the external data of a `model`, no link may lead it out of that model's folder. */
export async function readFile(url: URL, transfer: Transfer, model?: URL): Promise<Uint8Array> {
  const path = fileURLToPath(url);
  // Asked before opening, since opening a pipe can wait for ever.
  const status = await stat(path).catch((error) => {
    throw error.code === "ENOENT" ? new Error("there is no such file", { cause: error }) : error;
  });
  if (model) await checkIsBeside(path, fileURLToPath(model));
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

async function checkIsBeside(path: string, modelPath: string): Promise<void> {
  const target = await realpath(path);
  // In a download cache the model is itself a link, into the store that also holds its data.
  const folders = [await realpath(dirname(modelPath)), dirname(await realpath(modelPath))];
  const routes = folders.map((folder) => relative(folder, target));
  if (routes.every((route) => isAbsolute(route) || route.split(sep)[0] === "..")) {
    throw invalid(`External data file ${quote(path)} is a link that leaves the model's folder.`);
  }
}
