import { broadcast, channelsLast, transpose, tryReshape } from "@sardonyx/core/internal";
import { ConvInteger, QLinearConv } from "@sardonyx/core/operators";
import { type ConvGeometry, convGeometry, type Dims, sizeOf, type Value } from "@sardonyx/core/plugin";
import { dense, pixelsOf, reshaped, tryPixels } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import type { Weights } from "../weights.ts";
import { lowerSteps } from "./chain.ts";
import { filterLimitation } from "./convolution.ts";
import { depthwise, direct } from "./convolution-methods.ts";
import { fusingLowering, type Lowering, lowering } from "./define.ts";
import { NO_EPILOGUE } from "./epilogue.ts";
import { asWords, requantisingFactors, weightZeroPoints } from "./integer-operands.ts";
import { alongAxis, BYTES, centring, levelling } from "./quantise.ts";
import { compute, type Step } from "./steps.ts";

/** With no more taps than this, float32 holds every sum of 8-bit products exactly. */
const MOST_FLOAT_TAPS = 256;

interface Operands {
  readonly x: Value;
  readonly xZero: Value | undefined;
  readonly w: Value;
  readonly wZero: Value | undefined;
  readonly bias?: Value;
}

/** Emits the exact sums, bias included, as a channels-last image, and returns them with the steps that are still due. */
type Sums = (plan: SegmentPlanner, geometry: ConvGeometry) => { sums: View; due: Step[] };

function newImage(plan: SegmentPlanner, type: "int32" | "float32", dims: Dims): [image: View, pixels: View] {
  const image = plan.temporary(type, dims, channelsLast(dims.length));
  return [image, tryPixels(image) as View];
}

function inFloats({ x, xZero, w, wZero, bias }: Operands): Sums {
  return (plan, geometry) => {
    const rank = geometry.output.length;
    const image = compute(
      plan,
      plan.viewOf(x),
      centring(xZero && alongAxis(plan, xZero, rank, 1)),
      "float32",
      channelsLast(rank),
    );
    const filters = compute(plan, plan.viewOf(w), centring(wZero && alongAxis(plan, wZero, rank, 0)));
    const [sums, output] = newImage(plan, "float32", geometry.output);
    const operands = {
      output,
      input: pixelsOf(plan, image),
      weights: depthwise.pack(plan, filters),
      epilogue: NO_EPILOGUE,
    };
    depthwise.emit(plan, operands, geometry);
    return { sums, due: bias ? [{ binary: "add", other: alongAxis(plan, bias, rank, 1) }] : [] };
  };
}

function inIntegers({ x, xZero, w, wZero, bias }: Operands, groups: number, weights: Weights): Sums {
  const method = direct(groups);
  const packed = weights.packed(w, method.form, method.pack);
  return (plan, geometry) => {
    const { dims } = plan.viewOf(x);
    const pixels = dims[0] * sizeOf(dims, 2);
    const grouped = reshaped(plan, transpose(plan.viewOf(x), channelsLast(dims.length)), [
      pixels,
      groups,
      geometry.inputChannels,
    ]);
    const pairs = asWords(plan, grouped, centring(xZero && reshaped(plan, plan.viewOf(xZero), [])), "int16");
    const input = tryReshape(pairs, [pixels, groups * pairs.dims[2]]) as View;
    const zeroPoints = weightZeroPoints(plan, w, wZero, geometry.output[1]);
    const wholeBias = bias && dense(plan, plan.viewOf(bias));
    const [sums, output] = newImage(plan, "int32", geometry.output);
    const operands = { output, input, weights: packed(plan), zeroPoints, wholeBias, epilogue: NO_EPILOGUE };
    method.emit(plan, operands, { ...geometry, inputChannels: pairs.dims[2] });
    return { sums, due: [] };
  };
}

function prepareSums(operands: Operands, groups: number, weights: Weights): Sums {
  const dims = operands.w.dims as Dims;
  const isDepthwise = groups > 1 && dims[1] === 1 && sizeOf(dims, 2) <= MOST_FLOAT_TAPS;
  return isDepthwise ? inFloats(operands) : inIntegers(operands, groups, weights);
}

export const integerConvolutions: readonly Lowering[] = [
  fusingLowering(ConvInteger, {
    types: BYTES,
    limitation: ({ inputs: [, w], attributes }) => filterLimitation(w, attributes.group),
    prepare({ inputs: [x, w, xZero, wZero], outputs: [y], attributes }, weights) {
      const emitSums = prepareSums({ x, xZero, w, wZero }, attributes.group, weights);
      return (plan, tail) => {
        const { sums } = emitSums(plan, convGeometry(plan.dimsOf(x), plan.dimsOf(w), attributes));
        if (sums.type !== "int32") return lowerSteps(plan, sums, [], y, tail);
        plan.bind(y, sums);
        return 0;
      };
    },
  }),

  lowering(QLinearConv, {
    types: BYTES,
    limitation: ({ inputs: [, , , w], attributes }) => filterLimitation(w, attributes.group),
    prepare({ inputs: [x, xScale, xZero, w, wScale, wZero, yScale, yZero, bias], outputs: [y], attributes }, weights) {
      const emitSums = prepareSums({ x, xZero, w, wZero, bias }, attributes.group, weights);
      return (plan) => {
        const { type, dims } = plan.operandOf(y);
        const { sums, due } = emitSums(plan, convGeometry(plan.dimsOf(x), plan.dimsOf(w), attributes));
        const factors = requantisingFactors(plan, [xScale, wScale, yScale], dims[1]);
        const perChannel = broadcast(reshaped(plan, factors, dims.slice(1).fill(1, 1)), dims);
        const zero = reshaped(plan, plan.viewOf(yZero), []);
        plan.bind(
          y,
          compute(plan, sums, [...due, { binary: "mul", other: perChannel }, ...levelling(type, zero)], type),
        );
      };
    },
  }),
];
