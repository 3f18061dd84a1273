// ONNX.js's global settings, and the session options that follow from them.

import { SardonyxError, type SessionOptions } from "@sardonyx/core";
import { quote } from "@sardonyx/core/plugin";

export type BackendHint = string | readonly string[];

interface BackendSettings {
  disabled?: boolean;
  /** The others have no effect. */
  [setting: string]: unknown;
}

interface WasmSettings extends BackendSettings {
  /** How many workers help the calling thread. Left out: the backend decides. */
  worker?: number;
  /** Whether cpu runs the operators that wasm lacks. */
  cpuFallback: boolean;
}

export interface Settings {
  /** For sessions without a `backendHint`. */
  hint?: BackendHint;
  readonly cpu: BackendSettings;
  readonly wasm: WasmSettings;
  readonly webgl: BackendSettings;
}

export const backend: Settings = { cpu: {}, wasm: { cpuFallback: true }, webgl: {} };

export const ENV = { debug: false };

function isEnabled(name: string): boolean {
  return !(backend as unknown as Record<string, BackendSettings | undefined>)[name]?.disabled;
}

/** The hinted backend must start. Those after it run the operators that it lacks. */
function optionsOfHint(hint: string): SessionOptions {
  if (hint === "cpu") return { backends: ["cpu"] };
  if (hint === "wasm") {
    return { backends: backend.wasm.cpuFallback ? ["wasm", "cpu"].filter(isEnabled) : ["wasm"] };
  }
  const first = hint === "onnxruntime" ? "native" : hint;
  return {
    backends: [first, "wasm", "cpu"].filter(isEnabled),
    optionalBackends: ["native", "wasm"],
  };
}

/** ONNX.js tries WebGL before WebAssembly, where Sardonyx itself does the reverse. */
function optionsWithoutHint(): SessionOptions {
  const names = ["native", "webgl", "wasm", "cpu"];
  return { backends: names.filter(isEnabled), optionalBackends: names };
}

/** The options to try, in order. */
export function optionsToTry(hint = backend.hint): SessionOptions[] {
  const { worker } = backend.wasm;
  const threads = worker === undefined ? undefined : worker + 1;
  const hints = [hint ?? []].flat();
  if (hints.length === 0) return [{ ...optionsWithoutHint(), threads }];
  if (!hints.every((name) => typeof name === "string")) {
    throw new TypeError("'backendHint' must be a name, or an array of names.");
  }
  if (!hints.some(isEnabled)) {
    throw new SardonyxError(
      "BACKEND_UNAVAILABLE",
      `Every hinted backend is disabled: ${hints.map(quote).join(", ")}.`,
    );
  }
  return hints.filter(isEnabled).map((name) => ({ ...optionsOfHint(name), threads }));
}
