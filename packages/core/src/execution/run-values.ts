import type { Device, DeviceBuffer } from "../backends/contract.ts";
import type { Fact, Value } from "../graph/typed-graph.ts";
import { type HostValue, Tensor } from "../tensor/tensor.ts";

interface Copy {
  readonly device: Device;
  readonly buffer: DeviceBuffer;
}

/** Where each value is during one run of a graph: on the host, on devices, or both. */
export class RunValues {
  readonly #onHost = new Map<Value, HostValue>();
  readonly #onDevices = new Map<Value, Copy[]>();
  readonly #downloaded: WeakSet<Tensor>;

  /** It adds every tensor that it downloads to `downloaded`. */
  constructor(downloaded: WeakSet<Tensor>) {
    this.#downloaded = downloaded;
  }

  setHost(value: Value, host: HostValue): void {
    this.#onHost.set(value, host);
  }

  addBuffer(value: Value, device: Device, buffer: DeviceBuffer): void {
    this.#onDevices.set(value, [...(this.#onDevices.get(value) ?? []), { device, buffer }]);
  }

  isOnHost(value: Value): boolean {
    return value.constant !== undefined || this.#onHost.has(value);
  }

  /** For a value that `isOnHost`. */
  host(value: Value): HostValue {
    return value.constant ?? (this.#onHost.get(value) as HostValue);
  }

  /** The type and dims of a value, wherever it is. */
  describe(value: Value): Fact {
    const holder = this.isOnHost(value) ? this.host(value) : this.#onDevices.get(value)?.[0].buffer;
    const isTensor = holder instanceof Tensor || !this.isOnHost(value);
    return { type: value.type, dims: isTensor ? (holder as DeviceBuffer).dims : undefined };
  }

  async download(value: Value): Promise<void> {
    const [{ device, buffer }] = this.#onDevices.get(value) as Copy[];
    const tensor = await device.download(buffer);
    this.#downloaded.add(tensor);
    this.#onHost.set(value, tensor);
  }

  bufferOn(device: Device, value: Value): DeviceBuffer | undefined {
    return this.#onDevices.get(value)?.find((copy) => copy.device === device)?.buffer;
  }

  /** For a tensor that `isOnHost`. */
  upload(device: Device, value: Value): DeviceBuffer {
    const buffer = device.upload(this.host(value) as Tensor);
    this.addBuffer(value, device, buffer);
    return buffer;
  }

  free(value: Value): void {
    for (const { device, buffer } of this.#onDevices.get(value) ?? []) device.dispose(buffer);
    this.#onDevices.delete(value);
    this.#onHost.delete(value);
  }

  freeAll(): void {
    for (const value of this.#onDevices.keys()) this.free(value);
  }
}
