import {
  closeSync,
  fstatSync,
  openSync,
  read,
  readSync,
  type Stats,
  statSync,
  unlinkSync,
  write,
} from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Spool, Store } from "../streaming/store.ts";
import type { Transfer } from "./transfer.ts";

const CHUNK_SIZE = 2 ** 24;
/** Handing a shorter read to another thread takes longer than the read. */
const LEAST_BACKGROUND_READ = 2 ** 18;
const CHANGED = "it has changed since it was opened. Create the session again";

export function urlOfPath(path: string): URL {
  return pathToFileURL(path);
}

/** For sessions that are never released. */
const forgotten = /* @__PURE__ */ new FinalizationRegistry(closeSync);

/** `read` or `write`. */
type Move = (
  descriptor: number,
  bytes: Uint8Array,
  offset: number,
  length: number,
  position: number,
  done: (error: Error | null, count: number) => void,
) => void;

/** Resolves to how many bytes were moved. */
function transferChunk(
  move: Move,
  descriptor: number,
  bytes: Uint8Array,
  position: number,
): Promise<number> {
  return new Promise((resolve, reject) => {
    const length = Math.min(bytes.length, CHUNK_SIZE);
    move(descriptor, bytes, 0, length, position, (error, count) =>
      error ? reject(error) : resolve(count),
    );
  });
}

/**
 * An open file outlives its name, so it may be deleted or replaced. Writing into it makes reads
 * fail.
 */
class OpenFile implements Store {
  readonly size: number;
  readonly #status: Stats;
  #descriptor: number | undefined;

  constructor(descriptor: number, size?: number) {
    this.#descriptor = descriptor;
    this.#status = fstatSync(descriptor);
    this.size = size ?? this.#status.size;
    forgotten.register(this, descriptor, this);
  }

  async read(target: Uint8Array, position: number): Promise<void> {
    if (target.length < LEAST_BACKGROUND_READ) return this.readNow(target, position);
    for (let filled = 0; filled < target.length; ) {
      filled += this.#checked(
        await transferChunk(read, this.#live(), target.subarray(filled), position + filled),
      );
    }
  }

  readNow(target: Uint8Array, position: number): void {
    for (let filled = 0; filled < target.length; ) {
      const chunk = target.subarray(filled, filled + CHUNK_SIZE);
      filled += this.#checked(readSync(this.#live(), chunk, 0, chunk.length, position + filled));
    }
  }

  readonly close = (): void => {
    forgotten.unregister(this);
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  };

  /** The number of a closed file may by now be that of another. */
  #live(): number {
    if (this.#descriptor === undefined) throw new Error("it is closed");
    return this.#descriptor;
  }

  /** Asked after a read, so that a write during it shows too. */
  #checked(count: number): number {
    const { size, mtimeMs } = fstatSync(this.#live());
    if (count === 0 || size !== this.#status.size || mtimeMs !== this.#status.mtimeMs) {
      throw new Error(CHANGED);
    }
    return count;
  }
}

export function openFile(url: URL): Store {
  const path = fileURLToPath(url);
  // Asked before opening, since opening a pipe can wait for ever.
  const status = statSync(path, { throwIfNoEntry: false });
  if (!status) throw new Error("there is no such file");
  if (!status.isFile()) {
    throw new Error(status.isDirectory() ? "it is a directory" : "it is not a regular file");
  }
  return new OpenFile(openSync(path, "r"));
}

export async function readFile(url: URL, transfer: Transfer): Promise<Uint8Array> {
  const file = openFile(url);
  try {
    const bytes = new Uint8Array(file.size);
    transfer.begin(bytes.length);
    for (let filled = 0; filled < bytes.length; filled += CHUNK_SIZE) {
      const chunk = bytes.subarray(filled, filled + CHUNK_SIZE);
      await file.read(chunk, filled);
      transfer.advance(chunk.length);
    }
    return bytes;
  } finally {
    file.close?.();
  }
}

/**
 * `Bun.file` makes a Blob that gives whatever its file holds at the time. So that file is opened,
 * or else the bytes are given, to be copied. Undefined for a Blob that cannot change, which Bun
 * dates at the end of time.
 */
export function openBlob(blob: Blob): Store | AsyncIterable<Uint8Array> | undefined {
  const { name, lastModified } = blob as Partial<File>;
  if (!("Bun" in globalThis) || Number(lastModified) > 2 ** 50) return undefined;
  const path = blob instanceof File ? undefined : name;
  const status = path ? statSync(path, { throwIfNoEntry: false }) : undefined;
  return path && status?.isFile() && status.size === blob.size
    ? openFile(urlOfPath(path))
    : blob.stream();
}

interface DenoGlobal {
  readonly permissions: { querySync(descriptor: { name: string }): { state: string } };
}

/**
 * A temporary file without a name, so that it goes when the process does. Undefined if there can be
 * none.
 */
export async function openSpool(): Promise<Spool | undefined> {
  // Deno would stop and ask.
  const { Deno } = globalThis as { Deno?: DenoGlobal };
  if (
    Deno &&
    ["read", "write", "env"].some(
      (name) => Deno.permissions.querySync({ name }).state !== "granted",
    )
  ) {
    return;
  }
  let descriptor: number;
  try {
    const path = `${(await import("node:os")).tmpdir()}/sardonyx-${crypto.randomUUID()}`;
    descriptor = openSync(path, "wx+", 0o600);
    unlinkSync(path);
  } catch {
    return undefined;
  }
  let size = 0;
  return {
    async append(bytes) {
      for (let written = 0; written < bytes.length; ) {
        written += await transferChunk(write, descriptor, bytes.subarray(written), size + written);
      }
      size += bytes.length;
    },
    finish: () => new OpenFile(descriptor, size),
  };
}
