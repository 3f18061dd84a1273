// An If that the shapes of a graph's inputs decide costs nothing at run time: its branch is
// inlined.

import type { ChosenBranches } from "../graph/copy.ts";
import { runsInCore } from "../graph/operator.ts";
import {
  capturesOf,
  graphsIn,
  type Node,
  type TypedGraph,
  type Value,
} from "../graph/typed-graph.ts";
import { If } from "../operators/control.ts";
import { knownBranch } from "../rewrites/known-branch.ts";
import type { Dims } from "../tensor/dims.ts";
import { Planner } from "./planner.ts";

export function hasIf({ nodes }: TypedGraph): boolean {
  return nodes.some(({ operator }) => operator === If);
}

/**
 * Finds which branches the shapes of a graph's inputs decide. It looks only at what the conditions
 * depend on.
 */
export class BranchChooser {
  /** The positions of the inputs whose shapes matter. */
  readonly deciding: readonly number[];
  readonly #graph: TypedGraph;
  readonly #nodes: readonly Node[];

  constructor(graph: TypedGraph) {
    const needed = new Set<Value | undefined>();
    const nodes: Node[] = [];
    for (const node of graph.nodes.toReversed()) {
      const isNeeded = node.outputs.some((output) => needed.has(output));
      if (!isNeeded && node.operator !== If) continue;
      const hasInnerIf = Object.values(node.bodies).flatMap(graphsIn).some(hasIf);
      for (const input of isNeeded || hasInnerIf ? node.inputs : node.inputs.slice(0, 1)) {
        needed.add(input);
      }
      nodes.push(node);
    }
    this.#graph = graph;
    this.#nodes = nodes.reverse();
    this.deciding = graph.inputs.flatMap((input, index) => (needed.has(input) ? [index] : []));
  }

  choose(shapes: readonly (Dims | undefined)[]): ChosenBranches {
    const planner = new Planner();
    for (const index of this.deciding) {
      const input = this.#graph.inputs[index];
      planner.set(input, { type: input.type, dims: shapes[index] });
    }
    const chosen = new Map<Node, TypedGraph>();
    walk(planner, this.#nodes, chosen);
    return chosen;
  }
}

/**
 * Walks the nodes, and the branches that the known facts decide. It adds those to `chosen`, in
 * order.
 */
function walk(planner: Planner, nodes: readonly Node[], chosen: Map<Node, TypedGraph>): void {
  for (const node of nodes) {
    const branch = knownBranch(node, node.inputs[0] && planner.factOf(node.inputs[0]));
    if (!branch) {
      if (!runsInCore(node.operator)) planner.visit(node, "contents if cheap");
      continue;
    }
    chosen.set(node, branch);
    for (const [index, captured] of capturesOf(node, node.inputs).entries()) {
      planner.set(branch.inputs[index], planner.factOf(captured as Value));
    }
    walk(planner, branch.nodes, chosen);
    for (const [index, output] of node.outputs.entries()) {
      planner.set(output, planner.factOf(branch.outputs[index]));
    }
  }
}
