/// <reference lib="esnext.disposable" preserve="true" />
// A session is a compiled model behind a queue. It checks each call, holds its feeds as they were,
// runs the program, and hands the results over: as copies, or as tensors that stay in their
// backend.

import type { Lineup } from "../backends/lineup.ts";
import { asSardonyxError, SardonyxError, throwIfAborted } from "../errors.ts";
import { copyOutOne, prefetch } from "../execution/ownership.ts";
import { type Live, type Resident, release } from "../execution/resident.ts";
import { type OnTime, RunControl } from "../execution/run-control.ts";
import type { RunValue } from "../graph/control-flow.ts";
import { cutGraph } from "../graph/cut.ts";
import { type Graph, isGraph, type ValueInfo } from "../graph/graph.ts";
import type { HostValue, Tensor } from "../tensor/tensor.ts";
import { CallQueue } from "./call-queue.ts";
import { abandon, type Compiled, compile, type Streaming, startBackends } from "./compile.ts";
import type { DeviceTensor } from "./device-tensor.ts";
import { type DeviceFeeds, describeFeeds, type Fed, type Feeds, readFeeds } from "./feeds.ts";
import { hasGpuFeed, withGpuFeeds } from "./gpu-feeds.ts";
import { HeldFeeds } from "./held-feeds.ts";
import { Keeper } from "./keeper.ts";
import {
  checkRunOptions,
  checkSessionOptions,
  DEFAULT_MEMORY_LIMIT,
  RUN_OPTION_NAMES,
  type RunOptions,
  SESSION_OPTION_NAMES,
  type SessionOptions,
} from "./options.ts";
import { describeOutput, type Selection, selectOutputs } from "./outputs.ts";
import { explainPlacement, type NodeExplanation, type NodeTime, Profiler } from "./reports.ts";
import type { TypedSession } from "./typed-session.ts";
import { Warner } from "./warnings.ts";

// Hosts without `using` lack the symbol, and transpilers then look for this one.
const asyncDispose: typeof Symbol.asyncDispose =
  Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose");

function byName(values: readonly ValueInfo[]): Map<string, ValueInfo> {
  return new Map(values.map((value) => [value.name, value]));
}

/** The outputs of a run that keeps those named `Kept`. */
type KeptOutputs<Kept extends string> = string extends Kept
  ? Record<string, Tensor | DeviceTensor>
  : Record<string, Tensor> & Record<Kept, DeviceTensor>;

/** What one call asks for, in its own copy. */
interface Request {
  readonly feeds: ReadonlyMap<string, Fed>;
  readonly selection: Selection;
  readonly keep: ReadonlySet<string> | undefined;
  readonly signal: AbortSignal | undefined;
  readonly onTime: OnTime | undefined;
}

let compiledOf: (session: InferenceSession) => Compiled;

/**
 * The name of an operator by which the rows of a batch change one another, if the session's model
 * has one.
 */
export function findRowMixer(session: InferenceSession): string | undefined {
  return compiledOf(session).rowMixer;
}

let keeperOf: (session: InferenceSession) => Keeper;

/**
 * Makes a session move its kept tensors to the host when it is released, where an `immediateReader`
 * still finds them.
 */
export function keepBeyondRelease(session: InferenceSession): void {
  keeperOf(session).outlivesDevices = true;
}

/** The GPUDevice of a session that has started webgpu. */
export function gpuDeviceOf(session: InferenceSession): unknown {
  return keeperOf(session).gpu?.device.gpu?.device;
}

type Opener = (starting: Promise<Lineup>) => Promise<[Graph, Streaming?]>;

/** Creates a session of this class, whose backends start while `open` gets the model. */
export let createSession: (
  Session: typeof InferenceSession,
  options: SessionOptions,
  open: Opener,
) => Promise<InferenceSession>;

/** A model that is ready to run. */
export class InferenceSession {
  /**
   * What must be fed. Initializers that the model also lists as inputs may be fed too, but are not
   * shown.
   */
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly #feedable: ReadonlyMap<string, ValueInfo>;
  readonly #outputs: ReadonlyMap<string, ValueInfo>;
  readonly #allOutputs: Selection;
  readonly #defaulted: readonly ValueInfo[];
  readonly #options: SessionOptions;
  readonly #queue = new CallQueue();
  readonly #keeper: Keeper;
  /** Kept only if an initializer can be fed, which needs the model again. */
  #source: Graph | undefined;
  #compiled: Compiled | undefined;
  #released: Promise<void> | undefined;
  #streaming: Streaming | undefined;

  static {
    compiledOf = (session) => session.#live();
    keeperOf = (session) => session.#keeper;
    createSession = InferenceSession.#create;
  }

