// Tells the kinds of source apart (bytes, a Blob, a Response, a path or a URL), so that each reader
// handles them alike.

import { SardonyxError } from "@sardonyx/core";
import { messageOf, printable, quote, throwIfAborted } from "@sardonyx/core/plugin";
import { readFile, urlOfPath } from "#files";
import { badArgument, loadFailed } from "../errors.ts";
import { openUrl } from "./cache.ts";
import { isHttp } from "./client.ts";
import { collect, type Download, downloadOf } from "./download.ts";
import type { ExternalFile, ModelSource } from "./options.ts";
import { Transfer } from "./transfer.ts";

export interface SourceFile {
  readonly bytes: Uint8Array;
  /** Whether the loader made the bytes, and so may change them. */
  readonly isOwned: boolean;
  readonly url?: URL;
}

const KNOWN_SCHEME = /^(https?|file|data|blob):/i;
const ANY_SCHEME = /^[a-z][a-z\d+.-]+:\/\//i;

/** Unlike `instanceof`, this also knows the objects of other realms. */
function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/** A plain Uint8Array over the same memory, or undefined if the value is not bytes. */
export function viewOfBytes(value: unknown): Uint8Array | undefined {
  const isBuffer = classOf(value).endsWith("ArrayBuffer");
  if (!isBuffer && !ArrayBuffer.isView(value)) return undefined;
  const {
    buffer = value as ArrayBuffer,
    byteOffset = 0,
    byteLength,
  } = value as Partial<ArrayBufferView>;
  // A buffer that was transferred away has no bytes, and refuses even an empty view.
  return byteLength ? new Uint8Array(buffer, byteOffset, byteLength) : new Uint8Array(0);
}

function parseLocation(location: string | URL, what: string): URL {
  const text = String(location);
  if (text === "") throw badArgument(`The path of ${what} is empty.`);
  const isUrl = KNOWN_SCHEME.test(text);
  if (!isUrl && (location instanceof URL || ANY_SCHEME.test(text))) {
    throw badArgument(
      `The URL of ${what} must be http, https, file, data or blob, not ${quote(text.split(":")[0])}.`,
    );
  }
  try {
    return isUrl ? new URL(text) : urlOfPath(text);
  } catch {
    const shown = text.replace(/\/\/.*@/s, "//").replace(/\?.*/s, "");
    throw badArgument(`The location of ${what}, ${quote(shown)}, is not a valid URL.`);
  }
}

/** Leaves out passwords and queries, which hold access tokens. */
function describeUrl({ protocol, host, pathname }: URL): string {
  if (protocol === "file:") {
    return quote(pathname.replace(/(%[0-7][\da-f])+/gi, decodeURIComponent));
  }
  return host ? quote(`${protocol}//${host}${pathname}`) : `a ${protocol} URL`;
}

export function describeOrigin(what: string, url: URL | undefined): string {
  return url ? `${what} from ${describeUrl(url)}` : what;
}

export function describeFailure(error: unknown): string {
  // Node's fetch says only "fetch failed", and keeps the reason in `cause`.
  const reason = error instanceof TypeError && error.cause ? `: ${messageOf(error.cause)}` : "";
  // Hosts quote the URL, with its password and query.
  const text = (messageOf(error) + reason).replace(
    /(https?:\/\/)(?:[^\s/]*@)?([^\s?]*)[^\s)"]*/gi,
    "$1$2",
  );
  return printable(text).replace(/\.$/, "");
}

async function readUrl(url: URL, transfer: Transfer): Promise<Uint8Array> {
  const opened = await openUrl(url, transfer);
  if ("chunks" in opened) return collect(opened);
  if (opened.source instanceof Blob) return new Uint8Array(await opened.source.arrayBuffer());
  return readFile(opened.source, new Transfer({ signal: transfer.signal }));
}

/**
 * Where to look for the data of a model that the caller fetched. After a redirect, that is only a
 * guess.
 */
function urlOfResponse({ url, redirected }: Response, transfer: Transfer): URL | undefined {
  if (!/^https?:/.test(url)) return undefined;
  transfer.advice =
    ' A Response does not say how it was asked for: pass the URL and option "headers" in its place.';
  // A redirect's target may be a stranger, and its query is signed for that one file.
  transfer.client.origin ??= redirected ? "none" : new URL(url).origin;
  return new URL(redirected ? url.split("?")[0] : url);
}

/**
 * If the model has no origin, the headers go to that of the first URL here, whichever file the
 * model names first.
 */
export function chooseOrigin(given: readonly ExternalFile[], { client }: Transfer): void {
  for (const { data } of given) {
    if (typeof data !== "string" && !(data instanceof URL)) continue;
    try {
      const url = parseLocation(data, "");
      if (isHttp(url)) client.origin ??= url.origin;
    } catch {
      // It is an error only if the model needs that file. No later URL takes its place.
      client.origin ??= "none";
    }
  }
}

/** What to do with each kind of source. */
interface Takers<T> {
  file(url: URL): Promise<T>;
  remote(url: URL): Promise<T>;
  blob(blob: Blob): Promise<T>;
  download(download: Download): Promise<T>;
}

/** For a source other than bytes. `what` names the file in messages. */
export async function takeSource<T>(
  source: ModelSource,
  transfer: Transfer,
  what: string,
  take: Takers<T>,
): Promise<{ taken: T; url?: URL }> {
  const { signal } = transfer;
  throwIfAborted(signal);
  let url: URL | undefined;
  let taken: T;
  try {
    if (typeof source === "string" || source instanceof URL) {
      url = parseLocation(source, what);
      taken = await (url.protocol === "file:" ? take.file(url) : take.remote(url));
    } else if (source instanceof Blob) {
      taken = await take.blob(source);
    } else if (source instanceof Response) {
      url = urlOfResponse(source, transfer);
      taken = await take.download(downloadOf(source, transfer));
    } else {
      throw badArgument(
        `Expected bytes, a Blob, a Response, a path or a URL for ${what}, not ${classOf(source)}.`,
      );
    }
  } catch (error) {
    throwIfAborted(signal);
    if (error instanceof SardonyxError) throw error;
    const advice = url?.host && !(source instanceof Response) ? transfer.advice : "";
    throw loadFailed(
      `Cannot read ${describeOrigin(what, url)}: ${describeFailure(error)}.${advice}`,
      error,
    );
  }
  throwIfAborted(signal);
  transfer.end();
  return { taken, url };
}

async function readBlob(blob: Blob, transfer: Transfer): Promise<Uint8Array> {
  transfer.begin(blob.size);
  const bytes = new Uint8Array(await blob.arrayBuffer());
  transfer.advance(bytes.length);
  return bytes;
}

export async function readSource(
  source: ModelSource,
  transfer: Transfer,
  what: string,
): Promise<SourceFile> {
  throwIfAborted(transfer.signal);
  const given = viewOfBytes(source);
  if (given) return { bytes: given, isOwned: false };
  const { taken, url } = await takeSource(source, transfer, what, {
    file: (path) => readFile(path, transfer),
    remote: (address) => readUrl(address, transfer),
    blob: (blob) => readBlob(blob, transfer),
    download: collect,
  });
  return { bytes: taken, isOwned: true, url };
}
