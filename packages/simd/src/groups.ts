import type { Node, Segment, Value } from "@sardonyx/core/plugin";
import { sizeOf } from "@sardonyx/core/plugin";
import { isAttention, prepareAttention } from "./lowering/attention.ts";
import { lowerChain } from "./lowering/chain.ts";
import type { Lower } from "./lowering/define.ts";
import { chainStartOf, type Link, linkOf } from "./lowering/links.ts";
import { tensorOperandOf } from "./lowering/steps.ts";
import { loweringOf } from "./lowering/table.ts";
import type { SegmentPlanner } from "./plan/segment-planner.ts";
import type { Weights } from "./weights.ts";

/** Nodes that are fused as far as their shapes allow. Only the last one's outputs are read from outside. */
export interface Group {
  readonly nodes: readonly Node[];
  /** The elementwise nodes at its end. */
  readonly links: readonly Link[];
  emit(plan: SegmentPlanner): void;
}

/** Runs `lower`, and then as chains the links that it has left. The first link applies to `start`. */
function emitWithLinks(plan: SegmentPlanner, lower: Lower | undefined, start: Value, links: readonly Link[]): void {
  const tail = [...links];
  lower?.(plan, tail);
  const fused = links.length - tail.length;
  if (tail.length > 0) lowerChain(plan, plan.viewOf(fused > 0 ? links[fused - 1].output : start), tail);
}

/** A node, and the elementwise nodes after it of which each alone reads the result before. */
function groupFrom(head: Node, segment: Segment, claimed: Set<Node>, weights: Weights): Group {
  const nodes = [head];
  const input = chainStartOf(head);
  const first = linkOf(head, input);
  const links = first ? [first] : [];
  for (let [value] = head.outputs; first || loweringOf(head).takesTail; ) {
    const reader = segment.soleReader(value);
    const link = reader && !claimed.has(reader) ? linkOf(reader, value) : undefined;
    if (!reader || !link || tensorOperandOf(link) === value) break;
    claimed.add(reader);
    nodes.push(reader);
    links.push(link);
    value = link.output;
  }
  const lower = first ? undefined : loweringOf(head).prepare(head, weights);
  return { nodes, links, emit: (plan) => emitWithLinks(plan, lower, first ? input : head.outputs[0], links) };
}

export function emitGroup(plan: SegmentPlanner, { nodes, emit }: Group): void {
  const { outputs } = nodes.at(-1) as Node;
  if (outputs.some((output) => sizeOf(plan.dimsOf(output)) > 0)) emit(plan);
  else for (const output of outputs) plan.allocate(output);
}

/** Joins the three groups of an attention. Shapes that its kernel cannot take still run them one by one. */
function joinAttention(parts: readonly Group[], weights: Weights): Group | undefined {
  const [scores, softmax, blend] = parts.map(({ nodes }) => nodes[0]);
  const attention = { scores, links: parts[0].links, softmax, blend };
  if (!isAttention(attention)) return undefined;
  const tryEmit = prepareAttention(attention, weights);
  const { links } = parts[2];
  const emit = (plan: SegmentPlanner) => {
    if (tryEmit(plan)) emitWithLinks(plan, undefined, blend.outputs[0], links);
    else for (const part of parts) emitGroup(plan, part);
  };
  return { nodes: parts.flatMap(({ nodes }) => nodes), links, emit };
}

/** A group runs where its last node stood, since by then all its operands are ready. */
export function groupNodes(segment: Segment, weights: Weights): Group[] {
  const claimed = new Set<Node>();
  const byHead = new Map<Node | undefined, Group>();
  // Kernels with an epilogue get the first pick of the nodes that a chain could take too.
  const isLink = (node: Node) => linkOf(node, chainStartOf(node)) !== undefined;
  for (const node of [...segment.nodes.filter((node) => !isLink(node)), ...segment.nodes.filter(isLink)]) {
    if (!claimed.has(node)) byHead.set(node, groupFrom(node, segment, claimed, weights));
  }

  const after = (group: Group | undefined) =>
    group && byHead.get(segment.soleReader((group.nodes.at(-1) as Node).outputs[0]));
  const byLastNode = new Map<Node | undefined, Group>();
  // The loop skips the groups that are deleted ahead of it.
  for (const group of byHead.values()) {
    const [second, third] = [after(group), after(after(group))];
    const joined = second && third && joinAttention([group, second, third], weights);
    if (joined) for (const { nodes } of [second, third]) byHead.delete(nodes[0]);
    byLastNode.set((joined ?? group).nodes.at(-1), joined ?? group);
  }
  return segment.nodes.flatMap((node) => byLastNode.get(node) ?? []);
}
