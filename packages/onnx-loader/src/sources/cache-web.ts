// Downloads in the Cache API, which stores a response wholly or not at all.

import type { Entry } from "./cache.ts";

const DEFAULT_NAME = "sardonyx-downloads-v1";
const VERSION_HEADER = "sardonyx-version";

/** A query may hold a token, so only its hash is stored. */
async function keyOf({ origin, pathname, search }: URL): Promise<string> {
  if (!search) return origin + pathname;
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(search));
  return `${origin}${pathname}?${btoa(String.fromCharCode(...new Uint8Array(hash)))}`;
}

/**
 * Undefined where there is no cache: pages without HTTPS have none, and private windows may refuse
 * one.
 */
export async function openEntry(url: URL, name: string | true): Promise<Entry | undefined> {
  const cache = await globalThis.caches
    ?.open(name === true ? DEFAULT_NAME : name)
    .catch(() => undefined);
  if (!cache) return undefined;
  const key = await keyOf(url);
  const stored = await cache.match(key).catch(() => undefined);
  const blob = await stored?.blob().catch(() => undefined);
  return {
    // It has no conditions, since a server of another origin would have to allow those headers.
    kept: blob && {
      source: blob,
      size: blob.size,
      version: stored?.headers.get(VERSION_HEADER) ?? undefined,
    },
    async save(chunks, version) {
      const parts: Blob[] = [];
      for await (const chunk of chunks) parts.push(new Blob([chunk as Uint8Array<ArrayBuffer>]));
      const source = new Blob(parts);
      const response = new Response(source, {
        headers: version ? { [VERSION_HEADER]: version } : {},
      });
      // A full disk costs only the next load's speed. The older version must not stand in for this
      // one.
      await cache.put(key, response).catch(() => cache.delete(key).catch(() => {}));
      return { source, size: source.size };
    },
  };
}
