import type { Backend } from "@sardonyx/core/plugin";
import { WebglDevice } from "./device.ts";
import { findRefusal } from "./kernels.ts";

/** Runs nodes as WebGL 2 shaders, in a page or a worker. */
export const webglBackend: Backend = {
  name: "webgl",
  priority: 150,
  supports: (node) => findRefusal(node) ?? true,
  start: ({ memoryLimit }) => new WebglDevice(memoryLimit),
};
