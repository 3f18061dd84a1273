/// <reference lib="esnext.disposable" preserve="true" />
import { releaseAll } from "../backends/registry.ts";
import { asSardonyxError, SardonyxError, throwIfAborted } from "../errors.ts";
import { type OnTime, RunControl } from "../execution/run-control.ts";
import { type Graph, isGraph, type ValueInfo } from "../graph/graph.ts";
import type { Value } from "../graph/typed-graph.ts";
import type { HostValue, Tensor } from "../tensor/tensor.ts";
import { type Engine, startEngine } from "./engine.ts";
import { describeFeeds, type Feeds, readFeeds } from "./feeds.ts";
import { checkRunOptions, checkSessionOptions, type RunOptions, type SessionOptions } from "./options.ts";
import { takeOwnership } from "./ownership.ts";
import { explainPlacement, type NodeExplanation, type NodeTime, Profiler } from "./reports.ts";

// Hosts without `using` lack the symbol, and transpilers then look for this one.
const asyncDispose: typeof Symbol.asyncDispose = Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose");

function describeOutput({ name, type, dims }: ValueInfo, inferred: Value): ValueInfo {
  const inferredDims = inferred.dims?.map((size) => (Number.isNaN(size) ? "?" : size));
  return { name, type: type ?? inferred.type, dims: dims ?? inferredDims };
}

/** A model that is ready to run. */
export class InferenceSession {
  /** What must be fed. Initializers that the model also lists as inputs may be fed too, but are not shown. */
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly #defaulted: readonly ValueInfo[];
  readonly #options: SessionOptions;
  /** Kept only if an initializer can be fed, which needs the model again. */
  #source: Graph | undefined;
  #engine: Engine | undefined;
  #released: Promise<void> | undefined;
  #pendingCalls = 0;
  #lastCall: Promise<unknown> = Promise.resolve();

  protected constructor(source: Graph, engine: Engine, options: SessionOptions) {
    const { backends, optionalBackends, threads, memoryLimit } = options;
    const outputs = source.outputs.map((output, index) => describeOutput(output, engine.graph.outputs[index]));
    // Values are matched to names by position, so a caller must not be able to sort these lists.
    this.inputs = Object.freeze(engine.inputs);
    this.outputs = Object.freeze(outputs);
    this.#defaulted = source.inputs.filter(({ name, type }) => type && source.constants.get(name)?.type === type);
    this.#source = this.#defaulted.length > 0 ? source : undefined;
    this.#options = { backends: backends?.slice(), optionalBackends: optionalBackends?.slice(), threads, memoryLimit };
    this.#engine = engine;
  }

  /** Takes a model from a loader, such as `await loadModel("model.onnx")`. */
  static async create(model: Graph, options: SessionOptions = {}): Promise<InferenceSession> {
    if (!isGraph(model)) {
      const advice = 'Pass what `await loadModel(...)` returns, or import InferenceSession from "sardonyx".';
      throw new SardonyxError("INVALID_ARGUMENT", `InferenceSession.create takes a loaded model. ${advice}`);
    }
    checkSessionOptions(options);
    const inputs = model.inputs.filter(({ name }) => !model.constants.has(name));
    return new this(model, await startEngine(model, inputs, options), options);
  }

  /**
   * Resolves to the outputs by name, which the caller owns. Overlapping calls queue, and each sees its feeds as they
   * were when it was made. For a model with outputs other than tensors, use `run<HostValue>`.
   */
  run<Output extends HostValue = Tensor>(feeds: Feeds, options: RunOptions = {}): Promise<Record<string, Output>> {
    return this.#call(feeds, options) as Promise<Record<string, Output>>;
  }

  /** The backend of each node that runs, after rewriting. Constants and shape arithmetic never reach a backend. */
  explain(): NodeExplanation[] {
    const { graph, lineup } = this.#liveEngine();
    return explainPlacement(graph, lineup);
  }

