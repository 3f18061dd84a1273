import { Conv, ConvTranspose } from "@sardonyx/core/operators";
import {
  type ConvGeometry,
  convGeometry,
  convTransposeGeometry,
  type Dims,
  type Node,
  sameDims,
  sizeOf,
  type Value,
} from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/schema.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { dense, pixelsOf, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { restride, transpose, type View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST, roundUp } from "../plan/work.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { type Epilogue, EpilogueBuilder, NO_EPILOGUE } from "./epilogue.ts";
import { emitProducts, packMatrices, packMatrix } from "./product.ts";
import { allocatePixels, lacksWindowRank, pointerBytes, tapsOf, windowOver } from "./window.ts";
import { emitWinograd, packWinograd, winogradSide } from "./winograd.ts";

/** Images are `[pixels, channels]` matrices. */
interface Operands {
  readonly output: View;
  readonly input: View;
  readonly residual: View | undefined;
  readonly weights: View;
  readonly bias: View | undefined;
  readonly epilogue: Epilogue;
}

/** One way to compute a convolution. */
interface Method {
  /** Names the packed form of the weights. */
  readonly form: string;
  readonly addsResidual: boolean;
  pack(plan: PlanBuilder, weights: View): View;
  emit(plan: PlanBuilder, operands: Operands, geometry: ConvGeometry): void;
}

/** A `[pixels, channels]` matrix as `[groups, pixels, channels of a group]`. */
function byGroup(matrix: View, groups: number): View {
  const [pixels, channels] = [matrix.dims[0], matrix.dims[1] / groups];
  return restride(matrix, {
    dims: [groups, pixels, channels],
    strides: [channels, matrix.strides[0], 1],
    offset: matrix.offset,
  });
}

/** `[groups * first, second, ...kernel]` weights as `[groups, first, second, taps]`. */
function filtersByGroup(plan: PlanBuilder, weights: View, groups: number): View {
  return reshaped(plan, weights, [groups, weights.dims[0] / groups, weights.dims[1], sizeOf(weights.dims, 2)]);
}

function direct(groups: number): Method {
  return {
    form: `filters in ${groups} groups`,
    addsResidual: true,
    pack: (plan, weights) => packMatrices(plan, transpose(filtersByGroup(plan, weights, groups), [0, 3, 2, 1])),
    emit(plan, { output, input, residual, weights, bias, epilogue }, { inputChannels, window: axes }) {
      const window = windowOver(input, inputChannels, axes);
      const isPointwise = axes.every((axis) => axis.kernel === 1 && axis.stride === 1 && axis.input === axis.output);
      const biasRows = bias && restride(bias, { dims: output.dims, strides: [0, 1], offset: bias.offset });
      emitProducts(plan, {
        c: byGroup(output, groups),
        a: byGroup(input, groups),
        b: weights,
        residual: residual && byGroup(residual, groups),
        bias: biasRows && byGroup(biasRows, groups),
        depth: tapsOf(window) * inputChannels,
        epilogue,
        window: isPointwise ? undefined : window,
      });
    },
  };
}

function winograd(side: number): Method {
  return {
    form: `winograd ${side}`,
    addsResidual: true,
    pack: (plan, weights) => packWinograd(plan, weights, side),
    emit(plan, operands, { batch, inputChannels, window }) {
      emitWinograd(plan, { ...operands, window: windowOver(operands.input, inputChannels, window) }, batch, side);
    },
  };
}

const depthwise: Method = {
  ...direct(1),
  addsResidual: false,
  emit(plan, { output, input, weights, bias, epilogue }, { groups, outputChannels, window: axes }) {
    // Where a channel has several filters, it is repeated once for each.
    const repeated = restride(input, {
      dims: [...input.dims, outputChannels],
      strides: [...input.strides, 0],
      offset: input.offset,
    });
    const channels = groups * outputChannels;
    const pixels = outputChannels === 1 ? input : reshaped(plan, dense(plan, repeated), [input.dims[0], channels]);
    const window = windowOver(pixels, channels, axes);
    const width = window.axes[2].output;
    const lines = output.dims[0] / width;
    const { span, tiles, cost } = divideWork(lines, width * channels * (4 * tapsOf(window) + ELEMENT_COST));
    const scratch = 4 * roundUp(channels, plan.host.lanes) + pointerBytes(tapsOf(window) * (LIMITS.DEPTHWISE_SPAN + 1));
    const fields = {
      output,
      input: pixels,
      weights,
      bias,
      window,
      lines,
      output_stride: output.strides[0],
      span,
      epilogue,
    };
    plan.emit("depthwise", fields, { tiles, cost, scratch });
  },
};

interface FilterAttributes {
  readonly group: number;
  readonly strides?: Dims;
  readonly dilations?: Dims;
}

function chooseMethod(
  weights: Value,
  output: Value,
  { group, strides = [], dilations = [] }: FilterAttributes,
): Method {
  const dims = weights.dims as Dims;
  if (group > 1 && dims[1] === 1) return depthwise;
  const isPlain = group === 1 && [...strides, ...dilations].every((step) => step === 1);
  const side = isPlain && weights.constant && sameDims(dims.slice(2), [3, 3]) && winogradSide(dims, output.dims);
  return side ? winograd(side) : direct(group);
}

function lacksFilter({ inputs: [, weights], attributes }: Node): string | false {
  const dims = weights?.dims;
  // Such weights are invalid, which planning reports. They must not reach the packing that comes before it.
  const isMalformed =
    dims && (dims.length < 3 || dims[0] % (attributes.group as number) > 0 || !((attributes.group as number) > 0));
  return isMalformed ? "it only for weights that fit the groups" : lacksWindowRank(dims && dims.length - 2);
}

function biasOf(plan: SegmentPlanner, bias: Value | undefined): View | undefined {
  return bias && dense(plan, plan.viewOf(bias));
}

export const convolutions: readonly Lowering[] = [
  lowering(Conv, {
    types: FLOAT32,
    takesTail: true,
    lacks: lacksFilter,
    prepare({ inputs: [x, w, b], outputs: [y], attributes }, weights) {
      const method = chooseMethod(w, y, attributes);
      const packed = weights.packed(w, method.form, method.pack);
      return (plan, tail) => {
        const builder = new EpilogueBuilder(plan, y, tail);
        const residual = method.addsResidual ? builder.takeAddend((addend) => pixelsOf(plan, addend)) : undefined;
        const epilogue = builder.takeSteps();
        const inputs = {
          input: pixelsOf(plan, plan.viewOf(x)),
          residual,
          weights: packed(plan),
          bias: biasOf(plan, b),
        };
        const geometry = convGeometry(plan.dimsOf(x), plan.dimsOf(w), attributes);
        method.emit(plan, { ...inputs, output: allocatePixels(plan, builder.output), epilogue }, geometry);
      };
    },
  }),

  lowering(ConvTranspose, {
    types: FLOAT32,
    lacks: lacksFilter,
    prepare({ inputs: [x, w, b], outputs: [y], attributes }, weights) {
      const groups = attributes.group;
      const packed = weights.packed(w, `transposed filters in ${groups} groups`, (plan, source) => {
        const filters = transpose(filtersByGroup(plan, source, groups), [0, 1, 3, 2]);
        return packMatrix(plan, reshaped(plan, filters, [groups, filters.dims[1], sizeOf(filters.dims, 2)]));
      });
      return (plan) => {
        const geometry = convTransposeGeometry(plan.dimsOf(x), plan.dimsOf(w), attributes);
        const input = pixelsOf(plan, plan.viewOf(x));
        const products = plan.temporary("float32", [input.dims[0], groups * sizeOf(plan.dimsOf(w), 1)]);
        if (input.dims[0] > 0) {
          const [c, a] = [byGroup(products, groups), byGroup(input, groups)];
          emitProducts(plan, { c, a, b: packed(plan), depth: geometry.inputChannels, epilogue: NO_EPILOGUE });
        }
        const window = windowOver(products, geometry.outputChannels, geometry.window);
        const bias = biasOf(plan, b);
        const output = allocatePixels(plan, y);
        const [pixels, channels] = output.dims;
        const { span, tiles, cost } = divideWork(pixels, (channels + 8) * tapsOf(window) * ELEMENT_COST);
        const fields = {
          output,
          input: products,
          bias,
          window,
          groups,
          pixels,
          output_stride: output.strides[0],
          span,
        };
        plan.emit("overlap_add", fields, { tiles, cost, scratch: pointerBytes(tapsOf(window) + 2) });
      };
    },
  }),
];
