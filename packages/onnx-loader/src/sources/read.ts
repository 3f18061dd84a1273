import { SardonyxError } from "@sardonyx/core";
import { messageOf, printable, quote, throwIfAborted } from "@sardonyx/core/plugin";
import { readFile, urlOfPath } from "#files";
import { badArgument, loadFailed } from "../errors.ts";
import { readResponse } from "./download.ts";
import type { ModelSource } from "./options.ts";
import type { Transfer } from "./transfer.ts";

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
  const { buffer = value as ArrayBuffer, byteOffset = 0, byteLength } = value as Partial<ArrayBufferView>;
  // A buffer that was transferred away has no bytes, and refuses even an empty view.
  return byteLength ? new Uint8Array(buffer, byteOffset, byteLength) : new Uint8Array(0);
}

function parseLocation(location: string | URL, what: string): URL {
  const text = String(location);
  if (text === "") throw badArgument(`The path of ${what} is empty.`);
  const isUrl = KNOWN_SCHEME.test(text);
  if (!isUrl && (location instanceof URL || ANY_SCHEME.test(text))) {
    throw badArgument(`The URL of ${what} must be http, https, file, data or blob, not ${quote(text.split(":")[0])}.`);
  }
  try {
    return isUrl ? new URL(text) : urlOfPath(text);
  } catch {
    throw badArgument(`The location of ${what}, ${quote(text)}, is not a valid URL.`);
  }
}

/** Leaves out passwords and queries, which hold access tokens. */
function describeUrl({ protocol, host, pathname }: URL): string {
  if (protocol === "file:") return quote(pathname.replace(/(%[0-7][\da-f])+/gi, decodeURIComponent));
  return host ? quote(`${protocol}//${host}${pathname}`) : `a ${protocol} URL`;
}

function describeFailure(error: unknown): string {
  // Node's fetch says only "fetch failed", and keeps the reason in `cause`.
  const reason = error instanceof TypeError && error.cause ? `: ${messageOf(error.cause)}` : "";
  return printable(messageOf(error) + reason).replace(/\.$/, "");
}

/** `what` names the file in messages. */
export async function readSource(source: ModelSource, transfer: Transfer, what: string): Promise<SourceFile> {
  const { signal } = transfer;
  throwIfAborted(signal);
  const given = viewOfBytes(source);
  if (given) return { bytes: given, isOwned: false };

  let url: URL | undefined;
  let bytes: Uint8Array;
  try {
    if (typeof source === "string" || source instanceof URL) {
      url = parseLocation(source, what);
      if (url.protocol === "file:") bytes = await readFile(url, transfer);
      else bytes = await readResponse(await fetch(url, { signal }), transfer);
    } else if (source instanceof Blob) {
      transfer.begin(source.size);
      bytes = new Uint8Array(await source.arrayBuffer());
      transfer.advance(bytes.length);
    } else if (source instanceof Response) {
      url = /^https?:/.test(source.url) ? new URL(source.url) : undefined;
      bytes = await readResponse(source, transfer);
    } else {
      throw badArgument(`Expected bytes, a Blob, a Response, a path or a URL for ${what}, not ${classOf(source)}.`);
    }
  } catch (error) {
    throwIfAborted(signal);
    if (error instanceof SardonyxError) throw error;
    throw loadFailed(`Cannot read ${what}${url ? ` from ${describeUrl(url)}` : ""}: ${describeFailure(error)}.`, error);
  }
  throwIfAborted(signal);
  transfer.end();
  return { bytes, isOwned: true, url };
}
