// Downloads in a folder, laid out as docs/downloads.md says. It needs no lock: a file gets its name
// by a rename once it is whole, a copy is named after its contents, and the record that points to
// it comes last.

import {
  type FileHandle,
  mkdir,
  open,
  readdir,
  readFile,
  rename,
  rm,
  stat,
  writeFile,
} from "node:fs/promises";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Copy, Entry, Kept } from "./cache.ts";
import type { Download } from "./download.ts";

const LAYOUT = "downloads-v1";
const RECORD = "entry.json";
/**
 * A file that no record names, and that nothing has written for this long, was left by a process
 * that died.
 */
const ABANDONED_MILLISECONDS = 3_600_000;

interface EntryRecord {
  /** For people. It has no password or query, which may hold a token. */
  readonly url: string;
  readonly version?: string;
  readonly sha256: string;
  readonly size: number;
}

/**
 * Imported late, since most programs keep no cache, and every program pays for an import at its
 * start.
 */
const importCrypto = () => import("node:crypto");

async function defaultFolder(): Promise<string> {
  const { SARDONYX_CACHE, XDG_CACHE_HOME } = process.env;
  if (SARDONYX_CACHE) return SARDONYX_CACHE;
  return join(XDG_CACHE_HOME || join((await import("node:os")).homedir(), ".cache"), "sardonyx");
}

async function hasSize(path: string, size: number): Promise<boolean> {
  const status = await stat(path).catch(() => undefined);
  return status?.isFile() === true && status.size === size;
}

async function readRecord(folder: string): Promise<EntryRecord | undefined> {
  try {
    const record: EntryRecord = JSON.parse(await readFile(join(folder, RECORD), "utf8"));
    const isValid = /^[\da-f]{64}$/.test(record.sha256) && /^[ -\xff]*$/.test(record.version ?? "");
    return isValid && (await hasSize(join(folder, record.sha256), record.size))
      ? record
      : undefined;
  } catch {
    return undefined;
  }
}

function keptOf(folder: string, { sha256, size, version }: EntryRecord): Kept {
  const isDate = /^\w+, .* GMT$/.test(version ?? "");
  const conditions = version
    ? { [isDate ? "if-modified-since" : "if-none-match"]: version }
    : undefined;
  return { source: pathToFileURL(join(folder, sha256)), size, version, conditions };
}

async function sweep(folder: string, record: EntryRecord | undefined): Promise<void> {
  for (const name of await readdir(folder)) {
    if (name === RECORD || name === record?.sha256) continue;
    const { mtimeMs } = await stat(join(folder, name));
    if (Date.now() - mtimeMs > ABANDONED_MILLISECONDS) await rm(join(folder, name));
  }
}

async function fill(
  file: FileHandle,
  chunks: Download["chunks"],
): Promise<{ sha256: string; size: number }> {
  try {
    const hash = (await importCrypto()).createHash("sha256");
    let size = 0;
    for await (const chunk of chunks) {
      hash.update(chunk);
      size += chunk.length;
      await file.appendFile(chunk);
    }
    // Otherwise a power cut could leave the name without the bytes.
    await file.datasync();
    return { sha256: hash.digest("hex"), size };
  } finally {
    await file.close();
  }
}

class FolderEntry implements Entry {
  readonly kept: Kept | undefined;
  readonly #url: URL;
  readonly #folder: string;
  readonly #record: EntryRecord | undefined;
  /** The default folder is used if it can be: a container may have no home to write to. */
  readonly #isOptional: boolean;

  constructor(url: URL, folder: string, record: EntryRecord | undefined, isOptional: boolean) {
    this.kept = record && keptOf(folder, record);
    this.#url = url;
    this.#folder = folder;
    this.#record = record;
    this.#isOptional = isOptional;
  }

  async save(chunks: Download["chunks"], version: string | undefined): Promise<Copy | undefined> {
    const partial = join(this.#folder, `${crypto.randomUUID()}.partial`);
    const file = await this.#create(partial);
    if (!file) return undefined;
    try {
      const record = {
        url: this.#url.origin + this.#url.pathname,
        version,
        ...(await fill(file, chunks)),
      };
      const path = join(this.#folder, record.sha256);
      await rename(partial, path).catch(async (error) => {
        // Windows refuses if another process finished first, and is reading its copy.
        if (!(await hasSize(path, record.size))) throw error;
      });
      await writeFile(partial, `${JSON.stringify(record)}\n`);
      await rename(partial, join(this.#folder, RECORD));
      await this.#removeOlderThan(record);
      return keptOf(this.#folder, record);
    } finally {
      await rm(partial, { force: true });
    }
  }

  async #create(path: string): Promise<FileHandle | undefined> {
    try {
      // A model that needed a login is not for the machine's other users.
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      return await open(path, "ax");
    } catch (error) {
      if (this.#isOptional) return undefined;
      throw new Error(`the cache cannot be written (${(error as Error).message})`, {
        cause: error,
      });
    }
  }

  async #removeOlderThan({ sha256 }: EntryRecord): Promise<void> {
    const older = this.#record?.sha256;
    // Windows refuses while another process reads it. A later sweep takes it then.
    if (older && older !== sha256) await rm(join(this.#folder, older)).catch(() => {});
  }
}

export async function openEntry(url: URL, place: string | true): Promise<Entry | undefined> {
  const root = place === true ? await defaultFolder().catch(() => undefined) : place;
  if (root === undefined) return undefined;
  const key = (await importCrypto())
    .createHash("sha256")
    .update(url.origin + url.pathname + url.search);
  const folder = resolve(root, LAYOUT, key.digest("hex"));
  const record = await readRecord(folder);
  // The folder may be new or read-only, or another process may be sweeping it.
  await sweep(folder, record).catch(() => {});
  return new FolderEntry(url, folder, record, place === true);
}
