const LOG_LEVELS = ["verbose", "info", "warning", "error", "fatal"] as const;
type LogLevel = (typeof LOG_LEVELS)[number];

/** Settings that programs write, and that have no effect here. */
type Unused = Record<string, unknown>;

export interface Env {
  logLevel: LogLevel;
  debug?: boolean;
  trace?: boolean;
  readonly versions: { readonly common: string; readonly web?: string; readonly node?: string };
  /**
   * `numThreads` is for sessions without `intraOpNumThreads`. With 0 or none, the backend decides.
   */
  readonly wasm: Unused & { numThreads?: number };
  readonly webgl: Unused;
  /**
   * `device` is the GPUDevice of the provider "webgpu". Set it before the first session, or read it
   * after.
   */
  readonly webgpu: Unused & { profiling: Unused };
}

let logLevel: LogLevel = "warning";

export const env: Env = {
  get logLevel() {
    return logLevel;
  },
  set logLevel(level) {
    if (level === undefined) return;
    if (!LOG_LEVELS.includes(level)) {
      throw new Error(`'logLevel' must be one of ${LOG_LEVELS.join(", ")}, not ${level}.`);
    }
    logLevel = level;
  },
  // The version of the API. Given a `web` version, Transformers.js would download onnxruntime's
  // wasm.
  versions: { common: "1.31.1" },
  wasm: {},
  webgl: {},
  webgpu: { profiling: {} },
};
