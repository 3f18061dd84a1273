import type { Graph, GraphNode } from "../graph/graph.ts";
import { Dependencies } from "../graph/order.ts";

/** The models that are made of the first nodes of one model. */
export class Prefixes {
  /** Those that the outputs depend on, in an order to run them in. */
  readonly nodes: readonly GraphNode[];
  readonly #model: Graph;
  /**
   * For each value that is needed, how many nodes follow its last reader. An output of the model
   * has -1.
   */
  readonly #nodesAfterUse = new Map<string, number>();

  constructor(model: Graph) {
    this.#model = model;
    for (const { name } of model.outputs) this.#nodesAfterUse.set(name, -1);
    const dependencies = new Dependencies();
    const live: GraphNode[] = [];
    for (const node of dependencies.sorted(model.nodes).reverse()) {
      if (this.resultsOf(node).length === 0) continue;
      for (const name of [...node.inputs, ...dependencies.capturesOf(node)]) {
        if (name && !this.#nodesAfterUse.has(name)) this.#nodesAfterUse.set(name, live.length);
      }
      live.push(node);
    }
    this.nodes = live.reverse();
  }

  /** The outputs of a node that something needs. */
  resultsOf(node: GraphNode): string[] {
    return node.outputs.filter((name) => this.#nodesAfterUse.has(name));
  }

  /** The whole model with every value as an output, so that no backend can fuse one away. */
  exposed(): Graph {
    return this.#cut(this.nodes.length, () => true);
  }

  /**
   * The first `length` nodes. Their outputs are only what the rest would read, so they fuse as in
   * the whole.
   */
  upTo(length: number): Graph {
    return this.#cut(
      length,
      (name) => (this.#nodesAfterUse.get(name) as number) < this.nodes.length - length,
    );
  }

  #cut(length: number, isOutput: (name: string) => boolean): Graph {
    const { inputs, constants } = this.#model;
    const nodes = this.nodes.slice(0, length);
    const names = nodes.flatMap((node) => this.resultsOf(node)).filter(isOutput);
    return { inputs, constants, nodes, outputs: names.map((name) => ({ name })) };
  }
}
