import type { DataType } from "@sardonyx/core";
import { narrow, restride } from "@sardonyx/core/internal";
import { DequantizeLinear, QuantizeLinear } from "@sardonyx/core/operators";
import { type Dims, resolveAxis, sizeOf, type Value } from "@sardonyx/core/plugin";
import { reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { lowerSteps } from "./chain.ts";
import { FLOAT32, fusingLowering, type Lowering, lowering } from "./define.ts";
import { scalarOf } from "./links.ts";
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

/**
 * From a value that is divided by its scale already to a level, which is saturated as it is stored.
 */
export function levelling(zero: View | undefined): Step[] {
  return zero ? [{ unary: "round" }, { binary: "add", other: zero }] : [];
}

const FORM_LIMITATION = "it only with float32 scales and arithmetic";

/** Scales or zero points, shaped to broadcast over the data. Those of blocks are repeated. */
function spread(
  plan: SegmentPlanner,
  value: Value,
  dims: Dims,
  attributes: { axis: number; block_size: number },
): View {
  const view = plan.viewOf(value);
  const { block_size } = attributes;
  if (block_size === 0 || sizeOf(view.dims) === 1) {
    return alongAxis(plan, value, dims.length, attributes.axis);
  }
  const axis = resolveAxis(attributes.axis, dims.length);
  const size = Math.min(block_size, dims[axis]);
  const repeated = restride(view, {
    dims: view.dims.toSpliced(axis + 1, 0, size),
    strides: view.strides.toSpliced(axis + 1, 0, 0),
    offset: view.offset,
  });
  return narrow(
    reshaped(plan, repeated, view.dims.with(axis, view.dims[axis] * size)),
    axis,
    0,
    dims[axis],
  );
}

/** One step in place of several, where one constant scale and zero point serve all elements. */
function uniformStep(
  unary: "quantise" | "dequantise",
  [scale, zero]: readonly (Value | undefined)[],
): Step[] | undefined {
  const [alpha, beta] = [scalarOf(scale as Value), zero ? scalarOf(zero) : 0];
  return alpha === undefined || beta === undefined ? undefined : [{ unary, alpha, beta }];
}

export const quantisations: readonly Lowering[] = [
  fusingLowering(DequantizeLinear, {
    types: [...LEVELS, "int32"],
    limitation: ({ inputs: [, scale], outputs: [y] }) =>
      (scale.type !== "float32" || y.type !== "float32") && FORM_LIMITATION,
    prepare({ inputs: [x, ...parameters], outputs: [y], attributes }) {
      const uniform = uniformStep("dequantise", parameters);
      return (plan, tail) => {
        const [scale, zero] = uniform
          ? []
          : parameters.map((value) => value && spread(plan, value, plan.dimsOf(x), attributes));
        return lowerSteps(
          plan,
          plan.viewOf(x),
          uniform ?? [...centring(zero), { binary: "mul", other: scale as View }],
          y,
          tail,
        );
      };
    },
  }),

  lowering(QuantizeLinear, {
    types: FLOAT32,
    limitation({ inputs: [, scale], outputs: [y], attributes: { precision } }) {
      if (!LEVELS.includes(y.type as DataType)) return `it only to ${LEVELS.join(", ")}`;
      return (
        (scale.type !== "float32" || (precision || "float32") !== "float32") && FORM_LIMITATION
      );
    },
    lower(plan, { inputs: [x, ...parameters], outputs: [y], attributes }) {
      const { type, dims } = plan.operandOf(y);
      const uniform = uniformStep("quantise", parameters);
      const [scale, zero] = uniform
        ? []
        : parameters.map((value) => value && spread(plan, value, dims, attributes));
      const steps: Step[] = uniform ?? [
        { binary: "div", other: scale as View },
        ...levelling(zero),
      ];
      plan.bind(y, compute(plan, plan.viewOf(x), steps, type));
    },
  }),
];
