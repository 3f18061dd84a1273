import { isFoldable } from "../graph/infer.ts";
import {
  type Fact,
  isParameter,
  type Node,
  type TypedGraph,
  type Value,
} from "../graph/typed-graph.ts";
import { If } from "../operators/control.ts";
import { sizeOf } from "../tensor/dims.ts";

const LARGEST_SMALL_VALUE = 64;
/** Core computes element by element, and cannot pause. */
export const MOST_PLANNED_ELEMENTS = 2 ** 22;

export function isTooLargeToPlan({ dims }: Fact): boolean {
  return dims !== undefined && sizeOf(dims) > MOST_PLANNED_ELEMENTS;
}

/**
 * The nodes that core evaluates while it plans, so that no backend runs them. They derive from
 * constants and shapes alone, and are either small or needed to know a shape or a branch.
 */
export function findShapeArithmetic({ nodes }: TypedGraph): Set<Node> {
  const derived = new Set<Node | undefined>();
  const planned = new Set<Node | undefined>();
  const comesFrom = (sources: Set<Node | undefined>) => (input: Value | undefined) =>
    !input || input.constant || sources.has(input.producer);
  const isSmall = ({ dims }: Value) => dims !== undefined && sizeOf(dims) <= LARGEST_SMALL_VALUE;

  for (const node of nodes) {
    const { operator, inputs, outputs } = node;
    if (!operator.measure && !(isFoldable(operator) && inputs.every(comesFrom(derived)))) continue;
    if (outputs.some(isTooLargeToPlan)) continue;
    derived.add(node);
    if (operator.measure || (inputs.every(comesFrom(planned)) && outputs.every(isSmall))) {
      planned.add(node);
    }
  }
  for (const node of nodes.toReversed()) {
    if (node.operator.measure) continue;
    for (const [index, input] of node.inputs.entries()) {
      const isNeeded =
        planned.has(node) || isParameter(node, index) || (node.operator === If && index === 0);
      if (isNeeded && derived.has(input?.producer)) planned.add(input?.producer);
    }
  }
  return planned as Set<Node>;
}
