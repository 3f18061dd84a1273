// simd's fusion: a node and a chain of elementwise nodes after it, of which each alone reads the
// result before.

import {
  type FusionPolicy,
  type Group,
  groupNodes,
  nodesOf,
  type PreparedGroup,
} from "@sardonyx/core/internal";
import type { Node, Segment, Value } from "@sardonyx/core/plugin";
import { lowerChain } from "./lowering/chain.ts";
import type { Lowering } from "./lowering/define.ts";
import { chainStartOf, type Link, linkOf } from "./lowering/links.ts";
import { tensorOperandOf } from "./lowering/steps.ts";
import { loweringOf } from "./lowering/table.ts";
import type { SegmentPlanner } from "./plan/segment-planner.ts";
import type { Weights } from "./weights.ts";

const CHAINS: FusionPolicy = {
  canFuse: (node) => linkOf(node, chainStartOf(node)) !== undefined,
  canJoin(source, reader, value) {
    if (reader.head || reader.tail.length > 1) return false;
    const link = linkOf(reader.tail[0], value);
    return (
      !!link &&
      tensorOperandOf(link) !== value &&
      (!source.head || !!loweringOf(source.head)?.takesTail)
    );
  },
};

/**
 * A branch that is never taken may be invalid. Such a node must not be packed before planning has
 * checked it.
 */
function breaksShapeRule({ inputs, outputs }: Node): boolean {
  const hasRank = (value: Value | undefined) => !value || value.dims !== undefined;
  return inputs.every(hasRank) && !outputs.some(hasRank);
}

function prepareGroup(group: Group, weights: Weights): PreparedGroup<SegmentPlanner> {
  const { head, tail } = group;
  const start = head ? head.outputs[0] : chainStartOf(tail[0]);
  const links = tail.map(
    (node, index) => linkOf(node, index > 0 ? tail[index - 1].outputs[0] : start) as Link,
  );
  const nodes = nodesOf(group);
  let lower: ReturnType<Lowering["prepare"]> | undefined;
  const prepare = () => {
    lower ??= head && loweringOf(head)?.prepare(head, weights);
    return lower;
  };
  if (!nodes.some(breaksShapeRule)) weights.prepareLater(group, prepare);
  const emit = (plan: SegmentPlanner) => {
    const fused = prepare()?.(plan, links) ?? 0;
    if (fused < links.length) {
      lowerChain(plan, fused > 0 ? links[fused - 1].output : start, links.slice(fused));
    }
  };
  return { nodes, emit };
}

export function prepareGroups(segment: Segment, weights: Weights): PreparedGroup<SegmentPlanner>[] {
  return groupNodes(segment, CHAINS).map((group) => prepareGroup(group, weights));
}
