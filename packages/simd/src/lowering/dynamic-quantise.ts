import { type Order, orderOf } from "@sardonyx/core/internal";
import { DynamicQuantizeLinear } from "@sardonyx/core/operators";
import { allAxes, sizeOf, type Value } from "@sardonyx/core/plugin";
import { dense } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { typeCode } from "./steps.ts";

interface Quantisation {
  readonly levels: Value;
  emit(type: "uint8" | "int8" | "int16", order: Order): View;
}

const QUANTISATION = "quantisation";

/**
 * The levels of a DynamicQuantizeLinear straight from its floats, in the form that a product reads:
 * as int8 less 128, or as int16 less the zero point. Undefined if the operands come from anywhere
 * else.
 */
export function dynamicLevels(
  plan: SegmentPlanner,
  [levels, zero]: readonly [Value, Value | undefined],
  type: "int8" | "int16",
): View | undefined {
  const known = zero && plan.recall<Quantisation>(plan.viewOf(zero), QUANTISATION);
  return known?.levels === levels
    ? known.emit(type, allAxes(plan.dimsOf(levels).length))
    : undefined;
}

export const dynamicQuantise: Lowering = lowering(DynamicQuantizeLinear, {
  types: FLOAT32,
  lower(plan, { inputs: [x], outputs: [y, ...parameters] }) {
    const floats = dense(plan, plan.viewOf(x), orderOf(plan.viewOf(x)));
    const size = sizeOf(floats.dims);
    const found = [plan.temporary("float32", []), plan.temporary("uint8", [])];
    const [scale, zero_point] = found;
    plan.emit(
      "dynamic_range",
      { scale, zero_point, input: floats, size },
      { tiles: 1, cost: size * ELEMENT_COST },
    );
    for (const [index, value] of parameters.entries()) plan.bind(value, found[index]);

    const emit: Quantisation["emit"] = (type, order) => {
      const [input, output] = [
        dense(plan, floats, order),
        plan.temporary(type, floats.dims, order),
      ];
      const { span, ...work } = divideWork(size, ELEMENT_COST, plan.host.lanes);
      plan.emit(
        "dynamic_levels",
        { output, input, scale, zero_point, type: typeCode(type), size, span },
        work,
      );
      return output;
    };
    plan.remember<Quantisation>(zero_point, QUANTISATION, () => ({ levels: y, emit }));
    plan.bindings.defer(y, () => emit("uint8", orderOf(floats)));
  },
});
