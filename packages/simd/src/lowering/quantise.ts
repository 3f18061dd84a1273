import type { DataType } from "@sardonyx/core";
import { DequantizeLinear, QuantizeLinear } from "@sardonyx/core/operators";
import { DATA_TYPES, resolveAxis, sizeOf, type Value } from "@sardonyx/core/plugin";
import { reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { lowerSteps } from "./chain.ts";
import { FLOAT32, fusingLowering, type Lowering, lowering } from "./define.ts";
import { compute, type Step } from "./steps.ts";

export const BYTES: readonly DataType[] = ["uint8", "int8"];
const LEVELS: readonly DataType[] = [...BYTES, "uint16", "int16"];

/** One value, or one for each entry of an axis, shaped to broadcast over a tensor of this rank. */
export function alongAxis(plan: SegmentPlanner, value: Value, rank: number, axis: number): View {
  const view = plan.viewOf(value);
  const size = sizeOf(view.dims);
  return reshaped(
    plan,
    view,
    size === 1 ? [] : [size, ...new Array<number>(rank - 1 - resolveAxis(axis, rank)).fill(1)],
  );
}

export function centring(zero: View | undefined): Step[] {
  return zero ? [{ binary: "sub", other: zero }] : [];
}

export function saturation(type: DataType): Step {
  const { bits, kind } = DATA_TYPES[type];
  const least = kind === "signed" ? -(2 ** (bits - 1)) : 0;
  return { unary: "saturate", alpha: least, beta: least + 2 ** bits - 1 };
}

/** From a value that is divided by its scale already to the level of an integer type. */
export function levelling(type: DataType, zero: View | undefined): Step[] {
  const shift: Step[] = zero ? [{ binary: "add", other: zero }] : [];
  return [{ unary: "round" }, ...shift, saturation(type)];
}

const FORM_LIMITATION = "it only with float32 scales and arithmetic, and without blocks";

export const quantisations: readonly Lowering[] = [
  fusingLowering(DequantizeLinear, {
    types: [...LEVELS, "int32"],
    limitation: ({ inputs: [, scale], outputs: [y], attributes }) =>
      (scale.type !== "float32" || y.type !== "float32" || attributes.block_size !== 0) && FORM_LIMITATION,
    prepare({ inputs: [x, ...parameters], outputs: [y], attributes: { axis } }) {
      return (plan, tail) => {
        const [scale, zero] = parameters.map((value) => value && alongAxis(plan, value, plan.dimsOf(x).length, axis));
        return lowerSteps(plan, plan.viewOf(x), [...centring(zero), { binary: "mul", other: scale as View }], y, tail);
      };
    },
  }),

  lowering(QuantizeLinear, {
    types: FLOAT32,
    limitation({ inputs: [, scale], outputs: [y], attributes: { block_size, precision } }) {
      if (!LEVELS.includes(y.type as DataType)) return `it only to ${LEVELS.join(", ")}`;
      return (
        (scale.type !== "float32" || (precision || "float32") !== "float32" || block_size !== 0) && FORM_LIMITATION
      );
    },
    lower(plan, { inputs: [x, ...parameters], outputs: [y], attributes: { axis } }) {
      const { type, dims } = plan.operandOf(y);
      const [scale, zero] = parameters.map((value) => value && alongAxis(plan, value, dims.length, axis));
      plan.bind(
        y,
        compute(plan, plan.viewOf(x), [{ binary: "div", other: scale as View }, ...levelling(type, zero)], type),
      );
    },
  }),
];
