// From a model to a program: analyse, rewrite, place, and pack the weights. If a node would go to a
// backend that has not started, that one starts and the first three steps are repeated, since its
// device may decline the node.

import type { Candidate } from "../backends/contract.ts";
import { Lineup } from "../backends/lineup.ts";
import { asSardonyxError, throwIfAborted } from "../errors.ts";
import { ConstantFolder } from "../execution/compute-constants.ts";
import { type Placement, placeAll } from "../execution/place.ts";
import { Program } from "../execution/program.ts";
import { RunControl } from "../execution/run-control.ts";
import { checkSupport } from "../execution/unsupported.ts";
import { analyse } from "../graph/analyse.ts";
import type { Graph, ValueInfo } from "../graph/graph.ts";
import { runsInCore } from "../graph/operator.ts";
import { graphsIn, type Node, type TypedGraph } from "../graph/typed-graph.ts";
import { findOperator } from "../operators/registry.ts";
import { rewriteGraph } from "../rewrites/pipeline.ts";
import { DEFAULT_MEMORY_LIMIT, type SessionOptions } from "./options.ts";
import type { Warner } from "./warnings.ts";

export interface Compiled {
  /** In the order that the program takes them. */
  readonly inputs: readonly ValueInfo[];
  readonly lineup: Lineup;
  readonly program: Program;
  /**
   * The name of an operator of the model by which the rows of a batch change one another, if there
   * is one.
   */
  readonly rowMixer: string | undefined;
  readonly warner: Warner;
}

interface Placed {
  readonly graph: TypedGraph;
  readonly placements: readonly [Node, Placement<Candidate>][];
  readonly rowMixer: string | undefined;
}

/** What a model needs whose large constants are still in its files. See `streaming.ts`. */
export interface Streaming {
  rewrite(
    model: Graph,
    inputs: readonly ValueInfo[],
    attempt: () => Promise<Placed>,
  ): Promise<Placed>;
  /** Sees to it that the runs will need nothing more of the files. */
  foresee(program: Program, placements: Placed["placements"], control: RunControl): Promise<void>;
  close(): void;
}

export function startBackends(options: SessionOptions): Promise<Lineup> {
  const { threads, memoryLimit } = options;
  const limits = {
    memoryLimit: memoryLimit ?? DEFAULT_MEMORY_LIMIT,
    exemptsWeights: memoryLimit === undefined,
  };
  const starting = Lineup.start(options, { threads, ...limits });
  // What is wrong with the model is reported first.
  starting.catch(() => {});
  return starting;
}

export async function abandon(starting: Promise<Lineup>): Promise<void> {
  const lineup = await starting.catch(() => undefined);
  await lineup?.release();
}

async function rewriteAndPlace(
  source: Graph,
  inputs: readonly ValueInfo[],
  starting: Promise<Lineup>,
  control: RunControl,
): Promise<Placed> {
  const { graph, unknown } = analyse(source, inputs, findOperator);
  const nodes = graphsIn(graph).flatMap((part) => part.nodes);
  const rowMixer = nodes.find(({ operator }) => operator.mixesRows)?.operator.name;
  const lineup = await starting;
  const backends = lineup.ranked;
  await rewriteGraph(graph, {
    backends,
    folder: new ConstantFolder(lineup.started, control),
    pause: control.pause,
  });

  const placements = placeAll(graph, backends);
  const owners = new Set(placements.map(([, { owner }]) => owner?.backend));
  // The message about a gap says which backends cannot start, so then all must try.
  const hasGap =
    unknown.length > 0 ||
    placements.some(([node, { owner }]) => !owner && !runsInCore(node.operator));
  if (await lineup.startWaiting((backend) => hasGap || owners.has(backend))) {
    return rewriteAndPlace(source, inputs, starting, control);
  }
  if (hasGap) checkSupport(graph, unknown, lineup);
  return { graph, placements, rowMixer };
}

/**
 * Makes a model ready for one choice of inputs. If it fails, the caller must `abandon` the
 * backends.
 */
export async function compile(
  source: Graph,
  inputs: readonly ValueInfo[],
  options: SessionOptions,
  starting: Promise<Lineup>,
  streaming: Streaming | undefined,
  warner: Warner,
): Promise<Compiled> {
  const { memoryLimit = DEFAULT_MEMORY_LIMIT, signal } = options;
  const control = new RunControl(memoryLimit, signal);
  try {
    throwIfAborted(signal);
    const place = () => rewriteAndPlace(source, inputs, starting, control);
    const { graph, placements, rowMixer } = await (streaming?.rewrite(source, inputs, place) ??
      place());
    const lineup = await starting;
    warner.checkBackends(lineup);
    for (const [node, { owner }] of placements) {
      if (owner) warner.checkNodes([node], owner.backend, lineup, (value) => value);
    }
    const program = new Program(graph, {
      backends: lineup.started,
      memoryLimit,
      onPlan: ({ nodes, owner }, factOf) => warner.checkNodes(nodes, owner.backend, lineup, factOf),
    });
    await streaming?.foresee(program, placements, control);
    await control.pause();
    program.prepare();
    for (const { device } of lineup.started) await device.loadWeights?.({ pause: control.pause });
    throwIfAborted(signal);
    return { inputs, lineup, program, rowMixer, warner };
  } catch (error) {
    throw asSardonyxError(error, "Preparing the model");
  }
}
