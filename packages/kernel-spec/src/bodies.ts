import type { Graph, GraphNode, Tensor, ValueInfo } from "@sardonyx/core";
import type { Operator } from "@sardonyx/core/plugin";

/** Names are separated by spaces. */
export function node(
  output: string,
  operator: Operator,
  inputs: string,
  attributes?: GraphNode["attributes"],
): GraphNode {
  return {
    operator: operator.name,
    inputs: inputs ? inputs.split(" ") : [],
    outputs: [output],
    attributes,
  };
}

type Values = string | readonly ValueInfo[];

function infosOf(values: Values): readonly ValueInfo[] {
  return typeof values === "string"
    ? values.split(" ").flatMap((name) => (name ? { name } : []))
    : values;
}

/** A subgraph. Its inputs and outputs are bare names, unless their declarations matter. */
export function body(
  inputs: Values,
  outputs: Values,
  nodes: readonly GraphNode[] = [],
  constants: Readonly<Record<string, Tensor>> = {},
): Graph {
  return {
    inputs: infosOf(inputs),
    outputs: infosOf(outputs),
    nodes,
    constants: new Map(Object.entries(constants)),
  };
}
