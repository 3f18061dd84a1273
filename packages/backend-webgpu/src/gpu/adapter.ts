import { SardonyxError } from "@sardonyx/core";

const WANTED_FEATURES: readonly GPUFeatureName[] = ["subgroups", "timestamp-query"];
const WANTED_LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
] as const;

/**
 * A device of the host's best adapter, with all that it has of the features and limits that the
 * shaders can use.
 */
export async function requestDevice(): Promise<GPUDevice> {
  const gpu = globalThis.navigator?.gpu;
  if (!gpu) {
    const advice = "On Bun and Node, pass Dawn's device to createWebgpuBackend.";
    throw new SardonyxError("BACKEND_UNAVAILABLE", `this host has no WebGPU. ${advice}`);
  }
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new SardonyxError("BACKEND_UNAVAILABLE", "this host has no WebGPU adapter.");
  return adapter.requestDevice({
    requiredFeatures: WANTED_FEATURES.filter((feature) => adapter.features.has(feature)),
    requiredLimits: Object.fromEntries(
      WANTED_LIMITS.map((limit) => [limit, adapter.limits[limit]]),
    ),
  });
}
