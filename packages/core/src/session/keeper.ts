// The outputs that a session keeps in its backends. A program may drop them without a word, and the
// garbage collector does not know what they hold, so it may leave them for long. Hence those that
// lie unused are moved to the host once they take much room: there the collector sees their size,
// and one that is still wanted only costs a copy.

import type { StartedBackend } from "../backends/contract.ts";
import { asSardonyxError, SardonyxError } from "../errors.ts";
import type { Resident } from "../execution/resident.ts";
import { nextTask } from "../execution/run-control.ts";
import type { DataType } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import { footprintOf } from "../tensor/memory.ts";
import type { Tensor } from "../tensor/tensor.ts";
import type { CallQueue } from "./call-queue.ts";
import { type DeviceTensor, keptOf, newDeviceTensor } from "./device-tensor.ts";
import type { GpuFeed } from "./feeds.ts";

/** Memory that this many runs have neither made nor read is unused. */
const RECENT_RUNS = 8;
const MOST_UNUSED_BYTES = 32 * 2 ** 20;
/** Beyond this share of the session's limit, recent tensors are moved too. */
const MOST_SHARE_OF_MEMORY = 1 / 2;
/** What a tiny tensor counts as, since a device rounds it up. */
const LEAST_BYTES = 4096;
/**
 * Small ones are moved while they are young, since a collector seldom looks at old objects again.
 */
const MOST_UNUSED_HOLDINGS = 256;
/** Finalizers run only when the event loop turns, which a loop of short runs never lets it do. */
const TENSORS_BETWEEN_TURNS = 4096;

/** What a `DeviceTensor` refers to. */
export interface Kept {
  readonly keeper: Keeper;
  readonly type: DataType;
  readonly dims: Dims;
  isDisposed: boolean;
  /** Undefined once it is freed. */
  resident: Resident | undefined;
  /** Undefined while it is only on the host. */
  holding: Holding | undefined;
}

/** A piece of a device's memory, and the tensors that lie in it. */
interface Holding {
  readonly key: object;
  readonly members: Set<Kept>;
  bytes: number;
  lastRun: number;
}

export class Keeper {
  /** Whether its tensors can still be read with `copyOutNow` after the session is released. */
  outlivesDevices = false;
  /** The session's backend on WebGPU, if it has one. */
  gpu: StartedBackend | undefined;
  readonly #queue: CallQueue;
  readonly #mostBytes: number;
  /** From the least recently used on. */
  #holdings = new Map<object, Holding>();
  readonly #finalizer = new FinalizationRegistry<Kept>((kept) => this.dispose(kept));
  #bytes = 0;
  #run = 0;
  #madeSinceTurn = 0;
  #isClosed = false;

  constructor(queue: CallQueue, memoryLimit: number) {
    this.#queue = queue;
    this.#mostBytes = memoryLimit * MOST_SHARE_OF_MEMORY;
  }

  /** It takes over the caller's hold on `resident`. */
  keep(resident: Resident): DeviceTensor {
    resident.stopBorrowing();
    const kept: Kept = {
      keeper: this,
      type: resident.type,
      dims: resident.dims,
      isDisposed: false,
      resident,
      holding: undefined,
    };
    const tensor = newDeviceTensor(kept, resident.home?.owner.backend.name ?? "core");
    this.noteUse(tensor);
    this.#madeSinceTurn++;
    return tensor;
  }

  checkAlive(kept: Kept, subject = () => "The DeviceTensor"): void {
    if (this.#isClosed) {
      throw new SardonyxError(
        "SESSION_RELEASED",
        `${subject()} ended when its session was released.`,
      );
    }
    if (kept.isDisposed) throw new SardonyxError("INVALID_ARGUMENT", `${subject()} was disposed.`);
  }

  /** The caller must release the result, in its turn on the queue. */
  borrow(kept: Kept): Resident {
    this.checkAlive(kept);
    return (kept.resident as Resident).retain();
  }

