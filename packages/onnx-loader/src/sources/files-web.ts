import type { Transfer } from "./transfer.ts";

/** Without a file system, a path is a URL relative to the page or the worker. */
export function urlOfPath(path: string): URL {
  return new URL(path, globalThis.document?.baseURI ?? globalThis.location?.href);
}

export function readFile(_url: URL, _transfer: Transfer): Promise<Uint8Array> {
  return Promise.reject(new Error("there is no file system here; pass bytes, a Blob or an http(s) URL"));
}
