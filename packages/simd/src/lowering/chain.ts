import { type Dims, sameDims, type Value } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/constants.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import type { Link } from "./links.ts";
import { emitChain, inputsOf, orderAfter, type Step, tensorOperandOf } from "./steps.ts";

/** The first of `links`: up to `most`, while they keep these dims and `accept` them. */
export function leadingLinks(
  plan: SegmentPlanner,
  links: readonly Link[],
  dims: Dims,
  most: number,
  accept = (_: Link) => true,
): readonly Link[] {
  const end = links.findIndex(
    (link, index) => index === most || !accept(link) || !sameDims(plan.dimsOf(link.output), dims),
  );
  return end < 0 ? links : links.slice(0, end);
}

function stepOf(plan: SegmentPlanner, link: Link): Step {
  const operand = tensorOperandOf(link);
  return operand && "binary" in link
    ? { binary: link.binary, other: plan.viewOf(operand), isReversed: link.isReversed }
    : (link as Step);
}

/**
 * Computes a value by some steps, and in the same pass as many links of its `tail` as can be. It
 * returns how many.
 */
export function lowerSteps(
  plan: SegmentPlanner,
  start: View,
  steps: readonly Step[],
  value: Value,
  tail: readonly Link[],
): number {
  const dims = plan.dimsOf(value);
  const taken = leadingLinks(plan, tail, dims, LIMITS.MAX_STEPS - steps.length);
  const allSteps = [...steps, ...taken.map((link) => stepOf(plan, link))];
  const inputs = inputsOf(start, allSteps, dims);
  emitChain(
    plan,
    plan.allocateInPlace(taken.at(-1)?.output ?? value, orderAfter(inputs)),
    inputs,
    allSteps,
  );
  return taken.length;
}

/** Applies all of `links` to a value, in as few passes as can be. */
export function lowerChain(plan: SegmentPlanner, start: Value, links: readonly Link[]): void {
  for (let done = 0; done < links.length; ) {
    const input = plan.viewOf(done > 0 ? links[done - 1].output : start);
    done += lowerSteps(plan, input, [], links[done].output, links.slice(done));
  }
}
