// A download as a sequence of chunks. Whoever reads them sees nothing of retries, or of a
// connection that broke.

import { discard, isBusy, secondsAskedBy } from "./client.ts";
import type { Transfer } from "./transfer.ts";

/** A server's word is not enough to reserve more than this. */
const LARGEST_RESERVATION = 2 ** 31 - 1;

const ADVICE: Readonly<Record<number, string | undefined>> = {
  401: "the file needs a login",
  403: "access is denied",
  404: "there is no such file",
};

export interface Download {
  /** What the server announced, which may be wrong. */
  readonly size: number | undefined;
  /** Reading them reports the progress. Leaving the loop closes the connection. */
  readonly chunks: AsyncIterable<Uint8Array>;
}

/**
 * What tells one version of a file from another: an ETag, which has quotes, or else the date of its
 * last change.
 */
export function versionOf({ headers }: Response): string | undefined {
  const tag = headers.get("etag");
  // A weak tag does not promise the same bytes.
  return (tag?.startsWith("W/") ? null : tag) ?? headers.get("last-modified") ?? undefined;
}

function declaredSize({ headers }: Response): number | undefined {
  // The length of a compressed body says nothing about the bytes that come out of it.
  const size = headers.has("content-encoding") ? 0 : Number(headers.get("content-length"));
  return Number.isSafeInteger(size) && size > 0 ? size : undefined;
}

function checkStatus(response: Response): void {
  if (response.ok) return;
  discard(response);
  const seconds = isBusy(response) && secondsAskedBy(response);
  const advice = seconds ? `try again in ${seconds} s` : ADVICE[response.status];
  throw new Error(`the server answered HTTP ${response.status}${advice ? ` (${advice})` : ""}`);
}

/** `url` is what was asked for. Without it, a download that breaks cannot be resumed. */
export function downloadOf(response: Response, transfer: Transfer, url?: URL): Download {
  checkStatus(response);
  if (response.bodyUsed) throw new Error("the body of the Response has already been read");
  return { size: declaredSize(response), chunks: chunksOf(response, transfer, url) };
}

/**
 * Yields the body from byte `skip` on. It returns the error that broke the connection, if one did.
 */
async function* bodyOf(
  response: Response,
  skip: number,
  transfer: Transfer,
): AsyncGenerator<Uint8Array, unknown> {
  const reader = response.body?.getReader();
  const cancel = () => reader?.cancel().catch(() => {});
  transfer.signal?.addEventListener("abort", cancel);
  try {
    for (let position = 0; reader; ) {
      transfer.signal?.throwIfAborted();
      const next = await reader.read().catch((error) => ({ error }));
      transfer.signal?.throwIfAborted();
      if ("error" in next) return next.error ?? new Error("the connection broke");
      if (next.done) return;
      const chunk = next.value.subarray(Math.max(skip - position, 0));
      position += next.value.length;
      transfer.advance(chunk.length);
      yield chunk;
    }
  } finally {
    transfer.signal?.removeEventListener("abort", cancel);
    cancel();
  }
}

async function* chunksOf(
  first: Response,
  transfer: Transfer,
  url?: URL,
): AsyncGenerator<Uint8Array> {
  let size = declaredSize(first);
  const version = versionOf(first);
  const start = transfer.loaded;
  transfer.begin(size);
  let fault = yield* bodyOf(first, 0, transfer);

  for (let failures = 1; fault; failures++) {
    // Without a version, the two parts might be of different files.
    if (!url || !version || !(await transfer.client.pause(failures))) throw fault;
    const received = transfer.loaded - start;
    if (received === size) return;
    // The version is compared here, since If-Range would need the server's leave in a browser.
    const headers = { range: `bytes=${received}-`, "accept-encoding": "identity" };
    const rest = await transfer.client.request(url, headers).catch(() => undefined);
    if (!rest) continue;
    checkStatus(rest);
    const range = rest.status === 206 ? (rest.headers.get("content-range") ?? "") : "0";
    const from = Number(range.match(/\d+/)?.[0] ?? received);
    // A first answer that was chunked or compressed gave no size.
    size ??= Number(range.split("/")[1]) || undefined;
    if (versionOf(rest) !== version || from > received) {
      discard(rest);
      throw new Error(
        "the connection broke, and the server no longer has the rest of that version",
      );
    }
    fault = yield* bodyOf(rest, received - from, transfer);
    // A server may send less of a range than was asked for.
    if (transfer.loaded - start < (size ?? 0)) {
      fault ??= new Error("the server sent only a part of it");
    }
    if (transfer.loaded - start > received) failures = 0;
  }
}

/**
 * Where the size is right, the chunks go straight to their place, and the file is never in memory
 * twice.
 */
export async function collect({ size, chunks }: Download): Promise<Uint8Array> {
  const reserved = new Uint8Array(size && size <= LARGEST_RESERVATION ? size : 0);
  const overflow: { chunk: Uint8Array; offset: number }[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    if (length + chunk.length <= reserved.length) reserved.set(chunk, length);
    else overflow.push({ chunk, offset: length });
    length += chunk.length;
  }
  if (overflow.length === 0) return reserved.subarray(0, length);
  const bytes = new Uint8Array(length);
  bytes.set(reserved);
  for (const { chunk, offset } of overflow) bytes.set(chunk, offset);
  return bytes;
}
