import { Tensor } from "@sardonyx/core";
import { broadcast, channelsLast, transpose, tryReshape } from "@sardonyx/core/internal";
import { ConvInteger, QLinearConv } from "@sardonyx/core/operators";
import {
  allAxes,
  type ConvGeometry,
  convGeometry,
  type Dims,
  numbersOf,
  sizeOf,
  type Value,
} from "@sardonyx/core/plugin";
import { dense, pixelsOf, reshaped, tryPixels } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import type { Weights } from "../weights.ts";
import { lowerSteps } from "./chain.ts";
import { filterLimitation } from "./convolution.ts";
import { depthwise, direct, type Method } from "./convolution-methods.ts";
import { fusingLowering, type Lowering, lowering } from "./define.ts";
import { EpilogueBuilder, NO_EPILOGUE } from "./epilogue.ts";
import { asVector, asWords, requantisingFactors, weightZeroPoints } from "./integer-operands.ts";
import { convolvePlanes, suitsPlanes } from "./planar-convolution.ts";
import { alongAxis, BYTES, centring, levelling } from "./quantise.ts";
import { compute, type Step } from "./steps.ts";

/** float32 holds every whole number up to this. */
const LARGEST_EXACT = 2 ** 24;
const LARGEST_LEVEL = 255;
/** With fewer channels in or out, most of each integer product would be padding. */
const FEWEST_CHANNELS = 8;

interface Operands {
  readonly y: Value;
  readonly x: Value;
  readonly xZero: Value | undefined;
  readonly w: Value;
  readonly wZero: Value | undefined;
  readonly bias?: Value;
}

/**
 * Emits the exact sums, bias included, as an image, and returns them with the steps that are still
 * due. If it takes nodes into the `builder`, the image is that of the builder's output.
 */
type Sums = (
  plan: SegmentPlanner,
  geometry: ConvGeometry,
  builder?: EpilogueBuilder,
) => { sums: View; due: Step[] };

function newImage(
  plan: SegmentPlanner,
  type: "int32" | "float32",
  dims: Dims,
): [image: View, pixels: View] {
  const image = plan.temporary(type, dims, channelsLast(dims.length));
  return [image, tryPixels(image) as View];
}

function inFloats({ y, x, xZero, w, wZero, bias }: Operands, method: Method): Sums {
  return (plan, geometry) => {
    const rank = geometry.output.length;
    const isPlanar = suitsPlanes(plan, geometry, x, y);
    const zero = xZero && alongAxis(plan, xZero, rank, 1);
    const image = compute(
      plan,
      plan.viewOf(x),
      centring(zero),
      "float32",
      isPlanar ? allAxes(rank) : channelsLast(rank),
    );
    const filters = compute(
      plan,
      plan.viewOf(w),
      centring(wZero && alongAxis(plan, wZero, rank, 0)),
    );
    const due: Step[] = bias ? [{ binary: "add", other: alongAxis(plan, bias, rank, 1) }] : [];
    if (isPlanar) {
      const sums = plan.temporary("float32", geometry.output);
      convolvePlanes(
        plan,
        { image, weights: filters, bias: undefined, epilogue: NO_EPILOGUE },
        sums,
        geometry,
      );
      return { sums, due };
    }
    const [sums, output] = newImage(plan, "float32", geometry.output);
    const operands = {
      output,
      input: pixelsOf(plan, image),
      weights: method.pack(plan, filters),
      epilogue: NO_EPILOGUE,
    };
    method.emit(plan, operands, geometry);
    return { sums, due };
  };
}

/**
 * Takes what makes floats of the sums in a dynamically quantised model: a cast, a scale, a bias and
 * a residual.
 */
function takeScaling(plan: SegmentPlanner, builder: EpilogueBuilder, channels: number) {
  if (!builder.takeUnary("convert")) return undefined;
  const perChannel = (view: View) => {
    const vector = asVector(view, 1);
    return vector && dense(plan, vector);
  };
  return {
    factors:
      builder.takeOperand("mul", perChannel) ??
      plan.table(new Tensor(new Float32Array(channels).fill(1))),
    bias: builder.takeOperand("add", perChannel),
    residual: builder.takeOperand("add", (addend) => pixelsOf(plan, addend)),
    epilogue: builder.takeSteps(),
  };
}

