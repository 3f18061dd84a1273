// A value in a run stays where it was computed, and is copied only when another backend or the
// caller reads it. Counting its holders tells when a backend's memory can be freed, which a garbage
// collector would do too late.

import type { Device, DeviceBuffer, PlanRunOptions, StartedBackend } from "../backends/contract.ts";
import type { RunValue, TensorHandle } from "../graph/control-flow.ts";
import { DATA_TYPES, type DataType } from "../tensor/data-types.ts";
import { type Dims, sizeOf } from "../tensor/dims.ts";
import { copyOf } from "../tensor/elements.ts";
import { type HostValue, Tensor } from "../tensor/tensor.ts";
import type { Cache } from "./cache.ts";

/** A larger copy would hold up the event loop. A smaller one is faster in one piece. */
const MOST_BITS_AT_ONCE = 8 * 2 ** 23;

export type Pause = PlanRunOptions["pause"];

/**
 * Whose a tensor's host memory is: someone else's, who may change it or who will not, or nobody
 * else's, so that it can be given away.
 */
type HostClaim = "borrowed" | "unchanging" | "private";

export interface DeviceCopy {
  readonly owner: StartedBackend;
  readonly buffer: DeviceBuffer;
}

/**
 * A tensor with all its copies: on the host, on devices, or both. Nothing changes its elements, so
 * graphs, turns and runs can share it. Each holder retains it, and its buffers are disposed when
 * the last one releases it.
 */
export class Resident implements TensorHandle {
  readonly type: DataType;
  readonly dims: Dims;
  /** The cache of which it is a version, if it is one. */
  readonly cache: Cache | undefined;
  /** Whether an app has the GPUBuffer of one of its copies, which must then stay. */
  isExposed = false;
  #host: Tensor | undefined;
  #hostClaim: HostClaim = "borrowed";
  #copies: DeviceCopy[] = [];
  #holders = 0;

  private constructor({ type, dims }: TensorHandle, cache?: Cache) {
    this.cache = cache;
    this.type = type;
    this.dims = dims;
  }

  static onHost(tensor: Tensor, claim: HostClaim = "borrowed"): Resident {
    const resident = new Resident(tensor);
    resident.#host = tensor;
    resident.#hostClaim = claim;
    return resident;
  }

  static onDevice(owner: StartedBackend, buffer: DeviceBuffer): Resident {
    const resident = new Resident(buffer);
    resident.#copies.push({ owner, buffer });
    return resident;
  }

  static inCache(cache: Cache, handle: TensorHandle): Resident {
    cache.retain();
    return new Resident(handle, cache);
  }

  /** Whether more than one graph, loop or `DeviceTensor` holds it. */
  get isShared(): boolean {
    return this.#holders > 1;
  }

  /** Undefined until it is fetched. */
  get host(): Tensor | undefined {
    return this.#host;
  }

  /** Its first copy on a device, if it has one. */
  get home(): DeviceCopy | undefined {
    const buffer = this.cache?.buffer;
    return buffer ? { owner: (this.cache as Cache).owner, buffer } : this.#copies[0];
  }

  retain(): this {
    this.#holders++;
    return this;
  }

