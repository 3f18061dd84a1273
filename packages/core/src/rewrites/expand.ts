import type { Supporter } from "../backends/contract.ts";
import { Builder } from "../graph/builder.ts";
import { type Rewrite, unlinkIfDead } from "../graph/edit.ts";
import { isFoldable } from "../graph/infer.ts";
import type { Node, Value } from "../graph/typed-graph.ts";

function expand(node: Node, build: Builder): (Value | undefined)[] | undefined {
  return node.operator.expand?.(build, node.inputs, node.attributes, node);
}

export const expandAlways: Rewrite = (node, build) =>
  node.operator.isAlwaysExpanded ? expand(node, build) : undefined;

/** Whether these backends can run a node, whole or in parts. */
export function canRun(node: Node, backends: readonly Supporter[]): boolean {
  return backends.some((backend) => backend.supports(node) === true) || canRunExpansion(node, backends);
}

/** Whether these backends can run a node's expansion, with core doing its shape arithmetic. */
function canRunExpansion(node: Node, backends: readonly Supporter[]): boolean {
  const trial = new Builder(node);
  const known = new Set<Value>();
  const canRunPart = (part: Node): boolean => {
    const hasKnownInputs = part.inputs.every((input) => !input || input.constant || known.has(input));
    if (part.operator.measure || (isFoldable(part.operator) && hasKnownInputs)) {
      for (const output of part.outputs) known.add(output);
      return true;
    }
    return canRun(part, backends);
  };
  const isRunnable = expand(node, trial) !== undefined && trial.nodes.every(canRunPart);
  for (const part of trial.nodes) unlinkIfDead(part);
  return isRunnable;
}

/** Expands a composite node where that lets better backends run it than the first that has a kernel for it. */
export function expandForBackends(backends: readonly Supporter[]): Rewrite {
  return (node, build) => {
    if (!node.operator.expand) return undefined;
    const best = backends.findIndex((backend) => backend.supports(node) === true);
    if (best === 0) return undefined;
    return canRunExpansion(node, best < 0 ? backends : backends.slice(0, best)) ? expand(node, build) : undefined;
  };
}
