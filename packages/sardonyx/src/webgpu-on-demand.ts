// What stands for the webgpu backend on Bun, Deno and Node. It imports the shaders only when a
// session starts it.

import type { WebgpuOptions } from "@sardonyx/backend-webgpu";
import { type Backend, SardonyxError } from "@sardonyx/core";

const ABSENT =
  "this host has no WebGPU. On Bun and Node, pass Dawn's device to createWebgpuBackend.";

export function createWebgpuBackend(options: WebgpuOptions = {}): Backend {
  let loaded: Backend | undefined;
  return {
    name: "webgpu",
    priority: 60,
    startsOnDemand: true,
    supports: (node) => loaded?.supports(node) ?? "on this host webgpu runs only where it is named",
    async start(limits) {
      if (!options.device && !globalThis.navigator?.gpu) {
        throw new SardonyxError("BACKEND_UNAVAILABLE", ABSENT);
      }
      loaded ??= (await import("@sardonyx/backend-webgpu")).createWebgpuBackend(options);
      return loaded.start(limits);
    },
  };
}

export const webgpuBackend: Backend = createWebgpuBackend();
