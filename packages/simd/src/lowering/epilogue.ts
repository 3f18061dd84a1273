import { broadcast } from "@sardonyx/core/internal";
import { sameDims, type Value } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/constants.ts";
import type { CommandFields } from "../plan/command-list.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { leadingLinks } from "./chain.ts";
import type { Link } from "./links.ts";
import { encodeChain, tensorOperandOf, type UnaryStep } from "./steps.ts";

export type Epilogue = CommandFields<"gemm">["epilogue"];

export const NO_EPILOGUE: Epilogue = {
  clamps: false,
  low: Number.NEGATIVE_INFINITY,
  high: Number.POSITIVE_INFINITY,
  chain: { length: 0, steps: [] },
};

/**
 * Takes the elementwise nodes after a product or a convolution into its kernel, as far as that can
 * run them.
 */
export class EpilogueBuilder {
  /** The value that the kernel writes: that of the last node taken. */
  output: Value;
  /** How many nodes are taken. */
  fused = 0;
  readonly #plan: SegmentPlanner;
  readonly #tail: readonly Link[];

  constructor(plan: SegmentPlanner, output: Value, tail: readonly Link[]) {
    this.#plan = plan;
    this.output = output;
    this.#tail = tail;
  }

  /**
   * Takes the next node if it is this operation with a tensor, and `accept` can use that, broadcast
   * to the output.
   */
  takeOperand(
    operation: "add" | "mul",
    accept: (operand: View) => View | undefined,
  ): View | undefined {
    const link = this.#next();
    const operand = link && "binary" in link && link.binary === operation && tensorOperandOf(link);
    const accepted = operand
      ? accept(broadcast(this.#plan.viewOf(operand), this.#plan.dimsOf(this.output)))
      : undefined;
    if (accepted) this.#take();
    return accepted;
  }

  /** Takes the next node if it is this operation. */
  takeUnary(operation: UnaryStep["unary"]): UnaryStep | undefined {
    const link = this.#next();
    if (!link || !("unary" in link) || link.unary !== operation) return undefined;
    this.#take();
    return link;
  }

  /** Takes the steps that read no other tensor. */
  takeSteps(): Epilogue {
    const clamp = this.takeUnary("clamp");
    const dims = this.#plan.dimsOf(this.output);
    const links = leadingLinks(
      this.#plan,
      this.#tail.slice(this.fused),
      dims,
      LIMITS.MAX_STEPS,
      (link) => !tensorOperandOf(link),
    );
    this.fused += links.length;
    this.output = links.at(-1)?.output ?? this.output;
    const { low, high } = NO_EPILOGUE;
    return {
      clamps: !!clamp,
      low: clamp?.alpha ?? low,
      high: clamp?.beta ?? high,
      chain: encodeChain(links),
    };
  }

  #next(): Link | undefined {
    const link = this.#tail[this.fused];
    return link && sameDims(this.#plan.dimsOf(link.output), this.#plan.dimsOf(this.output))
      ? link
      : undefined;
  }

  #take(): void {
    this.output = this.#tail[this.fused++].output;
  }
}
