import { broadcast, restride, transpose } from "@sardonyx/core/internal";
import { type ConvGeometry, sizeOf } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/constants.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { dense, reshaped } from "../plan/copy.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST, roundUp } from "../plan/work.ts";
import type { Epilogue } from "./epilogue.ts";
import { packMatrices } from "./pack.ts";
import { emitProducts } from "./product.ts";
import { pointerBytes, tapsOf, windowOver } from "./window.ts";
import { emitWinograd, packWinograd } from "./winograd.ts";

/** Images are `[pixels, channels]` matrices. */
interface Operands {
  readonly output: View;
  readonly input: View;
  readonly residual?: View;
  readonly weights: View;
  /** These have a value for each output channel. */
  readonly bias?: View;
  readonly factors?: View;
  readonly zeroPoints?: View;
  readonly wholeBias?: View;
  readonly epilogue: Epilogue;
}

/** One way to compute a convolution. */
export interface Method {
  /** Names the packed form of the weights. */
  readonly form: string;
  readonly addsResidual: boolean;
  /** Whether it gives noise where a direct sum is exactly zero. */
  readonly isNoisy?: boolean;
  pack(plan: PlanBuilder, weights: View): View;
  emit(plan: PlanBuilder, operands: Operands, geometry: ConvGeometry): void;
}

/** A `[pixels, channels]` matrix as `[groups, pixels, channels of a group]`. */
export function byGroup(matrix: View, groups: number): View {
  const [pixels, channels] = [matrix.dims[0], matrix.dims[1] / groups];
  return restride(matrix, {
    dims: [groups, pixels, channels],
    strides: [channels, matrix.strides[0], 1],
    offset: matrix.offset,
  });
}

/** `[groups * first, second, ...kernel]` weights as `[groups, first, second, taps]`. */
export function filtersByGroup(plan: PlanBuilder, weights: View, groups: number): View {
  return reshaped(plan, weights, [
    groups,
    weights.dims[0] / groups,
    weights.dims[1],
    sizeOf(weights.dims, 2),
  ]);
}

export function direct(groups: number): Method {
  return {
    form: `filters in ${groups} groups`,
    addsResidual: true,
    pack: (plan, weights) =>
      packMatrices(plan, transpose(filtersByGroup(plan, weights, groups), [0, 3, 2, 1])),
    emit(
      plan,
      { output, input, residual, weights, epilogue, ...vectors },
      { inputChannels, window: axes },
    ) {
      const window = windowOver(input, inputChannels, axes);
      const isPointwise = axes.every(
        (axis) => axis.kernel === 1 && axis.stride === 1 && axis.input === axis.output,
      );
      const forAllPixels = (vector?: View) =>
        vector && byGroup(broadcast(vector, output.dims), groups);
      emitProducts(plan, {
        c: byGroup(output, groups),
        a: byGroup(input, groups),
        b: weights,
        residual: residual && byGroup(residual, groups),
        bias: forAllPixels(vectors.bias),
        factors: forAllPixels(vectors.factors),
        zeroPoints: forAllPixels(vectors.zeroPoints),
        wholeBias: forAllPixels(vectors.wholeBias),
        depth: tapsOf(window) * inputChannels,
        epilogue,
        window: isPointwise ? undefined : window,
      });
    },
  };
}

export function winograd(side: number): Method {
  return {
    form: `winograd ${side}`,
    isNoisy: true,
    addsResidual: true,
    pack: (plan, weights) => packWinograd(plan, weights, side),
    emit(plan, operands, { batch, inputChannels, window }) {
      emitWinograd(
        plan,
        { ...operands, window: windowOver(operands.input, inputChannels, window) },
        batch,
        side,
      );
    },
  };
}

export const depthwise: Method = {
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
    const pixels =
      outputChannels === 1
        ? input
        : reshaped(plan, dense(plan, repeated), [input.dims[0], channels]);
    const window = windowOver(pixels, channels, axes);
    const width = window.axes[2].output;
    const lines = output.dims[0] / width;
    const { span, tiles, cost } = divideWork(
      lines,
      width * channels * (4 * tapsOf(window) + ELEMENT_COST),
    );
    const scratch =
      4 * roundUp(channels, plan.host.lanes) +
      pointerBytes(tapsOf(window) * (LIMITS.DEPTHWISE_SPAN + 1));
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
