import type { Spool, Store } from "../streaming/store.ts";
import type { Transfer } from "./transfer.ts";

/** Without a file system, a path is a URL relative to the page or the worker. */
export function urlOfPath(path: string): URL {
  return new URL(path, globalThis.document?.baseURI ?? globalThis.location?.href);
}

const NO_FILES = "there is no file system here; pass bytes, a Blob or an http(s) URL";

export function readFile(_url: URL, _transfer: Transfer): Promise<Uint8Array> {
  return Promise.reject(new Error(NO_FILES));
}

export function openFile(_url: URL): Store {
  throw new Error(NO_FILES);
}

export function openBlob(_blob: Blob): Store | AsyncIterable<Uint8Array> | undefined {
  return undefined;
}

export function openSpool(): Promise<Spool | undefined> {
  return Promise.resolve(undefined);
}
