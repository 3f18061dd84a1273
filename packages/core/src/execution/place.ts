import type { StartedBackend } from "../backends/contract.ts";
import { graphsIn, type Node, type TypedGraph } from "../graph/typed-graph.ts";
import { findShapeArithmetic } from "./shape-arithmetic.ts";

export interface Refusal {
  readonly backend: string;
  readonly reason: string;
}

export interface Placement {
  /** Undefined if core runs the node, or if every backend declined it. */
  readonly owner: StartedBackend | undefined;
  readonly declined: readonly Refusal[];
}

export function placeNode(node: Node, backends: readonly StartedBackend[]): Placement {
  const declined: Refusal[] = [];
  for (const owner of node.operator.run ? [] : backends) {
    const verdict = owner.backend.supports(node);
    if (verdict === true) return { owner, declined };
    declined.push({ backend: owner.backend.name, reason: verdict });
  }
  return { owner: undefined, declined };
}

/** Gives each node to the first backend that supports it. Shape arithmetic is left out. */
export function place(graph: TypedGraph, backends: readonly StartedBackend[]): Map<Node, Placement> {
  const planned = findShapeArithmetic(graph);
  return new Map(graph.nodes.filter((node) => !planned.has(node)).map((node) => [node, placeNode(node, backends)]));
}

/** The placements of a graph and of all its bodies. */
export function placeAll(graph: TypedGraph, backends: readonly StartedBackend[]): [Node, Placement][] {
  return graphsIn(graph).flatMap((part) => [...place(part, backends)]);
}
