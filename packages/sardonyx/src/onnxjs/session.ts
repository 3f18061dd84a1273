import {
  InferenceSession as CoreSession,
  type Graph,
  type HostValue,
  SardonyxError,
} from "@sardonyx/core";
import { loadModel, type ModelSource } from "@sardonyx/onnx-loader";
import { isBuffer, isModelSource, partOfBuffer, unshared } from "../compat/model-source.ts";
import { Profiler } from "../compat/profiler.ts";
import { invalid } from "../invalid.ts";
import { type BackendHint, optionsToTry } from "./settings.ts";
import type { Tensor } from "./tensor.ts";
import { type Inputs, toFeeds, toOutput } from "./values.ts";

export declare namespace InferenceSession {
  interface Config {
    /** "cpu", "wasm", "webgl" or "onnxruntime". Of several, the first that starts is used. */
    backendHint?: BackendHint;
    /** It has no effect: times are summed by node, so no events pile up. */
    profiler?: {
      maxNumberEvents?: number;
      flushBatchSize?: number;
      flushIntervalInMilliseconds?: number;
    };
  }
  interface RunOptions {
    outputNames?: readonly string[];
  }
  type InputType = Inputs;
  type OutputType = Map<string, Tensor>;
}

async function createOnFirstAvailable(
  model: Graph,
  hint: BackendHint | undefined,
): Promise<CoreSession> {
  const reasons: string[] = [];
  for (const options of optionsToTry(hint)) {
    try {
      return await CoreSession.create(model, options);
    } catch (error) {
      if (!(error instanceof SardonyxError) || error.code !== "BACKEND_UNAVAILABLE") throw error;
      reasons.push(error.message);
    }
  }
  throw new SardonyxError("BACKEND_UNAVAILABLE", reasons.join("\n"));
}

export class InferenceSession {
  readonly #hint: BackendHint | undefined;
  readonly #profiler = new Profiler();
  #session: CoreSession | undefined;
  #isLoading = false;

  constructor(config?: InferenceSession.Config) {
    this.#hint = config?.backendHint;
  }

  loadModel(model: ModelSource): Promise<void>;
  loadModel(buffer: ArrayBufferLike, byteOffset?: number, length?: number): Promise<void>;
  async loadModel(model: ModelSource, byteOffset?: number, length?: number): Promise<void> {
    if (this.#session || this.#isLoading) {
      throw invalid("The session already has a model. Create another session.");
    }
    if (!isModelSource(model)) {
      throw new TypeError(
        "The model must be a path, a URL, a Blob, an ArrayBuffer or a Uint8Array.",
      );
    }
    const isPart = isBuffer(model) && (byteOffset !== undefined || length !== undefined);
    const source = isPart ? partOfBuffer(model, byteOffset, length) : model;
    this.#isLoading = true;
    try {
      this.#session = await createOnFirstAvailable(await loadModel(unshared(source)), this.#hint);
    } finally {
      this.#isLoading = false;
    }
  }

  async run(
    inputs: Inputs,
    options?: InferenceSession.RunOptions,
  ): Promise<InferenceSession.OutputType> {
    const session = this.#session;
    if (!session) throw invalid("The session has no model yet. Await loadModel first.");
    const names = options?.outputNames?.length
      ? options.outputNames
      : session.outputs.map(({ name }) => name);
    const { onProfile } = this.#profiler;
    const outputs = await session.run<HostValue>(toFeeds(inputs, session.inputs), {
      outputs: names,
      onProfile,
    });
    return new Map(names.map((name) => [name, toOutput(name, outputs[name])]));
  }

  startProfiling(): void {
    this.#profiler.start();
  }

  /** Prints the time of each node since profiling started. */
  endProfiling(): void {
    this.#profiler.end();
  }

  /** Frees the session's memory before garbage collection would. ONNX.js has no such method. */
  async release(): Promise<void> {
    await this.#session?.release();
  }
}