  async download(kept: Kept): Promise<Tensor> {
    const resident = this.borrow(kept);
    return this.#queue.add(async () => {
      try {
        return await resident.copyOut();
      } catch (error) {
        throw asSardonyxError(error, "The download");
      } finally {
        resident.release();
      }
    });
  }

  /** The tensor's GPUBuffer. One that lies elsewhere is uploaded. */
  expose(tensor: DeviceTensor): unknown {
    const kept = keptOf(tensor);
    this.checkAlive(kept);
    const { gpu } = this;
    const resident = kept.resident as Resident;
    if (!gpu || !(resident.isWithinReach(gpu.device) || resident.isReadableNow)) {
      const problem = 'The DeviceTensor has no GPUBuffer, since it is not on backend "webgpu".';
      throw new SardonyxError(
        "INVALID_ARGUMENT",
        `${problem} Name that backend first, or download the tensor.`,
      );
    }
    if (!resident.isWithinReach(gpu.device)) resident.fetchNow();
    resident.isExposed = true;
    const buffer = resident.bufferOn(gpu);
    this.noteUse(tensor);
    return gpu.device.gpu?.bufferOf(buffer);
  }

  /**
   * The tensor's GPUBuffer, to be copied at once, if it lies on the GPUDevice that another session
   * has too.
   */
  lend(kept: Kept, borrower: Keeper): GpuFeed | undefined {
    if (borrower === this || kept.isDisposed || this.#isClosed) return undefined;
    const resident = kept.resident as Resident;
    const owner = resident.home?.owner;
    const gpu = owner?.device.gpu;
    if (!gpu || gpu.device !== borrower.gpu?.device.gpu?.device) return undefined;
    const gpuBuffer = gpu.bufferOf(resident.bufferOn(owner)) as GpuFeed["gpuBuffer"];
    return { type: kept.type, dims: kept.dims, gpuBuffer };
  }

  dispose(kept: Kept): void {
    const { resident } = kept;
    if (!resident || kept.isDisposed || this.#isClosed) return;
    kept.isDisposed = true;
    // Until then a queued call may read it, so it must follow the session to new devices.
    this.#queue.whenIdle(() => {
      this.#forget(kept);
      kept.resident = undefined;
      resident.release();
    });
  }

  /** Notes that the present run made or read a tensor, which may have put it on a device. */
  noteUse(tensor: DeviceTensor): void {
    const kept = keptOf(tensor);
    const home = kept.resident?.home;
    if (!home) return;
    const key = kept.holding?.key ?? kept.resident?.cache ?? home.buffer;
    const holding = this.#holdings.get(key) ?? { key, members: new Set(), bytes: 0, lastRun: 0 };
    const bytes = Math.max(holding.bytes, footprintOf(kept), LEAST_BYTES);
    this.#bytes += bytes - holding.bytes;
    holding.bytes = bytes;
    holding.lastRun = this.#run;
    this.#holdings.delete(key);
    this.#holdings.set(key, holding);
    if (kept.holding) return;
    kept.holding = holding;
    holding.members.add(kept);
    this.#finalizer.register(tensor, kept, kept);
  }

  /** Called after each run, in its turn on the queue. It spares what that run made or read. */
  tidy(): Promise<void> | undefined {
    const run = this.#run++;
    return this.#madeSinceTurn >= TENSORS_BETWEEN_TURNS || !this.#holdsLittle
      ? this.#tidyAfter(run)
      : undefined;
  }

  get #holdsLittle(): boolean {
    return (
      this.#holdings.size <= MOST_UNUSED_HOLDINGS &&
      this.#bytes <= Math.min(MOST_UNUSED_BYTES, this.#mostBytes)
    );
  }

  async #tidyAfter(run: number): Promise<void> {
    if (this.#madeSinceTurn >= TENSORS_BETWEEN_TURNS) {
      this.#madeSinceTurn = 0;
      await nextTask();
    }
    if (this.#holdsLittle) return;
    const unused: Holding[] = [];
    for (const holding of this.#holdings.values()) {
      if (holding.lastRun > run - RECENT_RUNS) break;
      unused.push(holding);
    }
    // It clears them all at once, so that the next runs need not look at them again.
    const unusedBytes = unused.reduce((sum, { bytes }) => sum + bytes, 0);
    if (unusedBytes > MOST_UNUSED_BYTES / 2 || unused.length > MOST_UNUSED_HOLDINGS / 2) {
      for (const holding of unused) await this.#moveToHost(holding);
      // On Bun, memory grows with all that has passed through a long-lived Map, until a full
      // collection.
      this.#holdings = new Map(this.#holdings);
    }
    for (const holding of this.#holdings.values()) {
      if (this.#bytes <= this.#mostBytes || holding.lastRun === run) break;
      await this.#moveToHost(holding);
    }
  }

  /** For when the devices are about to be replaced. */
  async moveAllToHost(): Promise<void> {
    for (const holding of this.#holdings.values()) await this.#moveToHost(holding, true);
  }

  /** From now on every use is an error. */
  close(): void {
    this.#isClosed = true;
  }

  /** Called just before the devices are released, which frees the memory. */
  async end(): Promise<void> {
    if (this.outlivesDevices) await this.moveAllToHost();
    for (const { members } of this.#holdings.values()) {
      for (const kept of members) this.#forget(kept);
    }
  }

  async #moveToHost({ members }: Holding, movesExposed = false): Promise<void> {
    for (const kept of members) {
      const resident = kept.resident as Resident;
      if (movesExposed) resident.isExposed = false;
      if (resident.isExposed) continue;
      resident.retain();
      try {
        await resident.leaveDevices();
      } catch {
        // A device that has lost it says so to whoever uses it next. That is no fault of this run.
      } finally {
        if (!resident.isExposed) this.#forget(kept);
        resident.release();
      }
    }
  }

  #forget(kept: Kept): void {
    const { holding } = kept;
    if (!holding) return;
    kept.holding = undefined;
    this.#finalizer.unregister(kept);
    holding.members.delete(kept);
    if (holding.members.size > 0) return;
    this.#holdings.delete(holding.key);
    this.#bytes -= holding.bytes;
  }
}
