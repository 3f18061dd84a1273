import { copyInto } from "../graph/copy.ts";
import type { Rewrite } from "../graph/edit.ts";
import {
  capturesOf,
  type Fact,
  type Node,
  type TypedGraph,
  type Value,
} from "../graph/typed-graph.ts";
import { If } from "../operators/control.ts";

/** The body that a node takes, if it is an If and its condition is known. */
export function knownBranch(
  { operator, bodies }: Node,
  condition: Fact | undefined,
): TypedGraph | undefined {
  if (operator !== If || condition?.constant?.size !== 1) return undefined;
  return condition.constant.data[0] ? bodies.then_branch : bodies.else_branch;
}

export const inlineKnownBranch: Rewrite = (node, build) => {
  const branch = knownBranch(node, node.inputs[0]);
  return branch && copyInto(build.nodes, branch, capturesOf(node, node.inputs) as Value[]);
};
