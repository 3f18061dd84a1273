import type { Device, DeviceBuffer, StartedBackend } from "../backends/contract.ts";
import type { RunValue, TensorHandle } from "../graph/control-flow.ts";
import type { DataType } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import { copyOf } from "../tensor/elements.ts";
import { type HostValue, Tensor } from "../tensor/tensor.ts";

export interface DeviceCopy {
  readonly owner: StartedBackend;
  readonly buffer: DeviceBuffer;
}

/**
 * A tensor with all its copies: on the host, on devices, or both. Nothing changes its elements, so graphs, turns and
 * runs can share it. Each holder retains it, and its buffers are disposed when the last one releases it.
 */
export class Resident implements TensorHandle {
  readonly type: DataType;
  readonly dims: Dims;
  #host: Tensor | undefined;
  /** Whether `#host` is a download, which no feed or constant shares memory with. */
  #isHostPrivate = false;
  #copies: DeviceCopy[] = [];
  #holders = 0;

  private constructor({ type, dims }: TensorHandle) {
    this.type = type;
    this.dims = dims;
  }

  static onHost(tensor: Tensor, isPrivate = false): Resident {
    const resident = new Resident(tensor);
    resident.#host = tensor;
    resident.#isHostPrivate = isPrivate;
    return resident;
  }

  static onDevice(owner: StartedBackend, buffer: DeviceBuffer): Resident {
    const resident = new Resident(buffer);
    resident.#copies.push({ owner, buffer });
    return resident;
  }

  /** Undefined until it is fetched. */
  get host(): Tensor | undefined {
    return this.#host;
  }

  /** Its first copy on a device, if it has one. */
  get home(): DeviceCopy | undefined {
    return this.#copies[0];
  }

  retain(): this {
    this.#holders++;
    return this;
  }

  release(): void {
    if (--this.#holders === 0) this.#disposeCopies();
  }

  /** Moves it to the host. */
  async leaveDevices(): Promise<void> {
    await this.fetch();
    this.#disposeCopies();
  }

  #disposeCopies(): void {
    for (const { owner, buffer } of this.#copies) owner.device.dispose(buffer);
    this.#copies = [];
  }

  /** Whether `bufferOn` can be called without a `fetch`. */
  isWithinReach(device: Device): boolean {
    return this.#host !== undefined || this.#copyOn(device) !== undefined;
  }

  /** It uploads the tensor if the device lacks it. */
  bufferOn(owner: StartedBackend): DeviceBuffer {
    const known = this.#copyOn(owner.device);
    if (known) return known.buffer;
    const buffer = owner.device.upload(this.#host as Tensor);
    this.#copies.push({ owner, buffer });
    return buffer;
  }

  /** Brings it to the host. The result is for reading only. */
  async fetch(): Promise<Tensor> {
    if (!this.#host) {
      const [{ owner, buffer }] = this.#copies;
      this.#host = await owner.device.download(buffer);
      this.#isHostPrivate = true;
    }
    return this.#host;
  }

  prefetch(): void {
    if (!this.#host) this.home?.owner.device.prefetch?.(this.home.buffer);
  }

  /** A tensor that shares memory with nothing. */
  async copyOut(): Promise<Tensor> {
    const host = this.#host ?? (await this.fetch());
    if (!(this.#isHostPrivate && this.home)) return copyOf(host);
    this.#host = undefined;
    return host;
  }

  /** Lets go of host memory that belongs to someone else. With a `destination`, an upload takes the place of a copy. */
  stopBorrowing(destination?: StartedBackend): void {
    if (!this.#host || this.#isHostPrivate) return;
    if (destination) this.bufferOn(destination);
    this.#host = this.home ? undefined : copyOf(this.#host);
    this.#isHostPrivate = true;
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
