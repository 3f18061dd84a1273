// A session whose large constants stay in the model's files. When it is ready, each is either
// packed in a backend or held in the host's memory. So runs do not depend on the files, unless they
// need a form that nothing foresaw.

import type { Candidate } from "../backends/contract.ts";
import type { Lineup } from "../backends/lineup.ts";
import { type Graph, subgraphsOf } from "../graph/graph.ts";
import { graphsIn, isParameter, type Node, ownInputs, type Value } from "../graph/typed-graph.ts";
import { storageOf } from "../tensor/peek.ts";
import { rangeOf, Unread } from "../tensor/stored.ts";
import type { StoredRange } from "../tensor/stored-range.ts";
import type { Streaming } from "./compile.ts";
import type { SessionOptions } from "./options.ts";
import { createSession, type InferenceSession } from "./session.ts";

/** A model whose large constants may still be in its files. */
export interface OpenModel {
  readonly graph: Graph;
  /** Called when nothing will read them any more. */
  close(): void;
}

function rangesIn({ constants, nodes }: Graph): StoredRange[] {
  const inBodies = nodes.flatMap(subgraphsOf).flatMap(([, body]) => rangesIn(body));
  return [...[...constants.values()].flatMap((constant) => rangeOf(constant) ?? []), ...inBodies];
}

/** The inputs of a node that something other than a device's `loadWeights` will read. */
function readOnHost(node: Node, owner: Candidate | undefined): readonly (Value | undefined)[] {
  if (!owner?.device?.loadWeights) return ownInputs(node, node.inputs);
  return node.inputs.filter((_, index) => isParameter(node, index));
}

/**
 * Few rewrites read a large weight. If one does and has to wait, it starts again with all of them
 * at hand.
 */
const rewrite: Streaming["rewrite"] = async (model, inputs, attempt) => {
  // A run that leaves out an initializer which has become an input feeds its default.
  for (const { name } of inputs) await storageOf(model.constants.get(name))?.keep();
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof Unread)) throw error;
  }
  const ranges = rangesIn(model);
  try {
    for (const range of ranges) await range.borrow();
    return await attempt();
  } finally {
    for (const range of ranges) range.giveBack();
  }
};

const foresee: Streaming["foresee"] = async (program, placed, { pause }) => {
  const placements = new Map(placed);
  const graphs = graphsIn(program.graph);
  const nodes = graphs.flatMap((graph) => graph.nodes);
  const onHost = [
    ...graphs.flatMap(({ outputs }) => outputs),
    ...nodes.flatMap((node) => readOnHost(node, placements.get(node)?.owner)),
  ];
  for (const value of onHost) {
    const range = storageOf(value?.constant);
    if (!range) continue;
    await pause();
    await range.keep();
  }
  if (!nodes.some(({ inputs }) => inputs.some((input) => storageOf(input?.constant)))) return;
  // Branches and bodies would otherwise wait until they run.
  for (const stage of program.allStages()) {
    stage.prepare(stage.segments.filter(({ owner }) => owner.device.loadWeights));
  }
};

/**
 * Creates a session of this class, whose backends start while `open` loads the model. The session
 * closes the model. `checkRoom` rejects if it could not hold so many bytes of weights.
 */
export function createWhileLoading(
  Session: typeof InferenceSession,
  options: SessionOptions,
  open: (checkRoom: (bytes: number) => Promise<void>) => Promise<OpenModel>,
): Promise<InferenceSession> {
  return createSession(Session, options, async (starting) => {
    const { graph, close } = await open((bytes) => checkRoom(starting, options, bytes));
    return [graph, { rewrite, foresee, close }];
  });
}

async function checkRoom(
  starting: Promise<Lineup>,
  { outputs }: SessionOptions,
  bytes: number,
): Promise<void> {
  // Chosen outputs may need only a part of the weights.
  if (!outputs) (await starting).started[0].device.checkRoomForWeights?.(bytes);
}
