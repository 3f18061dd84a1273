import { SardonyxError } from "@sardonyx/core";
import { findMiscalculation } from "@sardonyx/core/internal";
import type { Backend } from "@sardonyx/core/plugin";
import { WebglDevice } from "./device.ts";
import { type Context, sharedContext } from "./gl/context.ts";
import { supports } from "./kernels.ts";

/** The outcome of the self-test, which a context takes once. */
const miscalculations = new WeakMap<Context, Promise<string | undefined>>();

async function checkContext(context: Context): Promise<void> {
  let test = miscalculations.get(context);
  if (!test) {
    test = findMiscalculation(webglBackend, new WebglDevice(Number.POSITIVE_INFINITY));
    miscalculations.set(context, test);
  }
  const miscalculation = await test;
  if (miscalculation) throw new SardonyxError("BACKEND_UNAVAILABLE", `this GPU ${miscalculation}.`);
}

/** Runs nodes as WebGL 2 shaders, in a page or a worker. */
export const webglBackend: Backend = {
  name: "webgl",
  // Below wasm: drivers miscompile, and a GPU is not always the faster.
  priority: 40,
  supports,
  startsOnDemand: true,
  async start({ memoryLimit }) {
    await checkContext(sharedContext());
    return new WebglDevice(memoryLimit);
  },
};
