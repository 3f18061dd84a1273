// Elementwise commands for what a float32 chain cannot do.

import type { DataType } from "@sardonyx/core";
import { broadcast } from "@sardonyx/core/internal";
import { codeOf, type EnumOf } from "../commands/constants.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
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

/** A binary operation on any type. `output` gives the type and dims of the result. */
export function combine(
  plan: PlanBuilder,
  output: Pick<View, "type" | "dims">,
  op: EnumOf<"Binary">,
  a: View,
  b: View,
): View {
  const fields = { op: codeOf("Binary", op), type: typeCode(a.type), output_type: typeCode(output.type) };
  return mapViews(plan, output, [a, b], (nest, work) =>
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
