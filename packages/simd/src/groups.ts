// simd's fusion: a node and a chain of elementwise nodes after it, of which each alone reads the result before.

import {
  emitGroup,
  type FusionPolicy,
  type Group,
  groupNodes,
  nodesOf,
  type PreparedGroup,
} from "@sardonyx/core/internal";
import type { Node, Segment, Value } from "@sardonyx/core/plugin";
import { isAttention, prepareAttention } from "./lowering/attention.ts";
import { lowerChain } from "./lowering/chain.ts";
import { chainStartOf, type Link, linkOf } from "./lowering/links.ts";
import { tensorOperandOf } from "./lowering/steps.ts";
import { loweringOf } from "./lowering/table.ts";
import type { SegmentPlanner } from "./plan/segment-planner.ts";
import type { Block } from "./plan/view.ts";
import type { Weights } from "./weights.ts";

interface SimdGroup extends PreparedGroup<SegmentPlanner> {
  /** The elementwise nodes at its end. */
  readonly links: readonly Link[];
}

const CHAINS: FusionPolicy = {
  canFuse: (node) => linkOf(node, chainStartOf(node)) !== undefined,
  canJoin(source, reader, value) {
    if (reader.head || reader.tail.length > 1) return false;
    const link = linkOf(reader.tail[0], value);
    return !!link && tensorOperandOf(link) !== value && (!source.head || !!loweringOf(source.head)?.takesTail);
  },
};

function prepareGroup(group: Group, weights: Weights): SimdGroup {
  const { head, tail } = group;
  const start = head ? head.outputs[0] : chainStartOf(tail[0]);
  const links = tail.map((node, index) => linkOf(node, index > 0 ? tail[index - 1].outputs[0] : start) as Link);
  const lower = head && loweringOf(head)?.prepare(head, weights);
  const emit = (plan: SegmentPlanner) => {
    const fused = lower?.(plan, links) ?? 0;
    if (fused < links.length) lowerChain(plan, fused > 0 ? links[fused - 1].output : start, links.slice(fused));
  };
  return { nodes: nodesOf(group), links, emit };
}

/** Joins the three groups of an attention. Shapes that its kernel cannot take still run them one by one. */
function joinAttention(parts: readonly SimdGroup[], weights: Weights): SimdGroup | undefined {
  const [scores, softmax, blend] = parts.map(({ nodes }) => nodes[0]);
  const attention = { scores, links: parts[0].links, softmax, blend };
  if (!isAttention(attention)) return undefined;
  const tryEmit = prepareAttention(attention, weights);
  const { links } = parts[2];
  const emit = (plan: SegmentPlanner) => {
    if (tryEmit(plan)) lowerChain(plan, blend.outputs[0], links);
    else for (const part of parts) emitGroup<Block, SegmentPlanner>(plan, part);
  };
  return { nodes: parts.flatMap(({ nodes }) => nodes), links, emit };
}

export function prepareGroups(segment: Segment, weights: Weights): PreparedGroup<SegmentPlanner>[] {
  const groups = groupNodes(segment, CHAINS).map((group) => prepareGroup(group, weights));
  const byFirstNode = new Map<Node | undefined, SimdGroup>(groups.map((group) => [group.nodes[0], group]));
  const resultOf = ({ nodes }: SimdGroup): Value => nodes[nodes.length - 1].outputs[0];
  const after = (group: SimdGroup | undefined) => group && byFirstNode.get(segment.soleReader(resultOf(group)));

  const replacements = new Map<SimdGroup, SimdGroup[]>();
  for (const first of groups) {
    const [second, third] = [after(first), after(after(first))];
    const joined =
      second &&
      third &&
      !replacements.has(first) &&
      !replacements.has(third) &&
      joinAttention([first, second, third], weights);
    if (joined) replacements.set(first, []).set(second, []).set(third, [joined]);
  }
  return groups.flatMap((group) => replacements.get(group) ?? group);
}
