import { Concat } from "@sardonyx/core/operators";
import {
  blameNode,
  type Node,
  type OperandOf,
  type Plan,
  type PreparedSegment,
  type Segment,
  type Value,
} from "@sardonyx/core/plugin";
import { emitGroup, type Group, groupNodes } from "./groups.ts";
import type { SimdBuffer, Workspace } from "./memory/workspace.ts";
import { copied } from "./plan/copy.ts";
import { SegmentPlanner } from "./plan/segment-planner.ts";
import type { Weights } from "./weights.ts";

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
    const blame = (error: unknown, node: Node) => {
      const inputs = node.inputs.map((input) => input && operandOf(input));
      return blameNode(error, node, inputs);
    };
    for (const input of this.#segment.inputs) {
      const { type, dims } = operandOf(input);
      plan.bind(input, plan.addInput(type, dims));
    }
    for (const group of this.#groups) {
      try {
        emitGroup(plan, group);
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
