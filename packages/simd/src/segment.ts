import { Concat } from "@sardonyx/core/operators";
import {
  blameNode,
  type Node,
  type OperandOf,
  type Plan,
  type PreparedSegment,
  type Segment,
  sizeOf,
  type Value,
} from "@sardonyx/core/plugin";
import { lowerChain } from "./lowering/chain.ts";
import type { Lower } from "./lowering/define.ts";
import { chainStartOf, type Link, linkOf, tensorOperandOf } from "./lowering/links.ts";
import { loweringOf } from "./lowering/table.ts";
import type { SimdBuffer, Workspace } from "./memory/workspace.ts";
import { copied } from "./plan/copy.ts";
import { SegmentPlanner } from "./plan/segment-planner.ts";
import type { Weights } from "./weights.ts";

/** A node, and the elementwise nodes after it that read nothing of each other but the result before. */
interface Group {
  readonly nodes: readonly Node[];
  /** Undefined if the first node is a link too, which is then applied to `start`. */
  readonly lower: Lower | undefined;
  readonly start: Value;
  readonly links: readonly Link[];
}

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
  if (first) return { nodes, links, start: input, lower: undefined };
  return { nodes, links, start: head.outputs[0], lower: loweringOf(head).prepare(head, weights) };
}

/** A group runs where its last node stood, since by then all its operands are ready. */
function groupNodes(segment: Segment, weights: Weights): Group[] {
  const claimed = new Set<Node>();
  const byLastNode = new Map<Node | undefined, Group>();
  for (const node of segment.nodes) {
    if (claimed.has(node)) continue;
    const group = groupFrom(node, segment, claimed, weights);
    byLastNode.set(group.nodes.at(-1), group);
  }
  return segment.nodes.flatMap((node) => byLastNode.get(node) ?? []);
}

/** For each value that a Concat reads, the first that does. */
function findConcats({ nodes }: Segment): Map<Value, Node> {
  const concats = nodes.filter(({ operator }) => operator === Concat).reverse();
  return new Map(concats.flatMap((concat) => concat.inputs.map((input) => [input as Value, concat] as const)));
}

export class SimdSegment implements PreparedSegment<SimdBuffer> {
  readonly #segment: Segment;
  readonly #workspace: Workspace;
  readonly #weights: Weights;
  readonly #groups: readonly Group[];
  readonly #concats: ReadonlyMap<Value, Node>;

  constructor(segment: Segment, workspace: Workspace, weights: Weights) {
    this.#segment = segment;
    this.#workspace = workspace;
    this.#weights = weights;
    this.#groups = groupNodes(segment, weights);
    this.#concats = findConcats(segment);
  }

  plan(operandOf: OperandOf): Plan<SimdBuffer> {
    const plan = new SegmentPlanner(this.#workspace, this.#weights, operandOf, this.#concats);
    const blame = (error: unknown, node: Node) =>
      blameNode(
        error,
        node,
        node.inputs.map((input) => input && operandOf(input)),
      );
    for (const input of this.#segment.inputs)
      plan.bind(input, plan.addInput(operandOf(input).type, plan.dimsOf(input)));
    for (const group of this.#groups) {
      try {
        lowerGroup(plan, group);
      } catch (error) {
        throw blame(error, group.nodes[0]);
      }
      plan.endGroup(group.nodes);
    }
    for (const output of this.#segment.outputs) {
      const view = plan.viewOf(output);
      plan.addOutput(plan.canBeOutput(view) ? view : copied(plan, view));
      plan.endGroup([output.producer as Node]);
    }
    return plan.finish(blame);
  }
}

function lowerGroup(plan: SegmentPlanner, { nodes, lower, start, links }: Group): void {
  const { outputs } = nodes.at(-1) as Node;
  if (outputs.every((output) => sizeOf(plan.dimsOf(output)) === 0)) {
    for (const output of outputs) plan.allocate(output);
    return;
  }
  const tail = [...links];
  lower?.(plan, tail);
  const fused = links.length - tail.length;
  if (tail.length > 0) lowerChain(plan, plan.viewOf(fused > 0 ? links[fused - 1].output : start), tail);
}
