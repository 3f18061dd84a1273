import { createNode } from "./builder.ts";
import {
  capturesOf,
  type Node,
  newGraph,
  newValue,
  type TypedGraph,
  type Value,
} from "./typed-graph.ts";

/** For an If that is to be inlined, the body that takes its place. */
export type ChosenBranches = ReadonlyMap<Node, TypedGraph>;

/**
 * Appends copies of a graph's nodes, reading `inputs`, to `nodes`. Returns the copies of its
 * outputs.
 */
export function copyInto(
  nodes: Node[],
  graph: TypedGraph,
  inputs: readonly Value[],
  chosen?: ChosenBranches,
): Value[] {
  const copies = new Map(graph.inputs.map((input, index) => [input, inputs[index]]));
  const copyOf = (value: Value): Value => {
    const copy = copies.get(value) ?? newValue(value.name, value);
    copies.set(value, copy);
    return copy;
  };
  const copyNode = (node: Node): readonly Value[] => {
    const nodeInputs = node.inputs.map((input) => input && copyOf(input));
    const branch = chosen?.get(node);
    if (branch) return copyInto(nodes, branch, capturesOf(node, nodeInputs) as Value[], chosen);
    const bodies = Object.fromEntries(
      Object.entries(node.bodies).map(([name, body]) => [name, copyGraph(body)]),
    );
    const outputNames = node.outputs.map(({ name }) => name);
    const copy = createNode({ ...node, inputs: nodeInputs, bodies }, outputNames);
    nodes.push(copy);
    return copy.outputs;
  };
  for (const node of graph.nodes) {
    const outputs = copyNode(node);
    for (const [index, output] of node.outputs.entries()) copies.set(output, outputs[index]);
  }
  return graph.outputs.map(copyOf);
}

export function copyGraph(graph: TypedGraph, chosen?: ChosenBranches): TypedGraph {
  const inputs = graph.inputs.map((input) => newValue(input.name, input));
  const nodes: Node[] = [];
  return newGraph(inputs, copyInto(nodes, graph, inputs, chosen), nodes);
}
