import {
  type Backend,
  type Graph,
  InferenceSession,
  registerBackend,
  SardonyxError,
} from "@sardonyx/core";
import type { BackendName } from "./names.ts";

/** Each is a download of its own, made when it is first needed. */
const LOADERS: Record<BackendName, () => Promise<Backend>> = {
  wasm: async () => (await import("@sardonyx/backend-wasm")).wasmBackend,
  webgpu: async () => (await import("@sardonyx/backend-webgpu")).webgpuBackend,
  webgl: async () => (await import("@sardonyx/backend-webgl")).webglBackend,
  cpu: async () => (await import("@sardonyx/backend-cpu")).cpuBackend,
};

const FALLBACKS: Partial<Record<BackendName, BackendName>> = {
  webgpu: "wasm",
  webgl: "wasm",
  wasm: "cpu",
};

/**
 * A session on the given backends. If they lack one of the model's operators, the next fallback
 * joins them.
 */
export async function createSession(
  model: Graph,
  ...backends: BackendName[]
): Promise<InferenceSession> {
  const newest = backends[backends.length - 1];
  registerBackend(await LOADERS[newest]());
  try {
    return await InferenceSession.create(model, { backends });
  } catch (error) {
    const fallback = FALLBACKS[newest];
    if (!fallback || !(error instanceof SardonyxError) || error.code !== "UNSUPPORTED_MODEL") {
      throw error;
    }
    return createSession(model, ...backends, fallback);
  }
}

/** The backends that run some of a session's nodes. */
export function backendsOf(session: InferenceSession): BackendName[] {
  const used = new Set(session.explain().map(({ backend }) => backend));
  return (["webgpu", "webgl", "wasm", "cpu"] as const).filter((name) => used.has(name));
}
