// What convolutions and poolings tell their shaders. A window of fewer than three axes gets leading
// ones of size 1.
import { counterAlong } from "@sardonyx/core/internal";
import {
  type Dims,
  describeInput,
  type Node,
  type Strided,
  type WindowAxis,
} from "@sardonyx/core/plugin";
import type { Uniform, Uniforms } from "../gl/programs.ts";

const WINDOW_RANK = 3;

export function declinesWindow(node: Node): string | undefined {
  const dims = node.inputs[0]?.dims ?? node.inputs[1]?.dims;
  const rank =
    (node.attributes.kernel_shape as Dims | undefined)?.length ?? (dims?.length ?? Number.NaN) - 2;
  return rank <= WINDOW_RANK
    ? undefined
    : `${describeInput(node, 0)}; webgl has windows of 1 to ${WINDOW_RANK} axes`;
}

export function perWindowAxis(values: readonly number[], filler: number): Uniform {
  return {
    type: "ivec3",
    values: [...new Array(WINDOW_RANK - values.length).fill(filler), ...values],
  };
}

/** The turns of the nested loops over a window, where each tap takes `perTap` more. */
export function windowTurns(axes: readonly WindowAxis[], perTap = 0): number {
  // A software renderer may run each of the loops once more.
  return axes.reduceRight((inner, { kernel }) => kernel * (inner + 1) + WINDOW_RANK, perTap);
}

export function windowUniforms(axes: readonly WindowAxis[]): Uniforms {
  const field = (name: keyof WindowAxis) =>
    perWindowAxis(
      axes.map((axis) => axis[name]),
      1,
    );
  return {
    kernel: field("kernel"),
    dilation: field("dilation"),
    windowStride: field("stride"),
    inputSize: field("input"),
  };
}

/**
 * `corner0` to `corner2`, over the last axes of `dims`: the input position of a window's first tap.
 * In a transposed window it is that position times the stride.
 */
export function windowCounters(
  dims: Dims,
  axes: readonly WindowAxis[],
  isTransposed = false,
): Record<string, Strided> {
  const counters: Record<string, Strided> = {};
  for (let index = 0; index < WINDOW_RANK; index++) {
    const fromEnd = WINDOW_RANK - index;
    const axis = axes[axes.length - fromEnd];
    const [step, start] = !axis
      ? [0, 0]
      : isTransposed
        ? [1, axis.padBefore]
        : [axis.stride, -axis.padBefore];
    counters[`corner${index}`] = counterAlong(dims, dims.length - fromEnd, step, start);
  }
  return counters;
}
