// What stands for the webgl backend on Bun, Deno and Node. It imports the shaders only if such a
// host has WebGL after all, as Electron does.

import { type Backend, SardonyxError } from "@sardonyx/core";

const ABSENT = "this host has no WebGL 2.";

let loaded: Backend | undefined;

export const webglBackend: Backend = {
  name: "webgl",
  priority: 40,
  supports: (node) => loaded?.supports(node) ?? ABSENT,
  async start(options) {
    if (typeof WebGL2RenderingContext !== "function") {
      throw new SardonyxError("BACKEND_UNAVAILABLE", ABSENT);
    }
    loaded ??= (await import("@sardonyx/backend-webgl")).webglBackend;
    return loaded.start(options);
  },
};
