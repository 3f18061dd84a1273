// simd's fusion: a node and a chain of elementwise nodes after it, of which each alone reads the result before.

import { type FusionPolicy, type Group, groupNodes, nodesOf, type PreparedGroup } from "@sardonyx/core/internal";
import type { Segment } from "@sardonyx/core/plugin";
import { lowerChain } from "./lowering/chain.ts";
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
    return !!link && tensorOperandOf(link) !== value && (!source.head || !!loweringOf(source.head)?.takesTail);
  },
};

function prepareGroup(group: Group, weights: Weights): PreparedGroup<SegmentPlanner> {
  const { head, tail } = group;
  const start = head ? head.outputs[0] : chainStartOf(tail[0]);
  const links = tail.map((node, index) => linkOf(node, index > 0 ? tail[index - 1].outputs[0] : start) as Link);
  const lower = head && loweringOf(head)?.prepare(head, weights);
  const emit = (plan: SegmentPlanner) => {
    const fused = lower?.(plan, links) ?? 0;
    if (fused < links.length) lowerChain(plan, fused > 0 ? links[fused - 1].output : start, links.slice(fused));
  };
  return { nodes: nodesOf(group), emit };
}

export function prepareGroups(segment: Segment, weights: Weights): PreparedGroup<SegmentPlanner>[] {
  return groupNodes(segment, CHAINS).map((group) => prepareGroup(group, weights));
}
