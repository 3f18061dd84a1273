// Fusion. An elementwise node joins the group that computes its input, if nothing else reads that
// input and the backend's policy agrees. So a policy that takes one such input makes chains, and
// one that takes several makes trees.

import type { Segment } from "../backends/contract.ts";
import type { Node, Value } from "../graph/typed-graph.ts";

/**
 * Nodes that a backend runs in one pass, as far as their shapes allow. Only the last one's outputs
 * are read outside.
 */
export interface Group {
  /** The node with a kernel of its own, if there is one. */
  readonly head: Node | undefined;
  /** The elementwise nodes, each after those that it reads. */
  readonly tail: readonly Node[];
}

export interface FusionPolicy {
  /** Whether this elementwise node can be part of a tail. */
  canFuse(node: Node): boolean;
  /**
   * Whether one pass can compute `source`, whose result is `value`, and then `reader`. At most one
   * has a head.
   */
  canJoin(source: Group, reader: Group, value: Value): boolean;
}

interface OpenGroup extends Group {
  head: Node | undefined;
  readonly tail: Node[];
  /** The position of its first node in the segment. */
  readonly start: number;
}

export function nodesOf({ head, tail }: Group): readonly Node[] {
  return head ? [head, ...tail] : tail;
}

export function lastNodeOf({ head, tail }: Group): Node {
  return tail.at(-1) ?? (head as Node);
}

/** A kernel's epilogue gets the first pick, since there a node costs no pass over memory at all. */
function byPreference(a: OpenGroup, b: OpenGroup): number {
  return Number(!a.head) - Number(!b.head) || a.start - b.start;
}

/**
 * In the order to run them in: a group runs where its last node stood, since by then all that it
 * reads is ready.
 */
export function groupNodes(segment: Segment, policy: FusionPolicy): Group[] {
  const byLastNode = new Map<Node | undefined, OpenGroup>();
  for (const [start, node] of segment.nodes.entries()) {
    if (!(node.operator.isElementwise && policy.canFuse(node))) {
      byLastNode.set(node, { head: node, tail: [], start });
      continue;
    }
    let group: OpenGroup = { head: undefined, tail: [node], start };
    const isFusable = (input?: Value) =>
      input?.producer?.outputs.length === 1 && segment.soleReader(input) === node;
    const producers = new Set(node.inputs.filter(isFusable).map((input) => input?.producer));
    const sources = [...producers].flatMap((producer) => byLastNode.get(producer) ?? []);
    for (const source of sources.sort(byPreference)) {
      const last = lastNodeOf(source);
      if ((source.head && group.head) || !policy.canJoin(source, group, last.outputs[0])) continue;
      byLastNode.delete(last);
      source.head ??= group.head;
      source.tail.push(...group.tail);
      group = source;
    }
    byLastNode.set(node, group);
  }
  return [...byLastNode.values()];
}
