// onnxruntime's options, as Sardonyx's.

import type { RunOptions as CoreRunOptions, Graph, ValueInfo } from "@sardonyx/core";
import { quote } from "@sardonyx/core/plugin";
import type { LoadOptions, ModelSource } from "@sardonyx/onnx-loader";
import { unshared } from "../compat/model-source.ts";
import { invalid } from "../invalid.ts";
import type { SessionOptions as OwnOptions } from "../session.ts";
import { env } from "./env.ts";

export type ExecutionProviderConfig =
  string | { readonly name: string; readonly [option: string]: unknown };

export interface SessionOptions {
  executionProviders?: readonly ExecutionProviderConfig[];
  externalData?: readonly (string | { readonly path: string; readonly data: ModelSource })[];
  freeDimensionOverrides?: Readonly<Record<string, number>>;
  intraOpNumThreads?: number;
  enableProfiling?: boolean;
  /** Sardonyx's own option. */
  onWarning?: OwnOptions["onWarning"];
  /**
   * `preferredOutputLocation` is heeded too. The others tune onnxruntime's insides, and have no
   * effect.
   */
  [option: string]: unknown;
}

export interface RunOptions {
  terminate?: boolean;
  /** The others have no effect. */
  [option: string]: unknown;
}

/** In onnxruntime these two run every operator, so here they end in the backend that does. */
const COMPLETE_PROVIDERS = new Map([
  ["cpu", ["native", "wasm", "cpu"]],
  ["wasm", ["wasm", "cpu"]],
]);

/**
 * The execution providers that run on every host. None needs a further download, so all are
 * `bundled`.
 */
export function listSupportedBackends(): { name: string; bundled: boolean }[] {
  return [...COMPLETE_PROVIDERS.keys()].map((name) => ({ name, bundled: true }));
}

export function checkIsOptions(options: unknown): void {
  if (options !== undefined && (typeof options !== "object" || options === null)) {
    throw new TypeError("'options' must be an object.");
  }
}

function backendsOf(providers: readonly ExecutionProviderConfig[]): string[] | undefined {
  const names = Array.isArray(providers)
    ? providers.map((provider) => provider?.name ?? provider)
    : [undefined];
  if (!names.every((name) => typeof name === "string")) {
    throw new TypeError(
      "'executionProviders' must be an array of names, or of objects with a name.",
    );
  }
  if (names.length === 0) return undefined;
  if (!names.some((name) => COMPLETE_PROVIDERS.has(name))) names.push("cpu");
  return names.flatMap((name) => COMPLETE_PROVIDERS.get(name) ?? name);
}

/**
 * Programs pass `hardwareConcurrency / 2` and the like. What is no count at all leaves the choice
 * to the backend.
 */
function countOf(threads: number | undefined): number | undefined {
  return Number.isFinite(threads) && Number(threads) > 0
    ? Math.max(Math.floor(Number(threads)), 1)
    : undefined;
}

export function toSessionOptions({
  executionProviders = [],
  intraOpNumThreads,
  onWarning,
}: SessionOptions): OwnOptions {
  const backends = backendsOf(executionProviders);
  const threads = countOf(intraOpNumThreads) ?? countOf(env.wasm.numThreads);
  return { backends, optionalBackends: backends, threads, onWarning };
}

export function toLoadOptions({ externalData = [] }: SessionOptions): LoadOptions {
  if (!Array.isArray(externalData)) throw new TypeError("'externalData' must be an array.");
  return {
    externalData: externalData.map((file) =>
      typeof file === "string"
        ? { path: file, data: file }
        : { path: file?.path, data: unshared(file?.data) },
    ),
  };
}

export function toRunOptions({ terminate, activeLoraAdapters }: RunOptions = {}): CoreRunOptions {
  // To ignore them would give the answers of another model.
  if (Array.isArray(activeLoraAdapters) && activeLoraAdapters.length > 0) {
    throw invalid(
      "LoRA adapters are not supported. Merge the adapter into the model, or feed its weights as inputs.",
    );
  }
  return { signal: terminate ? AbortSignal.abort() : undefined };
}

/** Gives symbolic dims the sizes of the option `freeDimensionOverrides`. */
export function fixDimensions(model: Graph, { freeDimensionOverrides }: SessionOptions): Graph {
  const sizes = new Map<unknown, number>();
  for (const [name, size] of Object.entries(freeDimensionOverrides ?? {})) {
    if (!Number.isInteger(size) || size < 0) {
      throw new RangeError(
        `Free dimension ${quote(name)} must be a whole number from 0 up, not ${size}.`,
      );
    }
    sizes.set(name, size);
  }
  const fix = (value: ValueInfo) => ({
    ...value,
    dims: value.dims?.map((size) => sizes.get(size) ?? size),
  });
  return { ...model, inputs: model.inputs.map(fix), outputs: model.outputs.map(fix) };
}
