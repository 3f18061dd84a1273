// A session's buffers. Those for tensors are pooled by size, and of several free ones the oldest is
// taken. So a run that repeats the one before it gets the same buffers in the same places, and its
// bind groups still hold.

import { SardonyxError } from "@sardonyx/core";
import { formatBytes } from "@sardonyx/core/internal";
import { checkRoom, type StartOptions } from "@sardonyx/core/plugin";
import type { Context } from "./context.ts";
import { ErrorScopes } from "./errors.ts";
import { COPY_DST, COPY_SRC, roundUp, STORAGE } from "./flags.ts";

const LEAST_BYTES = 256;
/** A free buffer that this many runs have not used is destroyed. */
const RECENT_RUNS = 16;

export interface Allocation {
  readonly buffer: GPUBuffer;
  readonly serial: number;
  /** What it takes of the session's limit. */
  readonly countedBytes: number;
  isDestroyed: boolean;
  /** The free list that it goes back to, if it is pooled. */
  pool?: Allocation[];
  lastRun: number;
}

/** A plan's scratch is kept apart from the tensors that core holds, whose number varies. */
type PoolName = "tensor" | "scratch";

/** Four sizes to each doubling. */
function sizeClassOf(bytes: number): number {
  return roundUp(
    Math.max(bytes, 1),
    Math.max(2 ** (Math.floor(Math.log2(bytes)) - 2), LEAST_BYTES),
  );
}

/** Refuses a tensor that no binding can hold. */
export function checkFitsBinding(bytes: number, limit: number, describe: () => string): void {
  if (bytes <= limit) return;
  const problem = `${describe()} would need ${formatBytes(bytes)}, and a buffer on this GPU holds ${formatBytes(limit)}`;
  throw new SardonyxError("OUT_OF_MEMORY", `${problem}. Use smaller inputs, or another backend.`);
}

export class Memory {
  readonly context: Context;
  readonly #options: StartOptions;
  readonly #all = new Set<Allocation>();
  readonly #pools = new Map<string, Allocation[]>();
  #errors: ErrorScopes;
  #bytes = 0;
  #serial = 0;
  #run = 0;

  constructor(context: Context, options: StartOptions) {
    this.context = context;
    this.#errors = new ErrorScopes(context);
    this.#options = options;
  }

  /**
   * Every call of the device goes through here, so that `check` learns of its failure. A buffer
   * that it then leaves unfilled is destroyed, lest its stale contents pass for a result.
   */
  watch<T>(work: (device: GPUDevice) => T, filled?: Allocation): T {
    return this.#errors.watch(
      () => work(this.context.device),
      () => filled && this.destroy(filled),
    );
  }

  /**
   * For work that comes amid a run of which it is no part. The promise tells of its failure, and
   * `check` does not.
   */
  apart<T>(work: () => T): [result: T, verdict: Promise<void>] {
    const shared = this.#errors;
    this.#errors = new ErrorScopes(this.context);
    try {
      return [work(), this.#errors.check()];
    } finally {
      this.#errors = shared;
    }
  }

  /**
   * Rejects if any work since the last check has failed. The session can go on, unless the device
   * is lost.
   */
  async check(): Promise<void> {
    try {
      await this.#errors.check();
    } catch (error) {
      this.#dropFree(Number.POSITIVE_INFINITY);
      throw error;
    }
  }

  /** Refuses weights that the session's limit has no room for. */
  checkRoomForWeights(bytes: number): void {
    if (!this.#options.exemptsWeights) this.#makeRoom(bytes, "The model's weights");
  }

  /** A buffer that is not pooled. */
  create(size: number, usage: number, { isWeight = false } = {}): Allocation {
    return this.#allocate(size, usage, isWeight && !this.#options.exemptsWeights ? size : 0);
  }

  /** The contents of the result are stale. */
  take(name: PoolName, bytes: number): Allocation {
    const size = Math.min(sizeClassOf(bytes), this.context.traits.bufferBytes);
    const pool = this.#pools.get(`${name} ${size}`) ?? [];
    this.#pools.set(`${name} ${size}`, pool);
    return (
      pool.pop() ??
      Object.assign(this.#allocate(size, STORAGE | COPY_SRC | COPY_DST, size), { pool })
    );
  }

  /** Work that was submitted may still use it: the queue keeps the order. */
  give(allocation: Allocation): void {
    const { pool = [], serial, isDestroyed } = allocation;
    if (isDestroyed) return;
    allocation.lastRun = this.#run;
    pool.splice(pool.findLastIndex((other) => other.serial > serial) + 1, 0, allocation);
  }

  destroy(allocation: Allocation): void {
    if (!this.#all.delete(allocation)) return;
    const { pool = [] } = allocation;
    if (pool.includes(allocation)) pool.splice(pool.indexOf(allocation), 1);
    allocation.isDestroyed = true;
    allocation.buffer.destroy();
    this.#bytes -= allocation.countedBytes;
  }

  endRun(): void {
    this.#dropFree(++this.#run - RECENT_RUNS);
  }

  release(): void {
    for (const allocation of this.#all) this.destroy(allocation);
  }

  #allocate(size: number, usage: number, countedBytes: number): Allocation {
    this.#makeRoom(countedBytes, "The tensors on the GPU");
    const buffer = this.#errors.watch(
      () => this.context.device.createBuffer({ size, usage }),
      () => this.destroy(allocation),
    );
    const allocation: Allocation = {
      buffer,
      serial: this.#serial++,
      countedBytes,
      isDestroyed: false,
      lastRun: this.#run,
    };
    this.#all.add(allocation);
    this.#bytes += countedBytes;
    return allocation;
  }

  #makeRoom(bytes: number, subject: string): void {
    const { memoryLimit } = this.#options;
    if (this.#bytes + bytes > memoryLimit) this.#dropFree(Number.POSITIVE_INFINITY);
    checkRoom(this.#bytes + bytes, memoryLimit, () => subject);
  }

  #dropFree(beforeRun: number): void {
    for (const pool of this.#pools.values()) {
      for (const allocation of pool.filter(({ lastRun }) => lastRun < beforeRun)) {
        this.destroy(allocation);
      }
    }
  }
}

/** WebGPU writes whole words. */
export function writeBytes(
  device: GPUDevice,
  buffer: GPUBuffer,
  offset: number,
  bytes: Uint8Array,
): void {
  const words = bytes.length % 4 === 0 ? bytes : new Uint8Array(roundUp(bytes.length, 4));
  if (words !== bytes) words.set(bytes);
  if (words.length > 0) device.queue.writeBuffer(buffer, offset, words as Uint8Array<ArrayBuffer>);
}
