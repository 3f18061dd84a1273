import type { Backend } from "@sardonyx/core";
import { chooseThreads, HostPool, SIMD_OPERATORS, supportsNode } from "@sardonyx/simd";
import { precompiled } from "#precompiled";
import { compileKernels, type Kernels, type SimdKind } from "./binary.ts";
import { WasmHost } from "./host.ts";
import { canShareMemory } from "./workers.ts";

export interface WasmOptions {
  /** What sessions call it. The default is "wasm". */
  readonly name?: string;
  /** Which build of the kernels runs. Left out: the one that is faster on this engine. */
  readonly simd?: SimdKind;
  /**
   * One of the exported `.wasm` files, compiled, for hosts that forbid compiling at run time.
   * `simd` says which. It runs on one thread.
   */
  readonly module?: WebAssembly.Module;
}

export function createWasmBackend(options: WasmOptions = {}): Backend {
  const { name = "wasm", simd, module = simd === "relaxed" ? undefined : precompiled } = options;
  let compiling: Kernels | Promise<Kernels> | undefined = module && {
    module,
    kind: simd ?? "plain",
    isFused: simd === "relaxed",
    isShared: false,
  };
  const pool = new HostPool(async (threads) => {
    compiling ??= compileKernels(simd, canShareMemory());
    return WasmHost.create(await compiling, threads);
  });
  return {
    name,
    priority: 100,
    operators: SIMD_OPERATORS,
    supports: (node) => supportsNode(node, name),
    startsOnDemand: true,
    start: (given) =>
      pool.startDevice(!module && canShareMemory() ? chooseThreads(given.threads) : 1, given),
  };
}

/** The C kernels as WebAssembly SIMD. */
export const wasmBackend: Backend = /* @__PURE__ */ createWasmBackend();
