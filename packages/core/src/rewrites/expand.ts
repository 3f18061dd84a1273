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
  return (
    backends.some((backend) => backend.supports(node) === true) || canRunExpansion(node, backends)
  );
}

function canRunExpansion(node: Node, backends: readonly Supporter[]): boolean {
  const trial = new Builder(node);
  const isRunnable = expand(node, trial) !== undefined && canRunParts(trial.nodes, backends);
  for (const part of trial.nodes) unlinkIfDead(part);
  return isRunnable;
}

/**
 * Whether these backends can run the parts of an expansion, with core doing its shape arithmetic.
 */
function canRunParts(parts: readonly Node[], backends: readonly Supporter[]): boolean {
  const known = new Set<Value>();
  return parts.every((part) => {
    const hasKnownInputs = part.inputs.every(
      (input) => !input || input.constant || known.has(input),
    );
    if (part.operator.measure || (isFoldable(part.operator) && hasKnownInputs)) {
      for (const output of part.outputs) known.add(output);
      return true;
    }
    return canRun(part, backends);
  });
}

/**
 * Expands a composite node where that lets better backends run it than the first that has a kernel
 * for it.
 */
export function expandForBackends(backends: readonly Supporter[]): Rewrite {
  return (node, build) => {
    if (!node.operator.expand) return undefined;
    const best = backends.findIndex((backend) => backend.supports(node) === true);
    if (best === 0) return undefined;
    const outputs = expand(node, build);
    return outputs && canRunParts(build.nodes, best < 0 ? backends : backends.slice(0, best))
      ? outputs
      : undefined;
  };
}
