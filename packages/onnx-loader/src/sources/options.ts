import { badArgument } from "../errors.ts";

/**
 * Bytes, a Blob, a Response, a path, or an http(s), file, data or blob URL. In a browser a path is
 * a relative URL.
 */
export type ModelSource = ArrayBufferLike | ArrayBufferView | Blob | Response | URL | string;

export interface ExternalFile {
  /** The location that the model gives for the file. */
  readonly path: string;
  readonly data: ModelSource;
}

export interface LoadOptions {
  /**
   * The files that hold the model's weights. Those not listed are looked for beside the model's
   * path or URL.
   */
  readonly externalData?: readonly ExternalFile[];
  /**
   * Gets the bytes read so far, of the model and its external data together. `total` grows as
   * external files are opened, and is undefined while a server has not said how much it will send.
   */
  readonly onProgress?: (progress: { loaded: number; total: number | undefined }) => void;
  readonly signal?: AbortSignal;
  /** Sent to the origin of the model's URL, also for its external data, and to no other origin. */
  readonly headers?: RequestInit["headers"];
  /** Makes every http(s) request, in place of the global `fetch`. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /**
   * Keeps downloads, asks the server whether they are current, and uses them if it cannot be
   * reached. A string is a folder, or in a browser the name of a cache of the Cache API. Left out:
   * nothing is kept.
   */
  readonly cache?: boolean | string;
}

export function checkOptions(options: LoadOptions): void {
  if (typeof options !== "object" || options === null) {
    throw badArgument("The options must be an object.");
  }
  const { externalData = [], onProgress, signal, headers, fetch, cache = false } = options;
  if (
    !Array.isArray(externalData) ||
    !externalData.every((file) => typeof file?.path === "string" && file.data)
  ) {
    throw badArgument('Option "externalData" must be an array of { path, data }.');
  }
  if (onProgress && typeof onProgress !== "function") {
    throw badArgument('Option "onProgress" must be a function.');
  }
  if (signal && typeof signal.addEventListener !== "function") {
    throw badArgument('Option "signal" must be an AbortSignal.');
  }
  if (fetch && typeof fetch !== "function") throw badArgument('Option "fetch" must be a function.');
  if (typeof cache !== "boolean" && (typeof cache !== "string" || cache === "")) {
    throw badArgument('Option "cache" must be a boolean, or the name of a folder or cache.');
  }
  try {
    // Node loads all of its HTTP client for the first Headers.
    if (headers !== undefined) new Headers(headers);
  } catch {
    // The host's own message would quote the value, which may be a token.
    throw badArgument('Option "headers" must hold valid HTTP header names and values.');
  }
}
