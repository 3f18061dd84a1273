import type { Backend } from "@sardonyx/core";
import { createDevice, supportsNode } from "@sardonyx/simd";
import { compileKernels, type Kernels, type SimdKind } from "./binary.ts";
import { HostPool } from "./pool.ts";
import { MOST_THREADS } from "./team.ts";
import { canShareMemory, countCores } from "./workers.ts";

export interface WasmOptions {
  /** What sessions call it. The default is "wasm". */
  readonly name?: string;
  /** Which build of the kernels runs. Left out: the one that is faster on this engine. */
  readonly simd?: SimdKind;
  /**
   * One of the exported `.wasm` files, compiled, for hosts that forbid compiling at run time. `simd` says which.
   * It runs on one thread.
   */
  readonly module?: WebAssembly.Module;
}

/** Beyond four cores, half are usually hyperthreads or slow ones, and the application needs some too. */
function defaultThreads(): number {
  const cores = countCores();
  return Math.min(Math.max(Math.min(cores, 4), Math.ceil(cores / 2)), 8);
}

export function createWasmBackend({ name = "wasm", simd, module }: WasmOptions = {}): Backend {
  let compiling: Kernels | Promise<Kernels> | undefined = module && {
    module,
    kind: simd ?? "plain",
    isFused: simd === "relaxed",
    isShared: false,
  };
  const pool = new HostPool();
  return {
    name,
    priority: 100,
    supports: (node) => supportsNode(node, name),
    async start(options) {
      compiling ??= compileKernels(simd, canShareMemory());
      const kernels = await compiling;
      const threads = kernels.isShared ? Math.min(options.threads ?? defaultThreads(), MOST_THREADS) : 1;
      return createDevice(await pool.take(kernels, threads), options.memoryLimit);
    },
  };
}

/** The C kernels as WebAssembly SIMD. */
export const wasmBackend: Backend = /* @__PURE__ */ createWasmBackend();
