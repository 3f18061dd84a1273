// onnxruntime's "webgpu" provider: its device, and tensors that stay on the GPU.

import type { Backend, DeviceTensor, GpuFeed, InferenceSession } from "@sardonyx/core";
import { gpuDeviceOf } from "@sardonyx/core/internal";
import {
  byteLengthOf,
  describeType,
  isDataType,
  quote,
  sameDims,
  sizeOf,
} from "@sardonyx/core/plugin";
import { createWebgpuBackend } from "../index.ts";
import { invalid } from "../invalid.ts";
import { env } from "./env.ts";
import type { Targets } from "./fetches.ts";
import type { SessionOptions } from "./options.ts";
import { gpuData, type Tensor, tensorOnGpu } from "./tensor.ts";

const COPY_DST = 8;

/**
 * The device that a session put into `env.webgpu.device`, which the program therefore has not
 * chosen.
 */
let published: unknown;

function providerIn({ executionProviders = [] }: SessionOptions) {
  return executionProviders.find(
    (provider) => (typeof provider === "string" ? provider : provider.name) === "webgpu",
  );
}

/** The backend on the device that the program has chosen, if it has. */
export async function chosenBackend(options: SessionOptions): Promise<Backend | undefined> {
  const provider = providerIn(options);
  if (!provider) return undefined;
  if (typeof provider === "object" && provider.device) {
    return createWebgpuBackend({ device: provider.device as GPUDevice });
  }
  const device = await env.webgpu.device;
  if (!device || device === published) return undefined;
  published = undefined;
  return createWebgpuBackend({ device: device as GPUDevice });
}

export function isOnGpu(tensor: unknown): tensor is Tensor {
  return (tensor as Partial<Tensor> | null | undefined)?.location === "gpu-buffer";
}

/** What a session is given for a tensor on the GPU, which onnxruntime-common may have made too. */
export function gpuFeedOf(tensor: Tensor): DeviceTensor | GpuFeed {
  const source = gpuData.get(tensor)?.source;
  const { type, dims } = tensor;
  return source && sameDims(source.dims, dims)
    ? source
    : { type, dims, gpuBuffer: tensor.gpuBuffer };
}

/** The outputs of one session that stay on its GPU. */
export class GpuOutputs {
  readonly #device: GPUDevice;
  readonly #preferred: readonly string[];

  private constructor(device: GPUDevice, preferred: readonly string[]) {
    this.#device = device;
    this.#preferred = preferred;
  }

  /** Undefined unless the provider was asked for, and has started. */
  static of(session: InferenceSession, options: SessionOptions): GpuOutputs | undefined {
    const device = providerIn(options) && (gpuDeviceOf(session) as GPUDevice | undefined);
    if (!device) return undefined;
    if (!env.webgpu.device || env.webgpu.device === published) {
      published = device;
      env.webgpu.device = device;
    }
    const wish = options.preferredOutputLocation as
      | string
      | Readonly<Record<string, string>>
      | undefined;
    const locationOf = (name: string) => (typeof wish === "string" ? wish : wish?.[name]);
    const names = session.outputs
      .filter(({ type }) => isDataType(type) && type !== "string")
      .map(({ name }) => name);
    return new GpuOutputs(
      device,
      names.filter((name) => locationOf(name) === "gpu-buffer"),
    );
  }

  /** Those that a run with these fetches is to keep. */
  namesFor(targets: Targets | undefined): readonly string[] {
    if (!targets) return this.#preferred;
    const isKept = ([name, target]: [string, Tensor | null]) =>
      target ? isOnGpu(target) : this.#preferred.includes(name);
    return [...targets].filter(isKept).map(([name]) => name);
  }

  async deliver(
    name: string,
    kept: DeviceTensor,
    target: Tensor | null | undefined,
  ): Promise<Tensor> {
    if (!target) {
      return tensorOnGpu({
        source: kept,
        download: async () => (await kept.download()).data,
        dispose: () => kept.dispose(),
      });
    }
    try {
      await this.#fill(target, name, kept);
      return target;
    } finally {
      kept.dispose();
    }
  }

  async #fill(target: Tensor, name: string, kept: DeviceTensor): Promise<void> {
    const bytes = 4 * Math.ceil(byteLengthOf(kept.type, sizeOf(kept.dims)) / 4);
    const { size, usage, mapState } = target.gpuBuffer;
    if (kept.type !== target.type || !sameDims(kept.dims, target.dims)) {
      throw invalid(
        `Output ${quote(name)} is ${describeType(kept)}, but the tensor in 'fetches' is ${describeType(target)}.`,
      );
    }
    if (size < bytes || !(usage & COPY_DST) || mapState !== "unmapped") {
      throw invalid(
        `The GPUBuffer for output ${quote(name)} must be unmapped, with ${bytes} bytes and the usage COPY_DST.`,
      );
    }
    const source = kept.gpuBuffer;
    this.#device.pushErrorScope("validation");
    const encoder = this.#device.createCommandEncoder();
    encoder.copyBufferToBuffer(source, 0, target.gpuBuffer, 0, bytes);
    this.#device.queue.submit([encoder.finish()]);
    const error = await this.#device.popErrorScope();
    if (error) {
      throw invalid(
        `The GPUBuffer for output ${quote(name)} could not be filled: ${error.message}`,
      );
    }
  }
}
