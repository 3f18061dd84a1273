import { blameNode } from "../graph/describe.ts";
import { canEvaluate, evaluate, inferDims } from "../graph/infer.ts";
import { capturesOf, type Fact, factOf, type Node, type TypedGraph, type Value } from "../graph/typed-graph.ts";
import { isCheapToEvaluate } from "../rewrites/fold-constants.ts";
import { knownBranch } from "../rewrites/known-branch.ts";

/** What is known of a graph's values once the shapes of its inputs are. */
export class Planner {
  readonly #facts = new Map<Value, Fact>();

  /** Without a fact of its own, a value has those that hold in every run. */
  readonly factOf = (value: Value): Fact => this.#facts.get(value) ?? value;

  set(value: Value, fact: Fact): void {
    if (!value.constant) this.#facts.set(value, fact);
  }

  /** Finds the dims of a node's outputs, and their contents too if `mode` says so. */
  visit(node: Node, mode: "dims" | "contents" | "contents if cheap"): void {
    const inputs = node.inputs.map((input) => input && this.factOf(input));
    try {
      const shapes = inferDims(node, inputs);
      const isEvaluated =
        mode === "contents" || (mode !== "dims" && canEvaluate(node, inputs) && isCheapToEvaluate(node, shapes));
      const tensors = isEvaluated ? evaluate(node, inputs, shapes) : undefined;
      for (let index = 0; index < node.outputs.length; index++) {
        const output = node.outputs[index];
        const fact = tensors ? factOf(tensors[index]) : { type: output.type, dims: shapes[index], constant: undefined };
        this.#facts.set(output, fact);
      }
    } catch (error) {
      throw blameNode(error, node, inputs);
    }
  }

  /** Walks a graph, and the branches that the known facts decide. It adds those to `chosen`, in order. */
  chooseBranches(graph: TypedGraph, chosen: Map<Node, TypedGraph>): void {
    for (const node of graph.nodes) {
      const branch = knownBranch(node, node.inputs[0] && this.factOf(node.inputs[0]));
      if (!branch) {
        if (!node.operator.run) this.visit(node, "contents if cheap");
        continue;
      }
      chosen.set(node, branch);
      for (const [index, captured] of capturesOf(node, node.inputs).entries()) {
        this.set(branch.inputs[index], this.factOf(captured as Value));
      }
      this.chooseBranches(branch, chosen);
      for (const [index, output] of node.outputs.entries()) this.set(output, this.factOf(branch.outputs[index]));
    }
  }
}
