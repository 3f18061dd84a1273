import { Tensor } from "@sardonyx/core";
import {
  byteLengthOf,
  bytesOf,
  DATA_TYPES,
  type DeviceBuffer,
  type Dims,
  fromBytes,
  type PlanRunOptions,
  type StartOptions,
  sizeOf,
} from "@sardonyx/core/plugin";
import type { Host } from "../host.ts";
import { type Allocation, alignedSize, Heap } from "./heap.ts";
import type { HostMemory } from "./host-memory.ts";
import { Packer } from "./packer.ts";

const PIECE_BYTES = 2 ** 20;

type Pause = PlanRunOptions["pause"];

/** A dense, row-major tensor in the host's memory. */
export interface SimdBuffer extends DeviceBuffer {
  readonly allocation: Allocation;
}

function storageOf({ type }: DeviceBuffer): Uint8ArrayConstructor {
  return DATA_TYPES[type].Storage as unknown as Uint8ArrayConstructor;
}

/** Whether its data is always a `storageOf` it, with one item for each element. */
function hasPlainStorage({ type }: DeviceBuffer): boolean {
  return type !== "float16" && DATA_TYPES[type].bits >= 8;
}

/** It asks for both sides anew for each piece, since the host's memory may grow in a pause. */
async function copyInPieces(
  source: () => Uint8Array,
  target: () => Uint8Array,
  pause: Pause,
): Promise<void> {
  const { length } = source();
  for (let start = 0; start < length; start += PIECE_BYTES) {
    await pause();
    target().set(source().subarray(start, start + PIECE_BYTES), start);
  }
}

/**
 * One session's share of a host: its heap, and the one arena in which all its plans keep their
 * intermediates.
 */
export class Workspace {
  readonly host: Host;
  readonly heap: Heap;
  readonly packer: Packer = new Packer(this);
  #arena: Allocation | undefined;

  constructor(memory: HostMemory, { memoryLimit, exemptsWeights }: StartOptions) {
    this.host = memory.host;
    this.heap = new Heap(memory, memoryLimit, exemptsWeights);
  }

  /**
   * The address of the arena, which grows to this size if it must. Its contents last for one run of
   * a plan.
   */
  reserveArena(bytes: number): number {
    if (this.#arena && this.#arena.bytes < bytes) {
      this.heap.free(this.#arena);
      this.#arena = undefined;
    }
    this.#arena ??= this.heap.allocate(bytes);
    return this.#arena.address;
  }

  /** Packing may need a far larger arena than any run. */
  dropArena(): void {
    if (this.#arena) this.heap.free(this.#arena);
    this.#arena = undefined;
  }

  allocate({ type, dims }: DeviceBuffer): SimdBuffer {
    return { type, dims, allocation: this.heap.allocate(byteLengthOf(type, sizeOf(dims))) };
  }

  upload(tensor: Tensor): SimdBuffer {
    const buffer = this.allocate(tensor);
    if (hasPlainStorage(tensor)) this.#elementsOf(buffer).set(tensor.data as Uint8Array);
    else this.#bytesOf(buffer).set(bytesOf(tensor));
    return buffer;
  }

  download(buffer: SimdBuffer): Tensor {
    const { type, dims } = buffer;
    if (!hasPlainStorage(buffer)) {
      return fromBytes(type, new Uint8Array(this.#bytesOf(buffer)), dims);
    }
    return new Tensor(type, new (storageOf(buffer))(this.#elementsOf(buffer)), dims);
  }

  async uploadInPieces(tensor: Tensor, pause: Pause): Promise<SimdBuffer> {
    const source = () => bytesOf(tensor);
    const buffer = this.allocate(tensor);
    try {
      await copyInPieces(source, () => this.#bytesOf(buffer), pause);
      return buffer;
    } catch (error) {
      this.dispose(buffer);
      throw error;
    }
  }

  async downloadInPieces(buffer: SimdBuffer, pause: Pause): Promise<Tensor> {
    const source = () => this.#bytesOf(buffer);
    const bytes = new Uint8Array(source().length);
    await copyInPieces(source, () => bytes, pause);
    return fromBytes(buffer.type, bytes, buffer.dims);
  }

  /** Keeps only the start of a buffer, under these dims. */
  shrink({ type, allocation }: SimdBuffer, dims: Dims): SimdBuffer {
    const kept = alignedSize(Math.max(byteLengthOf(type, sizeOf(dims)), 1));
    this.heap.free(allocation, kept);
    return { type, dims, allocation: { address: allocation.address, bytes: kept } };
  }

  resize(buffer: SimdBuffer, axis: number, kept: number, size: number): SimdBuffer {
    const { type, dims } = buffer;
    const resized = this.allocate({ type, dims: dims.with(axis, size) });
    const rowBytes = byteLengthOf(type, sizeOf(dims, axis + 1));
    const memory = new Uint8Array(this.heap.words.buffer);
    for (let outer = 0; outer < sizeOf(dims, 0, axis); outer++) {
      const from = buffer.allocation.address + outer * dims[axis] * rowBytes;
      memory.copyWithin(
        resized.allocation.address + outer * size * rowBytes,
        from,
        from + kept * rowBytes,
      );
    }
    return resized;
  }

  dispose({ allocation }: SimdBuffer): void {
    this.heap.free(allocation);
  }

  /**
   * Copying elements spares a small array its `ArrayBuffer`, which takes engines longer to make
   * than the copy does.
   */
  #elementsOf(buffer: SimdBuffer): Uint8Array {
    return new (storageOf(buffer))(
      this.heap.buffer as ArrayBuffer,
      buffer.allocation.address,
      sizeOf(buffer.dims),
    );
  }

  #bytesOf({ type, dims, allocation }: SimdBuffer): Uint8Array {
    return this.heap.bytesAt(allocation.address, byteLengthOf(type, sizeOf(dims)));
  }
}
