import { SardonyxError } from "@sardonyx/core";
import { openBlob, openFile } from "#files";
import { loadFailed } from "../errors.ts";
import { openUrl } from "../sources/cache.ts";
import type { Download } from "../sources/download.ts";
import type { ExternalFile, LoadOptions, ModelSource } from "../sources/options.ts";
import {
  chooseOrigin,
  describeFailure,
  describeOrigin,
  takeSource,
  viewOfBytes,
} from "../sources/read.ts";
import { Transfer } from "../sources/transfer.ts";
import { spool } from "./spool.ts";
import { readRange, type Store, storeOfBlob } from "./store.ts";

/** A smaller file is read whole, and closed. */
const LEAST_OPEN_BYTES = 2 ** 20;

export interface ModelFile {
  readonly contents: Store | Uint8Array;
  /** Whether the loader made the bytes, and so may change them. */
  readonly isOwned: boolean;
  readonly url?: URL;
}

async function storeOf(source: URL | Blob): Promise<Store | Uint8Array> {
  if (source instanceof URL) return openFile(source);
  const opened = openBlob(source) ?? storeOfBlob(source);
  return "size" in opened ? opened : spool(opened);
}

/**
 * The files of one session's model. The bytes of a local one count as progress when they are read,
 * not when it opens.
 */
export class ModelFiles {
  readonly #transfer: Transfer;
  readonly #open: Store[] = [];
  #onProgress: LoadOptions["onProgress"];
  #opened: { loaded: number; total: number | undefined } = { loaded: 0, total: undefined };
  #unread = 0;

  constructor(options: LoadOptions) {
    this.#onProgress = options.onProgress;
    this.#transfer = new Transfer({
      ...options,
      onProgress: (progress) => {
        this.#opened = progress;
        this.#report();
      },
    });
  }

  /** `what` names the file in messages. */
  async open(source: ModelSource, what: string): Promise<ModelFile> {
    const given = viewOfBytes(source);
    if (given) return { contents: given, isOwned: false };
    const transfer = this.#transfer;
    const download = async ({ chunks }: Download) => this.#adopt(await spool(chunks));
    const local = async (place: URL | Blob) => {
      const contents = await this.#adopt(await storeOf(place));
      const size = contents instanceof Uint8Array ? contents.length : contents.size;
      transfer.begin(size);
      if (!(contents instanceof Uint8Array)) this.#unread += size;
      transfer.advance(size);
      return contents;
    };
    const remote = async (url: URL) => {
      const opened = await openUrl(url, transfer);
      return "chunks" in opened ? download(opened) : this.#adopt(await storeOf(opened.source));
    };
    const { taken, url } = await takeSource(source, transfer, what, {
      file: local,
      blob: local,
      remote,
      download,
    });
    const contents =
      taken instanceof Uint8Array ? taken : this.#watch(taken, describeOrigin(what, url));
    return { contents, isOwned: true, url };
  }

  /** To be called between opening the model and opening its data. */
  expectData(given: readonly ExternalFile[]): void {
    chooseOrigin(given, this.#transfer);
  }

  /** Makes the last report of progress. Weights that nothing needs are never read. */
  finish(): void {
    this.#count(this.#unread);
    this.#onProgress = undefined;
  }

  close(): void {
    for (const store of this.#open.splice(0)) store.close?.();
  }

  async #adopt(contents: Store | Uint8Array): Promise<Store | Uint8Array> {
    if (contents instanceof Uint8Array) return contents;
    if (contents.size < LEAST_OPEN_BYTES) {
      return readRange(contents, 0, contents.size).finally(contents.close);
    }
    this.#open.push(contents);
    return contents;
  }

  /** The same store, whose reads count as progress and whose errors name the file. */
  #watch(store: Store, origin: string): Store {
    const explain = (error: unknown) => {
      if (error instanceof SardonyxError) return error;
      return loadFailed(`Cannot read ${origin}: ${describeFailure(error)}.`, error);
    };
    const read = async (target: Uint8Array, position: number) => {
      try {
        await store.read(target, position);
        this.#count(target.length);
      } catch (error) {
        throw explain(error);
      }
    };
    const readNow = (target: Uint8Array, position: number) => {
      try {
        store.readNow?.(target, position);
      } catch (error) {
        throw explain(error);
      }
    };
    return { size: store.size, read, readNow: store.readNow && readNow };
  }

  #count(bytes: number): void {
    if (this.#unread === 0) return;
    this.#unread = Math.max(this.#unread - bytes, 0);
    this.#report();
  }

  #report(): void {
    const { loaded, total } = this.#opened;
    this.#onProgress?.({ loaded: loaded - this.#unread, total });
  }
}
