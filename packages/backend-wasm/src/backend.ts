import type { Backend } from "@sardonyx/core";
import { createDevice, supportsNode } from "@sardonyx/simd";
import { compileKernels, type Kernels, type SimdKind } from "./binary.ts";
import { WasmHost } from "./host.ts";

export interface WasmOptions {
  /** What sessions call it. The default is "wasm". */
  readonly name?: string;
  /** Which build of the kernels runs. Left out: the one that is faster on this engine. */
  readonly simd?: SimdKind;
  /** One of the exported `.wasm` files, compiled, for hosts that forbid compiling at run time. `simd` says which. */
  readonly module?: WebAssembly.Module;
}

export function createWasmBackend({ name = "wasm", simd, module }: WasmOptions = {}): Backend {
  let kernels: Kernels | Promise<Kernels> | undefined = module && { module, isFused: simd === "relaxed" };
  // Only garbage collection frees a memory, and it is in no hurry. So the next session takes a released one, for as
  // long as the collector has left it.
  const released: WeakRef<WasmHost>[] = [];
  const takeReleased = (): WasmHost | undefined => {
    for (let reference = released.pop(); reference; reference = released.pop()) {
      const host = reference.deref();
      if (host) return host;
    }
    return undefined;
  };

  return {
    name,
    priority: 100,
    supports: (node) => supportsNode(node, name),
    async start() {
      kernels ??= compileKernels(simd);
      return createDevice(
        takeReleased() ?? (await WasmHost.create(await kernels, (host) => released.push(new WeakRef(host)))),
      );
    },
  };
}

/** The C kernels as WebAssembly SIMD. */
export const wasmBackend: Backend = /* @__PURE__ */ createWasmBackend();
