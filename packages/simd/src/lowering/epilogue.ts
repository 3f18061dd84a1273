import { sameDims, type Value } from "@sardonyx/core/plugin";
import type { CommandFields } from "../plan/command-list.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { broadcast, type View } from "../plan/view.ts";
import { encodeChain, takeLinks } from "./chain.ts";
import { type Link, tensorOperandOf } from "./links.ts";

export type Epilogue = CommandFields<"gemm">["epilogue"];

export const NO_EPILOGUE: Epilogue = {
  clamps: false,
  low: Number.NEGATIVE_INFINITY,
  high: Number.POSITIVE_INFINITY,
  chain: { length: 0, steps: [] },
};

/** Takes the elementwise nodes after a product or a convolution into its kernel, as far as that can run them. */
export class EpilogueBuilder {
  /** The value that the kernel writes: that of the last node taken. */
  output: Value;
  readonly #plan: SegmentPlanner;
  readonly #tail: Link[];

  constructor(plan: SegmentPlanner, output: Value, tail: Link[]) {
    this.#plan = plan;
    this.output = output;
    this.#tail = tail;
  }

  /** If an addition is next and `accept` can use the addend, broadcast to the output's dims, takes it. */
  takeAddend(accept: (addend: View) => View | undefined): View | undefined {
    const link = this.#next();
    const addend = link && "binary" in link && link.binary === "add" && tensorOperandOf(link);
    const accepted = addend ? accept(broadcast(this.#plan.viewOf(addend), this.#plan.dimsOf(this.output))) : undefined;
    if (accepted) this.#take();
    return accepted;
  }

  /** Takes the steps that read no other tensor. */
  takeSteps(): Epilogue {
    const link = this.#next();
    const clamp = link && "unary" in link && link.unary === "clamp" ? link : undefined;
    if (clamp) this.#take();
    const links = takeLinks(this.#plan, this.#tail, this.#plan.dimsOf(this.output), 0);
    this.output = links.at(-1)?.output ?? this.output;
    const { low, high } = NO_EPILOGUE;
    return { clamps: !!clamp, low: clamp?.alpha ?? low, high: clamp?.beta ?? high, chain: encodeChain(links) };
  }

  #next(): Link | undefined {
    const link = this.#tail[0];
    return link && sameDims(this.#plan.dimsOf(link.output), this.#plan.dimsOf(this.output)) ? link : undefined;
  }

  #take(): void {
    this.output = (this.#tail.shift() as Link).output;
  }
}
