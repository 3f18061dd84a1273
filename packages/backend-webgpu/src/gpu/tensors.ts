// The tensors that core holds. Each lies at the start of a pooled buffer, with the same bytes as on
// the host.

import type { Tensor } from "@sardonyx/core";
import {
  byteLengthOf,
  bytesOf,
  DATA_TYPES,
  type DeviceBuffer,
  describeType,
  fromBytes,
  isDataType,
  sizeOf,
} from "@sardonyx/core/plugin";
import { COPY_DST, COPY_SRC, roundUp, STORAGE, UNIFORM } from "./flags.ts";
import { type Allocation, checkFitsBinding, type Memory, writeBytes } from "./memory.ts";
import { bindBuffers, dispatchNow } from "./pipelines.ts";
import type { Readback } from "./readback.ts";
import { planRowCopy } from "./row-copy.ts";

export interface WebgpuBuffer extends DeviceBuffer {
  readonly allocation: Allocation;
}

export function bytesIn({ type, dims }: DeviceBuffer): number {
  return byteLengthOf(type, sizeOf(dims));
}

/**
 * A packed tensor's last byte may have bits beyond its elements, which are stale in a pooled
 * buffer.
 */
function toTensor({ type, dims }: DeviceBuffer, bytes: Uint8Array): Tensor {
  const usedBits = (sizeOf(dims) * DATA_TYPES[type].bits) % 8;
  if (usedBits > 0) bytes[bytes.length - 1] &= 2 ** usedBits - 1;
  return fromBytes(type, bytes, dims);
}

/** Why an app's buffer cannot be read as this tensor, if it cannot. */
function findFeedFault(source: GPUBuffer, tensor: DeviceBuffer): string | undefined {
  const { type, dims } = tensor;
  if (typeof source?.usage !== "number") return "what it holds as gpuBuffer is none";
  if (!isDataType(type) || type === "string") return "its type is not one of numbers";
  if (!Array.isArray(dims) || !dims.every((size) => Number.isInteger(size) && size >= 0)) {
    return "its dims are not sizes";
  }
  if (!(source.usage & (COPY_SRC | STORAGE))) return "its usage has neither COPY_SRC nor STORAGE";
  if (source.mapState !== "unmapped") return "it is mapped";
  const needed = roundUp(bytesIn(tensor), 4);
  return source.size < needed
    ? `it has ${source.size} bytes, and ${describeType(tensor)} takes ${needed}`
    : undefined;
}

export class Tensors {
  readonly #memory: Memory;
  readonly #readback: Readback;
  /** Those whose download is to follow, with their bytes once those have come. */
  readonly #prefetched = new Map<WebgpuBuffer, Uint8Array | undefined>();
  #copyUniforms: Allocation | undefined;
  /**
   * The bind groups of row copies, by result and then by source. A steady run makes the same copies
   * again.
   */
  #copyGroups = new WeakMap<GPUBuffer, WeakMap<GPUBuffer, GPUBindGroup>>();

  constructor(memory: Memory, readback: Readback) {
    this.#memory = memory;
    this.#readback = readback;
  }

  allocate({ type, dims }: DeviceBuffer): WebgpuBuffer {
    const { context } = this.#memory;
    const bytes = bytesIn({ type, dims });
    context.checkAlive();
    checkFitsBinding(
      bytes,
      context.traits.bufferBytes,
      () => `A copy of ${describeType({ type, dims })}`,
    );
    return { type, dims, allocation: this.#memory.take("tensor", bytes) };
  }

  upload(tensor: Tensor): WebgpuBuffer {
    const result = this.allocate(tensor);
    const { allocation } = result;
    this.#memory.watch(
      (device) => writeBytes(device, allocation.buffer, 0, bytesOf(tensor)),
      allocation,
    );
    return result;
  }

  copyFrom(source: GPUBuffer, tensor: DeviceBuffer): WebgpuBuffer {
    const fault = findFeedFault(source, tensor);
    if (fault) throw new Error(fault);
    const result = this.allocate({ type: tensor.type, dims: [...tensor.dims] });
    const words = Math.ceil(bytesIn(tensor) / 4);
    if (!(source.usage & COPY_SRC)) {
      this.#copyRows(
        source,
        result,
        planRowCopy({ type: "uint32", dims: [words] }, 0, words, words),
      );
      return result;
    }
    this.#memory.watch((device) => {
      const encoder = device.createCommandEncoder();
      encoder.copyBufferToBuffer(source, 0, result.allocation.buffer, 0, 4 * words);
      device.queue.submit([encoder.finish()]);
    }, result.allocation);
    return result;
  }

  resize(source: WebgpuBuffer, axis: number, kept: number, size: number): WebgpuBuffer {
    const result = this.allocate({ type: source.type, dims: source.dims.with(axis, size) });
    this.#copyRows(source.allocation.buffer, result, planRowCopy(source, axis, kept, size));
    return result;
  }

  prefetch(buffer: WebgpuBuffer): void {
    if (!this.#prefetched.has(buffer)) this.#prefetched.set(buffer, undefined);
  }

  async download(buffer: WebgpuBuffer): Promise<Tensor> {
    if (!this.#prefetched.get(buffer)) await this.#readWithOthers(buffer);
    const bytes = this.#prefetched.get(buffer) as Uint8Array;
    this.#prefetched.delete(buffer);
    return toTensor(buffer, bytes);
  }

  dispose(buffer: WebgpuBuffer): void {
    this.#prefetched.delete(buffer);
    this.#memory.give(buffer.allocation);
  }

  async #readWithOthers(first: WebgpuBuffer): Promise<void> {
    const batch = [first];
    let room = this.#readback.capacity - bytesIn(first);
    for (const [other, bytes] of this.#prefetched) {
      if (other === first || bytes || bytesIn(other) > room) continue;
      batch.push(other);
      room -= bytesIn(other);
    }
    this.#memory.context.checkAlive();
    const ranges = batch.map((member) => ({
      buffer: member.allocation.buffer,
      bytes: bytesIn(member),
    }));
    for (const [index, bytes] of (await this.#readback.read(ranges)).entries()) {
      this.#prefetched.set(batch[index], bytes);
    }
  }

  #copyRows(
    source: GPUBuffer,
    result: WebgpuBuffer,
    { uniforms, grid }: ReturnType<typeof planRowCopy>,
  ): void {
    if (grid[0] === 0) return;
    if (!this.#copyUniforms || this.#copyUniforms.isDestroyed) {
      this.#copyUniforms = this.#memory.create(
        roundUp(uniforms.byteLength, 16),
        UNIFORM | COPY_DST,
      );
      this.#copyGroups = new WeakMap();
    }
    const { buffer } = this.#copyUniforms;
    this.#memory.watch((device) => {
      device.queue.writeBuffer(buffer, 0, uniforms);
      const group = this.#bindCopy(buffer, source, result.allocation.buffer);
      dispatchNow(device, this.#memory.context.rowCopy, group, grid);
    }, result.allocation);
  }

  #bindCopy(uniforms: GPUBuffer, source: GPUBuffer, result: GPUBuffer): GPUBindGroup {
    const { device, rowCopy, traits } = this.#memory.context;
    const bySource = this.#copyGroups.get(result) ?? new WeakMap();
    // An app's buffer may be longer than a binding, or end within a word.
    const size = Math.min(source.size - (source.size % 4), traits.bufferBytes);
    const resources = [{ buffer: uniforms }, { buffer: source, size }, { buffer: result }];
    const group = bySource.get(source) ?? bindBuffers(device, rowCopy, resources);
    this.#copyGroups.set(result, bySource.set(source, group));
    return group;
  }
}
