import { allAxes, type Dims, sameDims } from "@sardonyx/core/plugin";
import { codeOf, LIMITS } from "../commands/schema.ts";
import type { CommandFields } from "../plan/command-list.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { broadcast, isBroadcast, type Order, orderOf, type View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { type Link, tensorOperandOf } from "./links.ts";

type Chain = CommandFields<"elementwise">["chain"];

function encodeStep(link: Link): Chain["steps"][number] {
  if ("unary" in link) {
    const { unary, alpha = 0, beta = 0 } = link;
    return { source: codeOf("Source", "none"), op: codeOf("Unary", unary), reversed: false, alpha, beta };
  }
  const { binary, other, isReversed } = link;
  const source = codeOf("Source", typeof other === "number" ? "immediate" : "tensor");
  return {
    source,
    op: codeOf("Binary", binary),
    reversed: isReversed,
    alpha: typeof other === "number" ? other : 0,
    beta: 0,
  };
}

export function encodeChain(links: readonly Link[]): Chain {
  return { length: links.length, steps: links.map(encodeStep) };
}

/** Takes the links that one command can run off the front of `links`: those that keep these dims, up to the limits. */
export function takeLinks(plan: SegmentPlanner, links: Link[], dims: Dims, mostTensors: number): Link[] {
  let count = 0;
  for (let tensors = 0; count < Math.min(links.length, LIMITS.MAX_STEPS); count++) {
    if (tensorOperandOf(links[count])) tensors++;
    if (tensors > mostTensors || !sameDims(plan.dimsOf(links[count].output), dims)) break;
  }
  return links.splice(0, count);
}

/** An elementwise result lies in memory as the first of its whole inputs does, so that no layout is converted for it. */
export function orderAfter(inputs: readonly View[]): Order {
  const whole = inputs.find((view) => !isBroadcast(view));
  return whole ? orderOf(whole) : allAxes(inputs[0].dims.length);
}

/** Applies all of `links` to a tensor, in as few passes as can be. */
export function lowerChain(plan: SegmentPlanner, start: View, links: Link[]): void {
  for (let input = start; links.length > 0; ) {
    const dims = plan.dimsOf(links[0].output);
    const taken = takeLinks(plan, links, dims, LIMITS.MAX_OPERANDS - 2);
    const others = taken.map(tensorOperandOf).flatMap((value) => (value ? plan.viewOf(value) : []));
    const inputs = [input, ...others].map((view) => broadcast(view, dims));
    const output = plan.allocateInPlace((taken.at(-1) as Link).output, orderAfter(inputs));
    const chain = encodeChain(taken);
    forEachPart(mergedNest(dims, [output, ...inputs], orderOf(output)), (nest, size) => {
      const work = divideWork(size, ELEMENT_COST * (1 + taken.length), plan.host.lanes);
      plan.emit("elementwise", { nest, span: work.span, chain }, work);
    });
    input = output;
  }
}
