import {
  type Feeds,
  type Graph,
  type HostValue,
  type InferenceSession,
  type NodeExplanation,
  type NodeTime,
  SardonyxError,
  type ValueInfo,
} from "@sardonyx/core";
import { compareValues } from "@sardonyx/core/diff";
import type { Model } from "@sardonyx/onnx-loader";
import { LiveModel, type Timing } from "../runtime/live-model.ts";
import type { BackendName } from "../runtime/names.ts";
import { fedInputs, type InputChoice, makeFeeds } from "./feeds.ts";
import type { ModelFiles } from "./files.ts";
import { load, type Needs } from "./load.ts";
import { drawOutputs, type Figure } from "./outputs/figures.ts";
import { type Totals, totals } from "./totals.ts";

export interface Summary {
  readonly metadata: Model["metadata"];
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  /** The operator of each node, as the file has them. */
  readonly operators: readonly string[];
  readonly parameters: number;
  readonly warnings: readonly string[];
}

interface Result {
  readonly figures: readonly Figure[];
  /** The milliseconds of each operator in a run. */
  readonly profile: Totals;
  readonly timing: Timing;
}

export interface Trial {
  readonly timing: Timing;
  /**
   * How the outputs differ from the reference's: the largest gap, or else in words. The reference
   * has none.
   */
  readonly difference?: number | string;
}

const TIMING_MILLISECONDS = 200;
const PROFILING_MILLISECONDS = 100;
const EXACTLY = { rtol: 0, atol: 0, scale: 0 };

let graph: Graph;
let model: LiveModel;
let comparison: { readonly feeds: Feeds; reference?: Record<string, HostValue> };

/** A graph with its branches and loop bodies. */
function withSubgraphs(outer: Graph): Graph[] {
  const attributes = outer.nodes.flatMap((node) => Object.values(node.attributes ?? {}));
  const inner = attributes.filter((value) => typeof value === "object" && "nodes" in value);
  return [outer, ...inner.flatMap(withSubgraphs)];
}

export async function open(files: ModelFiles): Promise<Summary | Needs> {
  const warnings: string[] = [];
  const loaded = await load(files, (warning) => warnings.push(warning));
  if ("locations" in loaded) return loaded;
  const graphs = withSubgraphs(loaded);
  graph = loaded;
  model = new LiveModel(loaded);
  return {
    metadata: loaded.metadata,
    inputs: fedInputs(loaded),
    outputs: loaded.outputs,
    operators: graphs.flatMap(({ nodes }) => nodes).map(({ operator }) => operator),
    parameters: graphs
      .flatMap(({ constants }) => [...constants.values()])
      .reduce((sum, { size }) => sum + size, 0),
    warnings,
  };
}

export async function place(backend: BackendName): Promise<NodeExplanation[]> {
  return (await model.sessionOn(backend)).explain();
}

/**
 * Profiles a quick model many times, since most of its nodes take less than a tick of the browser's
 * clock.
 */
async function profileOperators(session: InferenceSession, feeds: Feeds): Promise<Totals> {
  const profiles: NodeTime[][] = [];
  const end = performance.now() + PROFILING_MILLISECONDS;
  do profiles.push(await session.profile(feeds));
  while (performance.now() < end);
  return totals(
    profiles.flat().map(({ operator, milliseconds }) => [operator, milliseconds / profiles.length]),
  );
}

/** The sizes and values begin as guesses, so a run that they fail says where to set them. */
function withAdvice(error: unknown, { sizes, values }: InputChoice): unknown {
  const settings = [...(sizes.size > 0 ? ["sizes"] : []), ...(values.size > 0 ? ["values"] : [])];
  if (settings.length === 0 || !(error instanceof SardonyxError) || error.code !== "INVALID_FEED") {
    return error;
  }
  return new Error(`Try other ${settings.join(" or ")} under “Run it on”.\n${error.message}`, {
    cause: error,
  });
}

export async function run(backend: BackendName, choice: InputChoice): Promise<Result> {
  const { feeds, picture } = await makeFeeds(graph, choice);
  const { outputs, timing } = await model
    .measure(backend, feeds, TIMING_MILLISECONDS)
    .catch((error) => {
      throw withAdvice(error, choice);
    });
  const profile = await profileOperators(await model.sessionOn(backend), feeds);
  return { figures: drawOutputs(outputs, picture), profile, timing };
}

export async function startComparison(choice: InputChoice): Promise<void> {
  comparison = { feeds: (await makeFeeds(graph, choice)).feeds };
}

function differenceOf(
  outputs: Record<string, HostValue>,
  reference: Record<string, HostValue>,
): number | string {
  let largest = 0;
  for (const [name, expected] of Object.entries(reference)) {
    const mismatch = compareValues(outputs[name], expected, EXACTLY);
    if (mismatch && !mismatch.elements) return `${name}: ${mismatch.message}`;
    largest = Math.max(largest, mismatch?.elements?.largest ?? 0);
  }
  return largest;
}

/**
 * Runs a backend on the comparison's feeds. The first that succeeds is the reference for the
 * others.
 */
export async function compare(backend: BackendName): Promise<Trial> {
  const { outputs, timing } = await model.measure(backend, comparison.feeds, TIMING_MILLISECONDS);
  const difference = comparison.reference && differenceOf(outputs, comparison.reference);
  comparison.reference ??= outputs;
  return { timing, difference };
}
