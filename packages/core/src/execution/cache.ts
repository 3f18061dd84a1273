// A decoder's cache grows in place. Its buffer has spare rows, and every version of it is a prefix
// of that buffer. Rows are added only after the newest version, so no version ever changes.

import type { Device, DeviceBuffer, StartedBackend } from "../backends/contract.ts";
import type { TensorHandle } from "../graph/control-flow.ts";
import { footprintOf } from "../tensor/memory.ts";
import { narrow } from "../tensor/parts.ts";
import type { Tensor } from "../tensor/tensor.ts";

/**
 * Capacity grows by a quarter at most, or else by so many rows, as long as those take no more than
 * so many bytes.
 */
const LEAST_STEP = 64;
const MOST_STEP_BYTES = 2 ** 20;

/** It depends on nothing but the shape, so a plan can know it. */
export function capacityFor({ type, dims }: TensorHandle, axis: number): number {
  const length = Math.max(dims[axis], 1);
  const affordable = Math.floor(MOST_STEP_BYTES / footprintOf({ type, dims: dims.with(axis, 1) }));
  const step = Math.max(
    2 ** Math.floor(Math.log2(length) - 2),
    Math.min(LEAST_STEP, affordable),
    1,
  );
  return Math.ceil(length / step) * step;
}

type Resizing = Device & Required<Pick<Device, "resize">>;

export class Cache {
  readonly owner: StartedBackend;
  readonly axis: number;
  /** The length of the newest version. */
  #length: number;
  #buffer: DeviceBuffer | undefined;
  /** All of it, once it has left the device. */
  #host: Tensor | undefined;
  #versions = 0;

  /** Copies the first `length` rows of `source`. */
  constructor(
    owner: StartedBackend,
    source: DeviceBuffer,
    axis: number,
    length: number,
    capacity: number,
  ) {
    this.owner = owner;
    this.axis = axis;
    this.#length = length;
    this.#buffer = this.#device.resize(source, axis, length, capacity);
  }

  get #device(): Resizing {
    return this.owner.device as Resizing;
  }

  /** Undefined once it has left the device. */
  get buffer(): DeviceBuffer | undefined {
    return this.#buffer;
  }

  isNewest(length: number): boolean {
    return this.#length === length;
  }

  /**
   * Reserves the rows up to `length` for a new version. A failed run leaves them taken, which costs
   * its retry a copy.
   */
  extend(length: number, capacity: number): void {
    const old = this.#buffer as DeviceBuffer;
    if (old.dims[this.axis] !== capacity) {
      this.#buffer = this.#device.resize(old, this.axis, this.#length, capacity);
      this.#device.dispose(old);
    }
    this.#length = length;
  }

  retain(): void {
    this.#versions++;
  }

  release(): void {
    if (--this.#versions === 0) this.#dropBuffer();
  }

  /** A version as a buffer of its own, while the cache is on its device. */
  copyOnDevice(length: number): DeviceBuffer {
    return this.#device.resize(this.#buffer as DeviceBuffer, this.axis, length, length);
  }

  async download(length: number): Promise<Tensor> {
    if (this.#host) return narrow(this.#host, this.axis, 0, length);
    const copy = this.copyOnDevice(length);
    try {
      return await this.#device.download(copy);
    } finally {
      this.#device.dispose(copy);
    }
  }

  /** Undefined if the device would need a wait. */
  read(length: number): Tensor | undefined {
    const whole = this.#host ?? this.#device.read?.(this.#buffer as DeviceBuffer);
    return whole && narrow(whole, this.axis, 0, length);
  }

  /** All versions then share one copy on the host. */
  async leaveDevice(): Promise<void> {
    if (!this.#buffer) return;
    this.#host = await this.download(this.#length);
    this.#dropBuffer();
  }

  #dropBuffer(): void {
    if (this.#buffer) this.#device.dispose(this.#buffer);
    this.#buffer = undefined;
  }
}