  release(): void {
    if (--this.#holders > 0) return;
    this.#disposeCopies();
    this.cache?.release();
  }

  /** Moves it to the host. */
  async leaveDevices(): Promise<void> {
    await (this.cache ? this.cache.leaveDevice() : this.fetch());
    // An app may have taken its buffer during the wait.
    if (!this.isExposed) this.#disposeCopies();
  }

  #disposeCopies(): void {
    for (const { owner, buffer } of this.#copies) owner.device.dispose(buffer);
    this.#copies = [];
  }

  /** Whether `bufferOn` can be called without a `fetch`. */
  isWithinReach(device: Device): boolean {
    return (
      this.#host !== undefined || this.#copyOn(device) !== undefined || this.#isCachedOn(device)
    );
  }

  /** It uploads the tensor if the device lacks it. */
  bufferOn(owner: StartedBackend): DeviceBuffer {
    const known = this.#copyOn(owner.device);
    if (known) return known.buffer;
    const buffer = this.#isCachedOn(owner.device)
      ? (this.cache as Cache).copyOnDevice(this.#length)
      : owner.device.upload(this.#host as Tensor);
    this.#copies.push({ owner, buffer });
    return buffer;
  }

  /** Makes the upload that `bufferOn` would, but lets the event loop turn. */
  uploadWithPauses(owner: StartedBackend, pause: Pause): Promise<void> | undefined {
    if (!this.#host || this.cache || this.#copyOn(owner.device)) return undefined;
    if (!this.#isLarge || !owner.device.uploadInPieces) {
      this.bufferOn(owner);
      return pause();
    }
    // The upload reads it over several turns, so `copyOut` must not give it away.
    if (this.#hostClaim === "private") this.#hostClaim = "unchanging";
    return owner.device.uploadInPieces(this.#host, pause).then((buffer) => {
      this.#copies.push({ owner, buffer });
    });
  }

  /** Brings it to the host. The result is for reading only. */
  async fetch(): Promise<Tensor> {
    if (!this.#host) {
      const [copy] = this.#copies;
      this.#host = await (copy
        ? copy.owner.device.download(copy.buffer)
        : (this.cache as Cache).download(this.#length));
      this.#hostClaim = "private";
    }
    return this.#host;
  }

  prefetch(): void {
    const owner = this.#host ? undefined : this.home?.owner;
    owner?.device.prefetch?.(this.bufferOn(owner));
  }

  /** A tensor that shares memory with nothing. Only a run, which holds its device, may `pause`. */
  copyOut(pause?: Pause): Tensor | Promise<Tensor> {
    if (this.#host || this.cache) return this.#copyOutOfHost();
    const { owner, buffer } = this.#copies[0];
    if (pause && this.#isLarge && owner.device.downloadInPieces) {
      return owner.device.downloadInPieces(buffer, pause);
    }
    return owner.device.download(buffer);
  }

  async #copyOutOfHost(): Promise<Tensor> {
    const host = this.#host ?? (await this.fetch());
    if (this.#hostClaim !== "private" || !this.home) return copyOf(host);
    this.#host = undefined;
    return host;
  }

  /** Whether `copyOutNow` can be called. */
  get isReadableNow(): boolean {
    return this.#host !== undefined || !this.home || this.home.owner.device.read !== undefined;
  }

  /** As `copyOut`, without a wait. */
  copyOutNow(): Tensor {
    if (this.#host) return copyOf(this.#host);
    const [copy] = this.#copies;
    return (
      this.cache ? this.cache.read(this.#length) : copy.owner.device.read?.(copy.buffer)
    ) as Tensor;
  }

  /** As `fetch`, if it `isReadableNow`. */
  fetchNow(): void {
    if (this.#host) return;
    this.#host = this.copyOutNow();
    this.#hostClaim = "private";
  }

  /**
   * Lets go of host memory that belongs to someone else. With a `destination`, an upload takes the
   * place of a copy.
   */
  stopBorrowing(destination?: StartedBackend): void {
    if (!this.#host || this.#hostClaim !== "borrowed") return;
    if (destination) this.bufferOn(destination);
    this.#host = this.home ? undefined : copyOf(this.#host);
    this.#hostClaim = "private";
  }

  get #isLarge(): boolean {
    return sizeOf(this.dims) * DATA_TYPES[this.type].bits > MOST_BITS_AT_ONCE;
  }

  get #length(): number {
    return this.dims[(this.cache as Cache).axis];
  }

  #isCachedOn(device: Device): boolean {
    return this.cache?.buffer !== undefined && this.cache.owner.device === device;
  }

  #copyOn(device: Device): DeviceCopy | undefined {
    for (const copy of this.#copies) if (copy.owner.device === device) return copy;
    return undefined;
  }
}

/** A value while a graph runs. */
export type Live = Resident | Exclude<HostValue, Tensor>;

/** The value as a run holds it. The caller must `release` the result. */
export function retain(value: RunValue): Live {
  if (value instanceof Tensor) return Resident.onHost(value).retain();
  return value instanceof Resident ? value.retain() : (value as Live);
}

export function release(value: Live | undefined): void {
  if (value instanceof Resident) value.release();
}

export function read(value: RunValue): HostValue | Promise<HostValue> {
  return value instanceof Resident ? (value.host ?? value.fetch()) : (value as HostValue);
}