  /** Runs the model once, and resolves to the time of each node. A run before it keeps warming up out of the figures. */
  async profile(feeds: Feeds): Promise<NodeTime[]> {
    const times: NodeTime[][] = [];
    await this.#call(feeds, { onProfile: (profile) => times.push(profile) });
    return times[0];
  }

  /** Frees the session's memory, once the calls that were made before it have finished. */
  release(): Promise<void> {
    this.#released ??= this.#lastCall.then(() => {
      const { started } = (this.#engine as Engine).lineup;
      this.#engine = undefined;
      this.#source = undefined;
      return releaseAll(started);
    });
    return this.#released;
  }

  [asyncDispose](): Promise<void> {
    return this.release();
  }

  #liveEngine(): Engine {
    if (this.#released) throw new SardonyxError("SESSION_RELEASED", "The session was released. Create another.");
    return this.#engine as Engine;
  }

  async #call(feeds: Feeds, options: RunOptions): Promise<Record<string, HostValue>> {
    const engine = this.#liveEngine();
    const values = readFeeds(feeds, this.inputs, this.#defaulted);
    const names = this.outputs.map(({ name }) => name);
    checkRunOptions(options, names);
    const { outputs = names, signal, onProfile } = options;
    const wanted = outputs.map((name) => names.indexOf(name));
    const isIdle = this.#pendingCalls === 0;
    // The caller may refill its arrays as soon as this returns, so those that are read later are copied.
    if (!isIdle || !engine.program.readsAtOnce || this.#newlyFed(values).length > 0) {
      for (const [name, value] of values) values.set(name, takeOwnership(value));
    }
    const profiler = onProfile && new Profiler();
    const execute = () => this.#execute(values, wanted, signal, profiler?.onTime);
    this.#pendingCalls++;
    const result = isIdle ? execute() : this.#lastCall.then(execute);
    this.#lastCall = result.then(ignore, ignore);
    if (profiler) await result.then(() => onProfile(profiler.times));
    return result;
  }

  /** The initializers that are fed, though the engine has them as constants. */
  #newlyFed(values: ReadonlyMap<string, HostValue>): ValueInfo[] {
    if (values.size === this.inputs.length) return [];
    const { inputs } = this.#engine as Engine;
    return this.#defaulted.filter((input) => values.has(input.name) && !inputs.includes(input));
  }

  async #addInputs(added: readonly ValueInfo[], signal: AbortSignal | undefined): Promise<void> {
    const old = this.#engine as Engine;
    this.#engine = await startEngine(this.#source as Graph, [...old.inputs, ...added], { ...this.#options, signal });
    await releaseAll(old.lineup.started);
  }

  async #execute(
    values: ReadonlyMap<string, HostValue>,
    wanted: readonly number[],
    signal: AbortSignal | undefined,
    onTime: OnTime | undefined,
  ): Promise<Record<string, HostValue>> {
    try {
      throwIfAborted(signal);
      const added = this.#newlyFed(values);
      if (added.length > 0) await this.#addInputs(added, signal);
      const { inputs, program, memoryLimit } = this.#engine as Engine;
      const fed = inputs.map(({ name }) => (values.has(name) ? values.get(name) : this.#source?.constants.get(name)));
      const control = new RunControl(memoryLimit, signal, onTime);
      const results = await program.run(fed as HostValue[], control, wanted);
      throwIfAborted(signal);
      const owned = results.map((result) => takeOwnership(result, control.downloaded));
      return Object.fromEntries(wanted.map((position, index) => [this.outputs[position].name, owned[index]]));
    } catch (thrown) {
      const error = asSardonyxError(thrown, "The run");
      if (error.code !== "INVALID_FEED") throw error;
      throw new SardonyxError("INVALID_FEED", error.message + describeFeeds(values, this.inputs));
    } finally {
      this.#pendingCalls--;
    }
  }
}

function ignore(): void {}
