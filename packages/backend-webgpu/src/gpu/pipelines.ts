import { SardonyxError } from "@sardonyx/core";
import { messageOf } from "@sardonyx/core/plugin";
import { COMPUTE_STAGE } from "./flags.ts";

export interface Shader {
  /** All that its source depends on. */
  readonly key: string;
  /** The types of its bindings, in order. */
  readonly bindings: readonly GPUBufferBindingType[];
  source(): string;
}

export interface Pipeline {
  readonly pipeline: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
}

/** The compiled shaders of a device, which all its sessions share. */
export class Pipelines {
  readonly #device: GPUDevice;
  readonly #compiled = new Map<string, Promise<Pipeline>>();

  constructor(device: GPUDevice) {
    this.#device = device;
  }

  /** Those that are asked for together compile in parallel. */
  obtain(shader: Shader): Promise<Pipeline> {
    let compiling = this.#compiled.get(shader.key);
    if (!compiling) {
      compiling = this.#compile(shader);
      this.#compiled.set(shader.key, compiling);
      compiling.catch(() => this.#compiled.delete(shader.key));
    }
    return compiling;
  }

  async #compile({ bindings, source }: Shader): Promise<Pipeline> {
    const device = this.#device;
    const code = source();
    const entries = bindings.map((type, binding) => ({
      binding,
      visibility: COMPUTE_STAGE,
      buffer: { type },
    }));
    device.pushErrorScope("validation");
    const layout = device.createBindGroupLayout({ entries });
    const compiling = device.createComputePipelineAsync({
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ code }), entryPoint: "main" },
    });
    const [scope, outcome] = await Promise.allSettled([device.popErrorScope(), compiling]);
    const invalid = scope.status === "fulfilled" ? scope.value : null;
    if (outcome.status === "fulfilled" && !invalid) return { pipeline: outcome.value, layout };
    const cause = invalid ?? (outcome as PromiseRejectedResult).reason;
    const problem = invalid?.message ?? messageOf(cause);
    throw new SardonyxError("BACKEND_FAILED", `WebGPU could not compile a shader: ${problem}`, {
      cause,
    });
  }
}

export function bindBuffers(
  device: GPUDevice,
  { layout }: Pipeline,
  resources: GPUBufferBinding[],
): GPUBindGroup {
  return device.createBindGroup({
    layout,
    entries: resources.map((resource, binding) => ({ binding, resource })),
  });
}

/** Submits one dispatch. */
export function dispatchNow(
  device: GPUDevice,
  pipeline: Pipeline,
  group: GPUBindGroup,
  grid: number[],
): void {
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline.pipeline);
  pass.setBindGroup(0, group);
  pass.dispatchWorkgroups(grid[0], grid[1]);
  pass.end();
  device.queue.submit([encoder.finish()]);
}
