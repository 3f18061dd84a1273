import { quote, SardonyxError } from "../errors.ts";
import { type Graph, type GraphNode, subgraphsOf } from "./graph.ts";

/** How deep subgraphs may be nested. Loaders count the calls of functions along with them. */
export const MAX_NESTING = 64;

/** A node without a name goes by that of its first output. */
export function nameOf(node: GraphNode): string {
  return node.name || node.outputs.find(Boolean) || "";
}

/**
 * Finds which names each node reads and an order to run them in. It caches, since nested bodies ask
 * again.
 */
export class Dependencies {
  readonly #captures = new Map<GraphNode, string[]>();

  /** The names that a node's subgraphs read from the graphs around them. */
  capturesOf(node: GraphNode, depth = 0): readonly string[] {
    const subgraphs = subgraphsOf(node);
    if (subgraphs.length === 0) return [];
    if (depth >= MAX_NESTING) {
      throw new SardonyxError(
        "UNSUPPORTED_MODEL",
        `Subgraphs are nested more than ${MAX_NESTING} deep.`,
      );
    }
    let captures = this.#captures.get(node);
    if (!captures) {
      captures = [
        ...new Set(subgraphs.flatMap(([, subgraph]) => this.#freeNames(subgraph, depth + 1))),
      ];
      this.#captures.set(node, captures);
    }
    return captures;
  }

  #freeNames({ inputs, outputs, constants, nodes }: Graph, depth: number): string[] {
    const defined = new Set([
      "",
      ...inputs.map(({ name }) => name),
      ...nodes.flatMap((node) => node.outputs),
    ]);
    const read = nodes.flatMap((node) => [...node.inputs, ...this.capturesOf(node, depth)]);
    return [...read, ...outputs.map(({ name }) => name)].filter(
      (name) => !defined.has(name) && !constants.has(name),
    );
  }

  /**
   * Puts producers before their readers, and otherwise keeps the order. It does not recurse: chains
   * can be long.
   */
  sorted(nodes: readonly GraphNode[]): GraphNode[] {
    const producers = new Map<string, GraphNode>();
    for (const node of nodes) for (const name of node.outputs) if (name) producers.set(name, node);
    const done = new Set<GraphNode>();
    const entered = new Set<GraphNode>();
    const path: { node: GraphNode; waitingFor: string[] }[] = [];
    const enter = (node: GraphNode | undefined) => {
      if (!node || done.has(node)) return;
      if (entered.has(node)) {
        throw new SardonyxError(
          "INVALID_MODEL",
          `The graph has a cycle: node ${quote(nameOf(node))} needs its own output.`,
        );
      }
      entered.add(node);
      path.push({ node, waitingFor: [...node.inputs, ...this.capturesOf(node)] });
    };
    for (const root of nodes) {
      enter(root);
      for (let top = path.at(-1); top; top = path.at(-1)) {
        const name = top.waitingFor.pop();
        if (name === undefined) {
          done.add(top.node);
          path.pop();
        } else enter(producers.get(name));
      }
    }
    return [...done];
  }
}
