import { type Dims, sameDims, type Value } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/schema.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import type { Link } from "./links.ts";
import { emitChain, inputsOf, orderAfter, type Step, tensorOperandOf } from "./steps.ts";

/** Takes links off the front of `links`: up to `most`, while they keep these dims and `accept` them. */
export function takeLinks(
  plan: SegmentPlanner,
  links: Link[],
  dims: Dims,
  most: number,
  accept = (_: Link) => true,
): Link[] {
  const end = links.findIndex(
    (link, index) => index === most || !accept(link) || !sameDims(plan.dimsOf(link.output), dims),
  );
  return links.splice(0, end < 0 ? links.length : end);
}

function stepOf(plan: SegmentPlanner, link: Link): Step {
  const operand = tensorOperandOf(link);
  return operand && "binary" in link ? { ...link, other: plan.viewOf(operand) } : (link as Step);
}

/** Computes a value by some steps, and in the same pass as many links of its `tail` as can be. Returns the last result. */
export function lowerSteps(
  plan: SegmentPlanner,
  start: View,
  steps: readonly Step[],
  value: Value,
  tail: Link[],
): View {
  const dims = plan.dimsOf(value);
  const taken = takeLinks(plan, tail, dims, LIMITS.MAX_STEPS - steps.length);
  const allSteps = [...steps, ...taken.map((link) => stepOf(plan, link))];
  const inputs = inputsOf(start, allSteps, dims);
  return emitChain(plan, plan.allocateInPlace(taken.at(-1)?.output ?? value, orderAfter(inputs)), inputs, allSteps);
}

/** Applies all of `links` to a tensor, in as few passes as can be. */
export function lowerChain(plan: SegmentPlanner, start: View, links: Link[]): void {
  for (let input = start; links.length > 0; ) input = lowerSteps(plan, input, [], links[0].output, links);
}
