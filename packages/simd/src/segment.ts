import { blameOperands, prepareWalk } from "@sardonyx/core/internal";
import { Concat } from "@sardonyx/core/operators";
import type { Node, PreparedSegment, Segment, Value } from "@sardonyx/core/plugin";
import { prepareGroups } from "./groups.ts";
import type { SimdBuffer, Workspace } from "./memory/workspace.ts";
import { SegmentPlanner } from "./plan/segment-planner.ts";
import type { Block } from "./plan/view.ts";
import type { Weights } from "./weights.ts";

/** For each value that a Concat reads, the first that does. */
function findConcats({ nodes }: Segment): Map<Value, Node> {
  const concats = nodes.filter(({ operator }) => operator === Concat).reverse();
  return new Map(
    concats.flatMap((concat) => concat.inputs.map((input) => [input as Value, concat] as const)),
  );
}

export function prepareSegment(
  segment: Segment,
  workspace: Workspace,
  weights: Weights,
): PreparedSegment<SimdBuffer> {
  const walk = prepareWalk<Block, SegmentPlanner>(segment, prepareGroups(segment, weights));
  const concats = findConcats(segment);
  return {
    plan(operandOf) {
      weights.prepareAll();
      const planner = new SegmentPlanner(workspace, weights, operandOf, concats);
      walk(planner);
      return planner.finish((error, node) => blameOperands(error, node, operandOf));
    },
  };
}