function inIntegers(
  { x, xZero, w, wZero, bias }: Operands,
  groups: number,
  weights: Weights,
): Sums {
  const method = direct(groups);
  const packed = weights.packed(w, method.form, method.pack);
  return (plan, geometry, builder) => {
    const { dims } = plan.viewOf(x);
    const pixels = dims[0] * sizeOf(dims, 2);
    const grouped = reshaped(plan, transpose(plan.viewOf(x), channelsLast(dims.length)), [
      pixels,
      groups,
      geometry.inputChannels,
    ]);
    const pairs = asWords(
      plan,
      grouped,
      centring(xZero && reshaped(plan, plan.viewOf(xZero), [])),
      "int16",
    );
    const input = tryReshape(pairs, [pixels, groups * pairs.dims[2]]) as View;
    const zeroPoints = weightZeroPoints(plan, w, wZero, geometry.output[1]);
    const wholeBias = bias && dense(plan, plan.viewOf(bias));
    const scaling = builder && takeScaling(plan, builder, geometry.output[1]);
    const [sums, output] = newImage(plan, scaling ? "float32" : "int32", geometry.output);
    const operands = {
      output,
      input,
      weights: packed(plan),
      zeroPoints,
      wholeBias,
      epilogue: NO_EPILOGUE,
      ...scaling,
    };
    method.emit(plan, operands, { ...geometry, inputChannels: pairs.dims[2] });
    return { sums, due: [] };
  };
}

/** Whether float32 holds every sum of a filter's products exactly. */
function areSumsExact({ w, wZero }: Operands): boolean {
  const depth = sizeOf(w.dims as Dims, 1);
  if (depth * LARGEST_LEVEL ** 2 <= LARGEST_EXACT) return true;
  if (!w.constant || (wZero && !wZero.constant)) return false;
  const zeros = wZero?.constant ? numbersOf(wZero.constant) : [0];
  const levels = w.constant.data as Uint8Array;
  return allAxes(w.constant.dims[0]).every((filter) => {
    const zero = zeros[filter % zeros.length];
    const total = levels
      .subarray(filter * depth, (filter + 1) * depth)
      .reduce((sum, level) => sum + Math.abs(level - zero), 0);
    return total * LARGEST_LEVEL <= LARGEST_EXACT;
  });
}

function prepareSums(operands: Operands, groups: number, weights: Weights): Sums {
  const [filters, channels] = operands.w.dims as Dims;
  if (Math.min(filters / groups, channels) < FEWEST_CHANNELS && areSumsExact(operands)) {
    return inFloats(operands, groups > 1 && channels === 1 ? depthwise : direct(groups));
  }
  return inIntegers(operands, groups, weights);
}

export const integerConvolutions: readonly Lowering[] = [
  fusingLowering(ConvInteger, {
    types: BYTES,
    limitation: ({ inputs: [, w], attributes }) => filterLimitation(w, attributes.group),
    prepare({ inputs: [x, w, xZero, wZero], outputs: [y], attributes }, weights) {
      const emitSums = prepareSums({ y, x, xZero, w, wZero }, attributes.group, weights);
      return (plan, tail) => {
        const builder = new EpilogueBuilder(plan, y, tail);
        const { sums } = emitSums(
          plan,
          convGeometry(plan.dimsOf(x), plan.dimsOf(w), attributes),
          builder,
        );
        if (sums.type !== builder.output.type) return lowerSteps(plan, sums, [], y, tail);
        plan.bind(builder.output, sums);
        return builder.fused;
      };
    },
  }),

  lowering(QLinearConv, {
    types: BYTES,
    limitation: ({ inputs: [, , , w], attributes }) => filterLimitation(w, attributes.group),
    prepare(
      {
        inputs: [x, xScale, xZero, w, wScale, wZero, yScale, yZero, bias],
        outputs: [y],
        attributes,
      },
      weights,
    ) {
      const emitSums = prepareSums({ y, x, xZero, w, wZero, bias }, attributes.group, weights);
      return (plan) => {
        const { type, dims } = plan.operandOf(y);
        const { sums, due } = emitSums(
          plan,
          convGeometry(plan.dimsOf(x), plan.dimsOf(w), attributes),
        );
        const factors = requantisingFactors(plan, [xScale, wScale, yScale], dims[1]);
        const perChannel = broadcast(reshaped(plan, factors, dims.slice(1).fill(1, 1)), dims);
        const zero = reshaped(plan, plan.viewOf(yZero), []);
        plan.bind(
          y,
          compute(
            plan,
            sums,
            [...due, { binary: "mul", other: perChannel }, ...levelling(zero)],
            type,
          ),
        );
      };
    },
  }),
];
