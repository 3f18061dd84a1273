// When a session is ready, each stored weight is either packed in a backend or held in the host's memory. So runs do
// not depend on the model's file, unless they need a form of a weight that nothing foresaw.

import type { Candidate, StartedBackend } from "../backends/contract.ts";
import { type Graph, subgraphsOf } from "../graph/graph.ts";
import { graphsIn, isParameter, type Node, ownInputs, type Value } from "../graph/typed-graph.ts";
import { storageOf } from "../tensor/peek.ts";
import { rangeOf, type StoredRange, Unread } from "../tensor/stored.ts";
import type { Placement } from "./place.ts";
import type { Program } from "./program.ts";
import type { RunControl } from "./run-control.ts";

function rangesIn({ constants, nodes }: Graph): StoredRange[] {
  const inBodies = nodes.flatMap(subgraphsOf).flatMap(([, body]) => rangesIn(body));
  return [...[...constants.values()].flatMap((constant) => rangeOf(constant) ?? []), ...inBodies];
}

/** Few rewrites read a large weight. If one does and has to wait, it starts again with all of them at hand. */
export async function withStoredWeights<T>(model: Graph, rewrite: () => Promise<T>): Promise<T> {
  try {
    return await rewrite();
  } catch (error) {
    if (!(error instanceof Unread)) throw error;
  }
  const ranges = rangesIn(model);
  try {
    for (const range of ranges) await range.borrow();
    return await rewrite();
  } finally {
    for (const range of ranges) range.giveBack();
  }
}

/** The inputs of a node that something other than a device's `loadWeights` will read. */
function readOnHost(node: Node, owner: Candidate | undefined): readonly (Value | undefined)[] {
  if (!owner?.device?.loadWeights) return ownInputs(node, node.inputs);
  return node.inputs.filter((_, index) => isParameter(node, index));
}

/** Prepares a program's segments, and has their weights packed. */
export async function loadWeights(
  program: Program,
  placements: ReadonlyMap<Node, Placement<Candidate>>,
  backends: readonly StartedBackend[],
  { pause }: RunControl,
): Promise<void> {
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

  await pause();
  program.prepare();
  if (nodes.some(({ inputs }) => inputs.some((input) => storageOf(input?.constant)))) program.prepareAhead();
  for (const { device } of backends) await device.loadWeights?.({ pause });
}
