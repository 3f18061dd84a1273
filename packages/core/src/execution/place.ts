// Placement gives each node to a backend: the first that supports it, unless the copies would cost
// more than the work.

import type { Candidate, StartedBackend } from "../backends/contract.ts";
import { isFoldable } from "../graph/infer.ts";
import { runsInCore } from "../graph/operator.ts";
import { graphsIn, type Node, type TypedGraph, type Value } from "../graph/typed-graph.ts";
import { sizeOf } from "../tensor/dims.ts";
import { findLengthSources } from "./growth.ts";
import { dataInputsOf } from "./segment.ts";
import { findShapeArithmetic } from "./shape-arithmetic.ts";

export interface Refusal {
  readonly backend: string;
  readonly reason: string;
}

export interface Placement<Owner extends Candidate = StartedBackend> {
  /** Undefined if core runs the node, or if every backend declined it. */
  readonly owner: Owner | undefined;
  readonly declined: readonly Refusal[];
}

export function placeNode<B extends Candidate>(node: Node, backends: readonly B[]): Placement<B> {
  const declined: Refusal[] = [];
  for (const owner of runsInCore(node.operator) ? [] : backends) {
    const verdict = owner.supports(node);
    if (verdict === true) return { owner, declined };
    declined.push({ backend: owner.backend.name, reason: verdict });
  }
  return { owner: undefined, declined };
}

/** Work on so few elements is done sooner than they are copied to another backend and back. */
const MOST_ISLAND_ELEMENTS = 64;
const MOST_ISLAND_NODES = 8;

function isTiny(node: Node): boolean {
  const isFew = (value: Value | undefined) =>
    !value || (value.dims && sizeOf(value.dims) <= MOST_ISLAND_ELEMENTS);
  return node.inputs.every(isFew) && node.outputs.every(isFew);
}

/** The nodes that data flows from or to. Undefined stands for the graph's inputs and outputs. */
function neighboursOf(node: Node): (Node | undefined)[] {
  const readers = node.outputs.flatMap((output) =>
    output.isOutput ? [undefined] : [...output.readers],
  );
  return [...dataInputsOf(node).map(({ producer }) => producer), ...readers];
}

/**
 * If `start` is among a few tiny nodes of one backend that lie wholly within another, it gives them
 * to that one.
 */
function absorbIsland(start: Node, placements: Map<Node, Placement<Candidate>>): void {
  const ownerOf = (node: Node | undefined) => node && placements.get(node)?.owner;
  const owner = ownerOf(start);
  const island = new Set([start]);
  const around = new Set<Candidate | undefined>();
  // The loop also visits what it adds.
  for (const node of island) {
    if (!owner || !isTiny(node) || island.size > MOST_ISLAND_NODES) return;
    for (const neighbour of neighboursOf(node)) {
      if (ownerOf(neighbour) === owner) island.add(neighbour as Node);
      else around.add(ownerOf(neighbour));
    }
  }
  const [host] = around;
  if (
    !owner ||
    !host ||
    around.size > 1 ||
    ![...island].every((node) => host.supports(node) === true)
  ) {
    return;
  }
  const reason = `it is too small to be worth the copies from and to ${host.backend.name}`;
  for (const node of island) {
    const { declined } = placements.get(node) as Placement<Candidate>;
    placements.set(node, {
      owner: host,
      declined: [...declined, { backend: owner.backend.name, reason }],
    });
  }
}

/**
 * Core needs a decoder's lengths before it can plan the rest. It computes them sooner than it could
 * wait for a GPU.
 */
function leaveLengthsToCore(graph: TypedGraph, placements: Map<Node, Placement<Candidate>>): void {
  const sources = findLengthSources(graph);
  const needsWait = (node: Node) => {
    const device = placements.get(node)?.owner?.device;
    return device?.resize && !device.read;
  };
  const canEvaluate = ({ operator }: Node) => operator.measure || isFoldable(operator);
  if (sources.some(needsWait) && sources.every(canEvaluate)) {
    for (const node of sources) placements.delete(node);
  }
}

/**
 * Gives each node to the first backend that supports it, except on a tiny island. Shape arithmetic
 * is left out.
 */
export function place<B extends Candidate>(
  graph: TypedGraph,
  backends: readonly B[],
): Map<Node, Placement<B>> {
  const planned = findShapeArithmetic(graph);
  const placed = graph.nodes.filter((node) => !planned.has(node));
  const placements = new Map(placed.map((node) => [node, placeNode(node, backends)]));
  if (backends.length > 1) for (const node of placed) absorbIsland(node, placements);
  leaveLengthsToCore(graph, placements);
  return placements;
}

/** The placements of a graph and of all its bodies. */
export function placeAll<B extends Candidate>(
  graph: TypedGraph,
  backends: readonly B[],
): [Node, Placement<B>][] {
  return graphsIn(graph).flatMap((part) => [...place(part, backends)]);
}