  /**
   * `source` is the part of `model` that the outputs need. The inputs of the rest may be fed, and
   * are passed over.
   */
  protected constructor(model: Graph, source: Graph, compiled: Compiled, options: SessionOptions) {
    const { backends, optionalBackends, threads, memoryLimit } = options;
    const inferred = compiled.program.graph.outputs;
    // Values are matched to names by position, so a caller must not be able to sort these lists.
    this.inputs = Object.freeze(compiled.inputs);
    this.outputs = Object.freeze(
      source.outputs.map((output, index) => describeOutput(output, inferred[index])),
    );
    this.#outputs = byName(this.outputs);
    this.#allOutputs = selectOutputs(this.outputs, [...this.#outputs.keys()]);
    const isDefaulted = ({ name, type }: ValueInfo) =>
      type && model.constants.get(name)?.type === type;
    this.#feedable = byName(
      model.inputs.filter((input) => !model.constants.has(input.name) || isDefaulted(input)),
    );
    this.#defaulted = source.inputs.filter(isDefaulted);
    this.#source = this.#defaulted.length > 0 ? source : undefined;
    this.#options = {
      backends: backends?.slice(),
      optionalBackends: optionalBackends?.slice(),
      threads,
      memoryLimit,
    };
    this.#keeper = new Keeper(this.#queue, memoryLimit ?? DEFAULT_MEMORY_LIMIT);
    this.#adopt(compiled);
  }

  /** Takes a model from a loader, such as `await loadModel("model.onnx")`. */
  static create(model: Graph, options?: SessionOptions): Promise<InferenceSession>;
  /**
   * Takes the types that `sardonyx inspect --types` prints. Nothing checks that they are this
   * model's.
   */
  static create<Inputs, Outputs>(
    model: Graph,
    options?: SessionOptions,
  ): Promise<TypedSession<Inputs, Outputs>>;
  static async create(model: Graph, options: SessionOptions = {}): Promise<InferenceSession> {
    if (!isGraph(model)) {
      const advice =
        'Pass what `await loadModel(...)` returns, or import InferenceSession from "sardonyx".';
      throw new SardonyxError(
        "INVALID_ARGUMENT",
        `InferenceSession.create takes a loaded model. ${advice}`,
      );
    }
    // biome-ignore lint/complexity/noThisInStatic: a subclass gets an instance of itself.
    return InferenceSession.#create(this, options, async () => [model]);
  }

  static async #create(
    Session: typeof InferenceSession,
    options: SessionOptions,
    open: Opener,
  ): Promise<InferenceSession> {
    checkSessionOptions(options);
    throwIfAborted(options.signal);
    const warner = new Warner(options.onWarning);
    warner.checkOptionNames(options, SESSION_OPTION_NAMES, "create");
    const starting = startBackends(options);
    try {
      const [model, streaming] = await open(starting);
      const source = options.outputs ? cutGraph(model, options.outputs) : model;
      const inputs = source.inputs.filter(({ name }) => !source.constants.has(name));
      const compiled = await compile(source, inputs, options, starting, streaming, warner);
      const session = new Session(model, source, compiled, options);
      session.#streaming = streaming;
      return session;
    } catch (error) {
      await abandon(starting);
      throw error;
    }
  }

  /**
   * The outputs that `keep` names stay in their backend, from where a later run can read them
   * without a copy.
   */
  run<const Kept extends string>(
    feeds: DeviceFeeds,
    options: RunOptions & { readonly keep: readonly Kept[] },
  ): Promise<KeptOutputs<Kept>>;
  run<Output extends HostValue = Tensor>(
    feeds: DeviceFeeds,
    options?: RunOptions,
  ): Promise<Record<string, Output>>;
  /**
   * Resolves to the outputs by name, which the caller owns. Overlapping calls queue, and each sees
   * its feeds as they were when it was made. For a model with outputs other than tensors, use
   * `run<HostValue>`.
   */
  run<Output extends HostValue = Tensor>(
    feeds: Feeds,
    options?: RunOptions,
  ): Promise<Record<string, Output>>;
  run(feeds: DeviceFeeds, options: RunOptions = {}): Promise<Record<string, Fed>> {
    return this.#call(feeds, options);
  }

  /**
   * The backend of each node that runs, after rewriting. Constants and shape arithmetic never reach
   * a backend.
   */
  explain(): NodeExplanation[] {
    const { program, lineup } = this.#live();
    return explainPlacement(program.graph, lineup);
  }

  /**
   * Runs the model once, and resolves to the time of each node. A run before it keeps warming up
   * out of the figures.
   */
  profile(feeds: DeviceFeeds): Promise<NodeTime[]>;
  profile(feeds: Feeds): Promise<NodeTime[]>;
  async profile(feeds: DeviceFeeds): Promise<NodeTime[]> {
    const times: NodeTime[][] = [];
    await this.#call(feeds, { onProfile: (profile) => times.push(profile) });
    return times[0];
  }

  /**
   * Frees the session's memory, and ends its `DeviceTensor`s, once the calls that were made before
   * it have finished.
   */
  release(): Promise<void> {
    this.#keeper.close();
    this.#released ??= this.#queue.add(async () => {
      await this.#keeper.end();
      const { lineup } = this.#compiled as Compiled;
      this.#compiled = undefined;
      this.#source = undefined;
      this.#streaming?.close();
      return lineup.release();
    });
    return this.#released;
  }

  [asyncDispose](): Promise<void> {
    return this.release();
  }

  #live(): Compiled {
    if (this.#released) {
      throw new SardonyxError("SESSION_RELEASED", "The session was released. Create another.");
    }
    return this.#compiled as Compiled;
  }

  #adopt(compiled: Compiled): void {
    this.#compiled = compiled;
    this.#keeper.gpu = compiled.lineup.started.find(({ device }) => device.gpu);
  }

  async #call(given: DeviceFeeds, options: RunOptions): Promise<Record<string, Fed>> {
    const { warner } = this.#live();
    if (hasGpuFeed(given, this.#keeper)) {
      return withGpuFeeds(given, this.#keeper, (copies) => this.#call(copies, options));
    }
    const feeds = readFeeds(given, this.inputs, this.#feedable);
    checkRunOptions(options, this.#outputs);
    warner.checkOptionNames(options, RUN_OPTION_NAMES, "run");
    const { outputs, keep, signal, onProfile } = options;
    const profiler = onProfile && new Profiler();
    const selection = outputs ? selectOutputs(this.outputs, outputs) : this.#allOutputs;
    const request = {
      feeds,
      selection,
      keep: keep && new Set(keep),
      signal,
      onTime: profiler?.onTime,
    };
    const startsAtOnce = this.#queue.isIdle && this.#newlyFed(feeds).length === 0;
    const held = new HeldFeeds(feeds, this.#keeper, startsAtOnce);
    const result = await this.#queue.add(() => this.#execute(request, held));
    if (profiler) onProfile(profiler.times);
    return result;
  }

  /** The initializers that are fed, though the program has them as constants. */
  #newlyFed(feeds: ReadonlyMap<string, Fed>): ValueInfo[] {
    if (feeds.size === this.inputs.length) return [];
    const { inputs } = this.#compiled as Compiled;
    return this.#defaulted.filter((input) => feeds.has(input.name) && !inputs.includes(input));
  }

  async #addInputs(added: readonly ValueInfo[], signal: AbortSignal | undefined): Promise<void> {
    const old = this.#compiled as Compiled;
    await this.#keeper.moveAllToHost();
    const options = { ...this.#options, signal };
    const starting = startBackends(options);
    try {
      const inputs = [...old.inputs, ...added];
      const source = this.#source as Graph;
      this.#adopt(await compile(source, inputs, options, starting, this.#streaming, old.warner));
    } catch (error) {
      await abandon(starting);
      throw error;
    }
    await old.lineup.release();
  }

  async #execute(request: Request, held: HeldFeeds): Promise<Record<string, Fed>> {
    const { feeds, selection, signal } = request;
    try {
      throwIfAborted(signal);
      if (held.mustWait) await held.wait();
      const added = this.#newlyFed(feeds);
      if (added.length > 0) await this.#addInputs(added, signal);
      const { inputs, program } = this.#compiled as Compiled;
      const fed = inputs.map(({ name }) =>
        feeds.has(name) ? held.get(name) : this.#source?.constants.get(name),
      );
      const memoryLimit = this.#options.memoryLimit ?? DEFAULT_MEMORY_LIMIT;
      const control = new RunControl(memoryLimit, signal, request.onTime);
      const results = await program
        .selecting(selection.positions)
        .run(fed as RunValue[], control, true);
      return await this.#handOver(results, request, control);
    } catch (thrown) {
      // What the failed run left queued must not be blamed on the next.
      await this.#compiled?.lineup.settle()?.catch(() => {});
      const error = asSardonyxError(thrown, "The run");
      if (error.code !== "INVALID_FEED") throw error;
      throw new SardonyxError("INVALID_FEED", error.message + describeFeeds(feeds, this.inputs));
    } finally {
      held.release();
      const tidying = this.#keeper.tidy();
      if (tidying) await tidying;
    }
  }

  /** It releases the results, which are in the order of the selection's positions. */
  async #handOver(
    results: readonly Live[],
    { selection, keep, signal }: Request,
    { pause }: RunControl,
  ): Promise<Record<string, Fed>> {
    const names = selection.positions.map((position) => this.outputs[position].name);
    const values: Record<string, Fed | undefined> = { ...selection.template };
    try {
      for (let index = 0; index < names.length; index++) {
        if (!keep?.has(names[index])) prefetch(results[index]);
      }
      for (let index = 0; index < names.length; index++) {
        if (keep?.has(names[index])) continue;
        const paused = pause();
        if (paused) await paused;
        const copy = copyOutOne(results[index], pause);
        values[names[index]] = copy instanceof Promise ? await copy : copy;
      }
      const settling = this.#compiled?.lineup.settle();
      if (settling) await settling;
      throwIfAborted(signal);
    } catch (error) {
      for (const result of results) release(result);
      throw error;
    }
    // The copied ones go first, so that what is kept does not count as shared with them.
    for (let index = 0; index < names.length; index++) {
      if (!keep?.has(names[index])) release(results[index]);
    }
    for (let index = 0; keep && index < names.length; index++) {
      if (keep.has(names[index])) {
        values[names[index]] = this.#keeper.keep(results[index] as Resident);
      }
    }
    return values as Record<string, Fed>;
  }
}
