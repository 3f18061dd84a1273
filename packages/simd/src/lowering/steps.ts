import type { DataType } from "@sardonyx/core";
import { broadcast, isBroadcast, type Order, orderOf } from "@sardonyx/core/internal";
import { allAxes, type Dims } from "@sardonyx/core/plugin";
import { codeOf, type EnumOf, LIMITS } from "../commands/constants.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { CommandFields } from "../plan/command-list.ts";
import { copied } from "../plan/copy.ts";
import { blockNest, forEachPart, type Nest } from "../plan/nest.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST, type Work } from "../plan/work.ts";

export interface UnaryStep {
  /** "convert" does nothing: a chain makes its operands float32 as it reads them. */
  readonly unary: EnumOf<"Unary"> | "convert";
  readonly alpha?: number;
  readonly beta?: number;
}

interface BinaryStep<Operand> {
  readonly binary: EnumOf<"Binary">;
  /** The other operand: a constant number, or a tensor. */
  readonly other: number | Operand;
  /** Whether the other operand comes first. */
  readonly isReversed?: boolean;
}

/** One operation in a chain of float32 arithmetic. */
export type Step<Operand = View> = UnaryStep | BinaryStep<Operand>;

type Chain = CommandFields<"elementwise">["chain"];

export function typeCode(type: DataType): number {
  return codeOf("Type", type as EnumOf<"Type">);
}

export function tensorOperandOf<Operand>(step: Step<Operand>): Operand | undefined {
  return "other" in step && typeof step.other !== "number" ? step.other : undefined;
}

function encodeStep(step: Step<unknown>): Chain["steps"][number] {
  if ("unary" in step) {
    const { unary, alpha = 0, beta = 0 } = step;
    return {
      source: codeOf("Source", "none"),
      op: codeOf("Unary", unary as EnumOf<"Unary">),
      reversed: false,
      alpha,
      beta,
    };
  }
  const { binary, other, isReversed: reversed = false } = step;
  const isImmediate = typeof other === "number";
  const source = codeOf("Source", isImmediate ? "immediate" : "tensor");
  return {
    source,
    op: codeOf("Binary", binary),
    reversed,
    alpha: isImmediate ? other : 0,
    beta: 0,
  };
}

export function encodeChain(steps: readonly Step<unknown>[]): Chain {
  const encoded = [];
  for (const step of steps) {
    if ((step as UnaryStep).unary !== "convert") encoded.push(encodeStep(step));
  }
  return { length: encoded.length, steps: encoded };
}

/**
 * An elementwise result lies in memory as the first of its whole inputs does, so that no layout is
 * converted for it.
 */
export function orderAfter(inputs: readonly View[]): Order {
  const whole = inputs.find((view) => !isBroadcast(view));
  return whole ? orderOf(whole) : allAxes(inputs[0].dims.length);
}

/** The tensors that a chain reads, broadcast to the dims of its result. */
export function inputsOf(start: View, steps: readonly Step[], dims: Dims): View[] {
  const inputs = [broadcast(start, dims)];
  for (const step of steps) {
    const operand = tensorOperandOf(step);
    if (operand) inputs.push(broadcast(operand, dims));
  }
  return inputs;
}

/**
 * The fewest elements along each of two axes for which a transposing copy beats reading across the
 * rows.
 */
const LEAST_TRANSPOSED = 16;

function liesAcross(input: View, output: View, order: Order): boolean {
  const inner = order.findLast((axis) => output.dims[axis] > 1) as number;
  if (!(output.dims[inner] >= LEAST_TRANSPOSED && input.strides[inner] > 1) || isBroadcast(input)) {
    return false;
  }
  return input.dims.some((size, axis) => size >= LEAST_TRANSPOSED && input.strides[axis] === 1);
}

/**
 * Has `emit` write an elementwise command for each part of the loop over an output, and over inputs
 * of its dims.
 */
export function mapInto(
  plan: PlanBuilder,
  output: View,
  inputs: readonly View[],
  elementCost: number,
  emit: (nest: Nest, work: Work & { span: number }) => void,
): View {
  const order = orderOf(output);
  const aligned = inputs.map((input) =>
    liesAcross(input, output, order) ? copied(plan, input, order) : input,
  );
  forEachPart(blockNest(output.dims, [output, ...aligned], order), (nest, size) =>
    emit(nest, divideWork(size, elementCost, LIMITS.BLOCK)),
  );
  return output;
}

/**
 * Runs steps over their `inputsOf` in one pass. An output of 8 or 16 bits is rounded and saturated.
 */
export function emitChain(
  plan: PlanBuilder,
  output: View,
  inputs: readonly View[],
  steps: readonly Step[],
): View {
  const types = [output, ...inputs].map(({ type }) => typeCode(type));
  const chain = encodeChain(steps);
  return mapInto(plan, output, inputs, ELEMENT_COST * (1 + steps.length), (nest, work) =>
    plan.emit("elementwise", { nest, types, span: work.span, chain }, work),
  );
}

/**
 * A temporary with the result of some steps. It has the dims of `start`, and its layout unless
 * `order` is given.
 */
export function compute(
  plan: PlanBuilder,
  start: View,
  steps: readonly Step[],
  type: DataType = "float32",
  order?: Order,
): View {
  const inputs = inputsOf(start, steps, start.dims);
  return emitChain(
    plan,
    plan.temporary(type, start.dims, order ?? orderAfter(inputs)),
    inputs,
    steps,
  );
}
