import type { Lineup } from "../backends/lineup.ts";
import { placeAll, type Refusal } from "../execution/place.ts";
import type { OnTime } from "../execution/run-control.ts";
import type { Node, TypedGraph } from "../graph/typed-graph.ts";

export interface NodeExplanation {
  readonly node: string;
  readonly operator: string;
  /** "core" for control flow and sequences. */
  readonly backend: string;
  /** The better backends that did not take it. */
  readonly declined: readonly Refusal[];
}

export interface NodeTime {
  readonly node: string;
  readonly operator: string;
  readonly backend: string;
  /** The operators of the nodes that were fused into it, whose time it includes. */
  readonly fused: readonly string[];
  /** Summed over all its calls in the run. */
  readonly milliseconds: number;
}

export function explainPlacement(graph: TypedGraph, { ranked, failed }: Lineup): NodeExplanation[] {
  return placeAll(graph, ranked).map(([node, { owner, declined }]) => {
    const absent = failed.filter(
      ({ backend }) => owner && backend.priority > owner.backend.priority,
    );
    return {
      node: node.name,
      operator: node.operator.name,
      backend: owner?.backend.name ?? "core",
      declined: [
        ...absent.map(({ backend, reason }) => ({ backend: backend.name, reason })),
        ...declined,
      ],
    };
  });
}

export class Profiler {
  readonly #times = new Map<Node, NodeTime>();

  readonly onTime: OnTime = (backend, [node, ...fused], milliseconds) => {
    this.#times.set(node, {
      node: node.name,
      operator: node.operator.name,
      backend,
      fused: fused.map(({ operator }) => operator.name),
      milliseconds: milliseconds + (this.#times.get(node)?.milliseconds ?? 0),
    });
  };

  /** In the order of first running. */
  get times(): NodeTime[] {
    return [...this.#times.values()];
  }
}
