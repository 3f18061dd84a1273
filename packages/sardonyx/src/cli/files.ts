// The command line's use of the file system.

import { randomUUID } from "node:crypto";
import {
  mkdir,
  open,
  readdir,
  readFile,
  realpath,
  rename,
  rm,
  stat,
  writeFile,
} from "node:fs/promises";
import { dirname, join } from "node:path";
import { SardonyxError } from "@sardonyx/core";
import { messageOf, quote } from "@sardonyx/core/plugin";
import { invalid } from "../invalid.ts";

const REASONS: Readonly<Record<string, string | undefined>> = {
  ENOENT: "there is no such file or folder",
  EISDIR: "it is a folder",
  ENOTDIR: "a file is where a folder should be",
  EEXIST: "a file is where a folder should be",
  EACCES: "permission is denied",
  ENOSPC: "the disk is full",
};

function failure(verb: string, path: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    const reason = REASONS[error.code ?? ""] ?? messageOf(error);
    throw new SardonyxError("LOAD_FAILED", `Cannot ${verb} ${quote(path)}: ${reason}.`, {
      cause: error,
    });
  };
}

export async function readBytes(path: string): Promise<Uint8Array> {
  const { buffer, byteOffset, byteLength } = await readFile(path).catch(failure("read", path));
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** Reads a file with `parse`, and names the file in its errors. */
export async function parseFile<T>(
  path: string,
  parse: (bytes: Uint8Array) => T | Promise<T>,
): Promise<T> {
  const bytes = await readBytes(path);
  try {
    return await parse(bytes);
  } catch (error) {
    throw invalid(`${quote(path)}: ${messageOf(error)}`, error);
  }
}

export function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    throw invalid("The file is not UTF-8 text. Save it as UTF-8.", error);
  }
}

export async function writeBytes(path: string, bytes: Uint8Array): Promise<void> {
  await mkdir(dirname(path), { recursive: true }).catch(failure("write", path));
  await writeFile(path, bytes).catch(failure("write", path));
}

export interface NewFile {
  readonly path: string;
  readonly pieces: readonly Uint8Array[];
}

async function writeDraft(draft: string, target: string, pieces: NewFile["pieces"]): Promise<void> {
  const existing = await stat(target).catch(() => undefined);
  if (existing && !existing.isFile()) {
    throw new Error(existing.isDirectory() ? "it is a folder" : "it is not a regular file");
  }
  await mkdir(dirname(target), { recursive: true });
  const handle = await open(draft, "wx", existing?.mode);
  try {
    for (const piece of pieces) await handle.writeFile(piece);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/**
 * Writes all the files under other names before it renames any, so that a failure damages none that
 * exist.
 */
export async function replaceFiles(files: readonly NewFile[]): Promise<void> {
  const drafts: { path: string; target: string; draft: string }[] = [];
  try {
    for (const { path, pieces } of files) {
      const target = await realpath(path).catch(() => path);
      const draft = join(dirname(target), `.sardonyx-${randomUUID()}.tmp`);
      drafts.push({ path, target, draft });
      await writeDraft(draft, target, pieces).catch(failure("write", path));
    }
    for (const { path, target, draft } of drafts) {
      await rename(draft, target).catch(failure("write", path));
    }
  } finally {
    await Promise.allSettled(drafts.map(({ draft }) => rm(draft, { force: true })));
  }
}

export async function isSameFile(one: string, other: string): Promise<boolean> {
  const [first, second] = await Promise.all(
    [one, other].map((path) => realpath(path).catch(() => undefined)),
  );
  return first !== undefined && first === second;
}

export interface Listing {
  readonly files: readonly string[];
  readonly folders: readonly string[];
}

/** Follows links. Names are in natural order: 2 comes before 10. */
export async function listFolder(path: string): Promise<Listing> {
  const names = await readdir(path).catch(failure("list", path));
  const files: string[] = [];
  const folders: string[] = [];
  for (const name of names.sort(new Intl.Collator("en", { numeric: true }).compare)) {
    const status = await stat(join(path, name)).catch(() => undefined);
    (status?.isDirectory() ? folders : files).push(name);
  }
  return { files, folders };
}
