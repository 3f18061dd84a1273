// onnxruntime's InferenceSession over ours. It translates arguments and results, and chooses the
// outputs that stay in a backend: see `kept.ts` and `webgpu.ts`.

import {
  InferenceSession as CoreSession,
  type DataType,
  DeviceTensor,
  type Feeds,
  type Graph,
  type HostValue,
  registerBackend,
  type ValueInfo,
} from "@sardonyx/core";
import { isDataType } from "@sardonyx/core/plugin";
import type { ModelSource } from "@sardonyx/onnx-loader";
import { isBuffer, isModelSource, partOfBuffer, unshared } from "../compat/model-source.ts";
import { Profiler } from "../compat/profiler.ts";
import { openSession } from "../open-session.ts";
import { deliver, type Fetches, readFetches, type Targets } from "./fetches.ts";
import { KeptOutputs } from "./kept.ts";
import type * as options from "./options.ts";
import {
  checkIsOptions,
  fixDimensions,
  toLoadOptions,
  toRunOptions,
  toSessionOptions,
} from "./options.ts";
import { Tensor } from "./tensor.ts";
import { chosenBackend, GpuOutputs, gpuFeedOf, isOnGpu } from "./webgpu.ts";

export declare namespace InferenceSession {
  type SessionOptions = options.SessionOptions;
  type RunOptions = options.RunOptions;
  type ExecutionProviderConfig = options.ExecutionProviderConfig;
  type FeedsType = Feeds;
  type FetchesType = Fetches;
  type OnnxValueMapType = Record<string, Tensor>;
  type ReturnType = OnnxValueMapType;
  interface TensorValueMetadata {
    readonly name: string;
    readonly isTensor: true;
    readonly type: DataType;
    /** A symbolic size is its name, which may be empty. */
    readonly shape: readonly (number | string)[];
  }
  type ValueMetadata = TensorValueMetadata | { readonly name: string; readonly isTensor: false };
}

function toMetadata({ name, type, dims = [] }: ValueInfo): InferenceSession.ValueMetadata {
  if (!isDataType(type)) return { name, isTensor: false };
  return { name, isTensor: true, type, shape: dims.map((size) => (size === "?" ? "" : size)) };
}

/** Tells the overloads of `create` apart, and returns the model and the options. */
function readCreateArguments(
  model: unknown,
  [second, third, fourth]: unknown[],
): [ModelSource, unknown] {
  if (!isModelSource(model)) {
    throw new TypeError("The model must be a path, a URL, a Uint8Array or an ArrayBuffer.");
  }
  if (!isBuffer(model) || typeof second !== "number") return [model, second];
  if (typeof third === "object" && third !== null) return [partOfBuffer(model, second), third];
  return [partOfBuffer(model, second, third), fourth];
}

export class InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly #session: CoreSession;
  /** With the initializers that may be fed. */
  readonly #feedable: ReadonlySet<string>;
  readonly #kept: KeptOutputs;
  readonly #gpu: GpuOutputs | undefined;
  readonly #profiler = new Profiler();

  private constructor(
    session: CoreSession,
    inputs: Graph["inputs"],
    settings: options.SessionOptions,
  ) {
    this.#session = session;
    this.#gpu = GpuOutputs.of(session, settings);
    this.#kept = new KeptOutputs(session);
    this.#feedable = new Set(inputs.map(({ name }) => name));
    this.inputNames = session.inputs.map(({ name }) => name);
    this.outputNames = session.outputs.map(({ name }) => name);
    this.inputMetadata = session.inputs.map(toMetadata);
    this.outputMetadata = session.outputs.map(toMetadata);
  }

  static create(model: ModelSource, options?: options.SessionOptions): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    options?: options.SessionOptions,
  ): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: options.SessionOptions,
  ): Promise<InferenceSession>;
  static async create(model: unknown, ...rest: unknown[]): Promise<InferenceSession> {
    const [source, given] = readCreateArguments(model, rest);
    checkIsOptions(given);
    const settings = (given ?? {}) as options.SessionOptions;
    const allOptions = { ...toSessionOptions(settings), ...toLoadOptions(settings) };
    const webgpu = await chosenBackend(settings);
    // No wait may come before the session reads the registry, or one that is created beside it
    // would swap the device.
    if (webgpu) registerBackend(webgpu);
    let feedable: Graph["inputs"] = [];
    const opened = await openSession(CoreSession, unshared(source), allOptions, (graph) => {
      feedable = graph.inputs;
      return fixDimensions(graph, settings);
    });
    const session = new InferenceSession(opened, feedable, settings);
    if (settings.enableProfiling) session.startProfiling();
    return session;
  }

  run(feeds: Feeds, options?: options.RunOptions): Promise<InferenceSession.ReturnType>;
  run(
    feeds: Feeds,
    fetches: Fetches,
    options?: options.RunOptions,
  ): Promise<InferenceSession.ReturnType>;
  async run(feeds: Feeds, second?: unknown, third?: unknown): Promise<InferenceSession.ReturnType> {
    if (
      typeof feeds !== "object" ||
      feeds === null ||
      Array.isArray(feeds) ||
      feeds instanceof Tensor
    ) {
      throw new TypeError("'feeds' must be an object of tensors by input name.");
    }
    const targets = readFetches(second, this.outputNames);
    const given = targets ? third : second;
    checkIsOptions(given);
    // onnxruntime-node passes over other names, so programs hand it all that a tokenizer made.
    const known = Object.entries(feeds).filter(([name]) => this.#feedable.has(name));
    const fed = Object.fromEntries(
      known.map(([name, feed]) => [
        name,
        isOnGpu(feed) ? gpuFeedOf(feed) : this.#kept.feedFor(feed),
      ]),
    );
    const outputs = await this.#session.run(fed, {
      ...toRunOptions(given as options.RunOptions | undefined),
      outputs: targets && [...targets.keys()],
      keep:
        this.#gpu?.namesFor(targets) ??
        [...this.#kept.names].filter((name) => !targets || targets.get(name) === null),
      onProfile: this.#profiler.onProfile,
    });
    const delivered: [string, Tensor][] = [];
    for (const [name, value] of Object.entries(outputs)) {
      delivered.push([name, await this.#deliver(name, value, targets)]);
    }
    return Object.fromEntries(delivered);
  }

  #deliver(
    name: string,
    value: HostValue | DeviceTensor,
    targets: Targets | undefined,
  ): Tensor | Promise<Tensor> {
    if (value instanceof DeviceTensor) {
      return this.#gpu?.deliver(name, value, targets?.get(name)) ?? this.#kept.resolve(name, value);
    }
    const tensor = deliver(name, value, targets);
    this.#kept.watch(name, tensor);
    return tensor;
  }

  startProfiling(): void {
    this.#profiler.start();
  }

  /** Prints the time of each node since profiling started. */
  endProfiling(): void {
    this.#profiler.end();
  }

  async release(): Promise<void> {
    await this.#session.release();
    this.#profiler.end();
  }
}
