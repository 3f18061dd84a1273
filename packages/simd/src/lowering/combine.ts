// Elementwise commands for what a float32 chain cannot do.

import type { DataType } from "@sardonyx/core";
import { broadcast } from "@sardonyx/core/internal";
import { codeOf, type EnumOf } from "../commands/constants.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { type View, widthOf } from "../plan/view.ts";
import { ELEMENT_COST } from "../plan/work.ts";
import { mapInto, orderAfter, typeCode } from "./steps.ts";

const TYPED_COST = 4 * ELEMENT_COST;

/** Makes the result of an elementwise command. Its operands are broadcast to `dims`. */
export function mapViews(
  plan: PlanBuilder,
  { type, dims }: Pick<View, "type" | "dims">,
  operands: readonly View[],
  emit: Parameters<typeof mapInto>[4],
): View {
  const inputs = operands.map((view) => broadcast(view, dims));
  return mapInto(plan, plan.temporary(type, dims, orderAfter(inputs)), inputs, TYPED_COST, emit);
}

type Operation = readonly [op: EnumOf<"Binary">, right: View];

/**
 * A binary operation on any type, and perhaps a second on its result. `output` gives the type and
 * dims of that.
 */
export function combine(
  plan: PlanBuilder,
  output: Pick<View, "type" | "dims">,
  op: EnumOf<"Binary">,
  a: View,
  b: View,
  second?: Operation,
): View {
  const isShortComparison = output.type === "bool" && widthOf(a.type) === 2;
  const operands = isShortComparison ? [a, b].map((view) => castView(plan, view, "int32")) : [a, b];
  const fields = {
    op: codeOf("Binary", op),
    has_second: !!second,
    second_op: codeOf("Binary", second?.[0] ?? op),
    type: typeCode(operands[0].type),
    output_type: typeCode(output.type),
  };
  if (second) operands.push(second[1]);
  return mapViews(plan, output, operands, (nest, work) =>
    plan.emit("binary", { nest, span: work.span, ...fields }, work),
  );
}

/** The view itself, if it has that type. */
export function castView(plan: PlanBuilder, input: View, type: DataType): View {
  if (input.type === type) return input;
  const types = { from: typeCode(input.type), to: typeCode(type) };
  return mapViews(plan, { type, dims: input.dims }, [input], (nest, work) =>
    plan.emit("cast", { nest, span: work.span, ...types }, work),
  );
}
