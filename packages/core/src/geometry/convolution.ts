import { check } from "../errors.ts";
import { type Dims, differ, formatDims, mayMatch } from "../tensor/dims.ts";
import {
  type TransposedWindowAttributes,
  transposedWindowGeometry,
  type WindowAttributes,
  type WindowAxis,
  windowGeometry,
} from "./window.ts";

interface FilterAttributes {
  readonly group: number;
  readonly kernel_shape?: readonly number[];
}

export interface ConvGeometry {
  readonly batch: number;
  readonly groups: number;
  /** Channels in each group. */
  readonly inputChannels: number;
  readonly outputChannels: number;
  readonly window: readonly WindowAxis[];
  readonly output: Dims;
}

function kernelOf(x: Dims, weights: Dims, { group, kernel_shape }: FilterAttributes): Dims {
  check(x.length === weights.length, "the input and the weights must have the same rank");
  check(
    group >= 1 && !(weights[0] % group > 0),
    () => `group ${group} does not divide the weights' first size`,
  );
  const kernel = weights.slice(2);
  check(
    !kernel_shape || mayMatch(kernel_shape, kernel),
    () => `kernel_shape is not the weights' ${formatDims(kernel)}`,
  );
  return kernel;
}

function geometry(
  x: Dims,
  groups: number,
  inputChannels: number,
  outputChannels: number,
  window: WindowAxis[],
) {
  const needed = inputChannels * groups;
  check(
    !differ(x[1], needed),
    () => `the input has ${x[1]} channels, but the weights are for ${needed}`,
  );
  const output = [x[0], outputChannels * groups, ...window.map((axis) => axis.output)];
  return { batch: x[0], groups, inputChannels, outputChannels, window, output };
}

/** The weights are `[groups * outputChannels, inputChannels, ...kernel]`. */
export function convGeometry(
  x: Dims,
  weights: Dims,
  attributes: WindowAttributes & FilterAttributes,
): ConvGeometry {
  const window = windowGeometry(x.slice(2), kernelOf(x, weights, attributes), attributes);
  return geometry(x, attributes.group, weights[1], weights[0] / attributes.group, window);
}

/** The weights are `[groups * inputChannels, outputChannels, ...kernel]`. */
export function convTransposeGeometry(
  x: Dims,
  weights: Dims,
  attributes: TransposedWindowAttributes & FilterAttributes,
): ConvGeometry {
  const window = transposedWindowGeometry(x.slice(2), kernelOf(x, weights, attributes), attributes);
  return geometry(x, attributes.group, weights[0] / attributes.group, weights[1], window);
}
