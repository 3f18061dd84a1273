import { type Backend, SardonyxError } from "@sardonyx/core";
import { findMiscalculation } from "@sardonyx/core/internal";
import { WebgpuDevice } from "./device.ts";
import { requestDevice } from "./gpu/adapter.ts";
import { Context } from "./gpu/context.ts";
import { OPERATORS, supports } from "./kernels.ts";

/** GPUDevice, for programs whose TypeScript library has it. */
type GpuDeviceIfKnown = typeof globalThis extends { GPUDevice: { prototype: infer Device } }
  ? Device
  : unknown;

export interface WebgpuOptions {
  /**
   * The app's own device, or Dawn's on Bun and Node. Left out: one from `navigator.gpu`, which all
   * sessions share.
   */
  readonly device?: GpuDeviceIfKnown;
}

/** A device is opened and tested once. */
const contexts = new WeakMap<GPUDevice, Promise<Context>>();
let sharedDevice: Promise<GPUDevice> | undefined;

function unavailable(problem: string): SardonyxError {
  return new SardonyxError("BACKEND_UNAVAILABLE", problem);
}

async function openAndTest(device: GPUDevice): Promise<Context> {
  const context = await Context.open(device);
  const options = { threads: undefined, memoryLimit: Number.POSITIVE_INFINITY };
  const miscalculation = await findMiscalculation(
    webgpuBackend,
    new WebgpuDevice(context, options),
  );
  if (miscalculation) throw unavailable(`this GPU ${miscalculation}.`);
  return context;
}

function contextOf(device: GPUDevice): Promise<Context> {
  const context = contexts.get(device) ?? openAndTest(device);
  contexts.set(device, context);
  return context;
}

/** A device that was lost is replaced, from a new adapter. */
async function sharedContext(): Promise<Context> {
  sharedDevice ??= requestDevice();
  const requested = sharedDevice;
  const forget = () => {
    if (sharedDevice === requested) sharedDevice = undefined;
  };
  requested.then((device) => device.lost).then(forget, forget);
  const context = await contextOf(await requested);
  if (!(await context.isLost())) return context;
  forget();
  sharedDevice ??= requestDevice();
  return contextOf(await sharedDevice);
}

async function givenContext(device: GPUDevice): Promise<Context> {
  const context = await contextOf(device);
  if (await context.isLost()) {
    throw unavailable("its device was lost. Pass a new one to createWebgpuBackend.");
  }
  return context;
}

/**
 * The backend "webgpu". Pass it to `registerBackend`, where it takes the place of the default one.
 */
export function createWebgpuBackend(options: WebgpuOptions = {}): Backend {
  const { device } = options;
  if (device !== undefined && typeof device?.createComputePipelineAsync !== "function") {
    const example = "await adapter.requestDevice()";
    throw new SardonyxError(
      "INVALID_ARGUMENT",
      `Option "device" must be a GPUDevice, such as ${example}.`,
    );
  }
  return {
    name: "webgpu",
    // Below wasm: drivers miscompile, and a GPU is not always the faster.
    priority: 60,
    operators: OPERATORS,
    supports,
    startsOnDemand: true,
    start: async (limits) =>
      new WebgpuDevice(await (device ? givenContext(device) : sharedContext()), limits),
  };
}

/** Runs nodes as WebGPU compute shaders, in browsers and on Deno. */
export const webgpuBackend: Backend = /* @__PURE__ */ createWebgpuBackend();
