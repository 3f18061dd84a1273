// When a kept copy of a download may be used. `#cache` keeps the copies, in a folder or in the
// Cache API.

import { openEntry } from "#cache";
import { discard, isBusy, isHttp } from "./client.ts";
import { type Download, downloadOf, versionOf } from "./download.ts";
import type { Transfer } from "./transfer.ts";

/** A network that swallows requests counts as none after this long. */
const REVALIDATION_MILLISECONDS = 10_000;

export interface Copy {
  /** A file URL, or a Blob. */
  readonly source: URL | Blob;
  readonly size: number;
}

export interface Kept extends Copy {
  readonly version?: string;
  /** Headers that let the server answer 304. */
  readonly conditions?: Record<string, string>;
}

/** The place of one URL in a cache. */
export interface Entry {
  /** Left out if there is no whole copy. */
  readonly kept?: Kept;
  /**
   * Replaces the copy, wholly or not at all. If the cache takes no writes, it reads nothing and
   * gives undefined.
   */
  save(chunks: Download["chunks"], version: string | undefined): Promise<Copy | undefined>;
}

/**
 * Undefined if the copy will do: it is current, or the server cannot say. Otherwise the server's
 * answer.
 */
async function revalidate(url: URL, { version, conditions = {} }: Kept, transfer: Transfer) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), REVALIDATION_MILLISECONDS);
  const signal = AbortSignal.any([timeout.signal, transfer.signal ?? timeout.signal]);
  const response = await transfer.client
    .requestOnce(url, conditions, signal)
    .catch(() => undefined);
  clearTimeout(timer);
  if (!response) return undefined;
  const isCurrent =
    response.status === 304 || (response.ok && version && version === versionOf(response));
  // A hotel's network answers every request with its login page.
  const isPortal =
    response.ok && !versionOf(response) && response.headers.get("content-type")?.includes("html");
  if (!isCurrent && !isBusy(response) && !isPortal) return response;
  discard(response);
  return undefined;
}

/**
 * Gives a local copy, whose bytes have already counted as progress, or else a download that is yet
 * to be read.
 */
export async function openUrl(url: URL, transfer: Transfer): Promise<Copy | Download> {
  const entry = transfer.cache && isHttp(url) ? await openEntry(url, transfer.cache) : undefined;
  const download = async (response: Response) => {
    const opened = downloadOf(response, transfer, url);
    try {
      return (await entry?.save(opened.chunks, versionOf(response))) ?? opened;
    } catch (error) {
      discard(response);
      throw error;
    }
  };
  if (!entry?.kept) return download(await transfer.client.request(url));

  const newer = await revalidate(url, entry.kept, transfer);
  if (newer) return download(newer);
  transfer.begin(entry.kept.size);
  transfer.advance(entry.kept.size);
  return entry.kept;
}
