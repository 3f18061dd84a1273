import { FLOAT } from "@sardonyx/core/internal";
import { Conv, ConvTranspose } from "@sardonyx/core/operators";
import {
  allAxes,
  type ConvGeometry,
  convGeometry,
  convTransposeGeometry,
  isA,
  type Node,
  sizeOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { aligned, reshape } from "../shaders/copy.ts";
import { depthOf, drawProduct, type Product } from "../shaders/product.ts";
import { declinesWindow } from "../shaders/window.ts";

type Inputs = readonly [x: View, weights: View, bias: View | undefined];

// The form of a convolution is chosen from what holds for every run, so that other shapes need no
// other shader.

/** One tap and no padding: a matrix product of every pixel that the stride meets. */
function isPointwise(node: Node): boolean {
  if (!isA(node, Conv)) return false;
  const taps = node.inputs[1].dims?.slice(2);
  return !!taps?.every((size) => size === 1) && !node.attributes.pads?.some((pad) => pad !== 0);
}

/** Each output channel reads one input channel of its own. */
function isDepthwise({ inputs, attributes }: Node): boolean {
  const [first, second] = inputs[1]?.dims ?? [];
  return first === attributes.group && second === 1;
}

/** The result is seen as `[batch, channels, ...spatial]`. */
function depthwiseProduct(
  plan: PlanBuilder,
  [x, weights, bias]: Inputs,
  geometry: ConvGeometry,
  isTransposed: boolean,
): Product {
  const { groups, window, output: dims } = geometry;
  const zeros = window.map(() => 0);
  const a = aligned(plan, x, [0, ...allAxes(dims.length).slice(2), 1]);
  const b = aligned(plan, reshape(plan, weights, [groups, sizeOf(weights.dims, 2)]), [1, 0]);
  return {
    dims,
    columnAxis: 1,
    a: { ...a, dims, strides: [a.strides[0], 1, ...zeros] },
    b: { ...b, dims, strides: [0, 1, ...zeros] },
    window: { axes: window, isTransposed, strides: a.strides.slice(2), tapStride: b.strides[1] },
    bias: bias && { ...aligned(plan, bias, [0]), dims, strides: [0, 1, ...zeros] },
  };
}

/** The result is seen as `[batch, groups, channels, ...spatial]`. */
function groupedProduct(
  plan: PlanBuilder,
  [x, weights, bias]: Inputs,
  geometry: ConvGeometry,
  node: Node,
): Product {
  const { batch, groups, inputChannels, outputChannels, window, output } = geometry;
  const isTransposed = node.operator === ConvTranspose;
  const dims = [batch, groups, outputChannels, ...output.slice(2)];
  const zeros = window.map(() => 0);
  const images = reshape(plan, x, [batch, groups, inputChannels, ...x.dims.slice(2)]);
  const a = aligned(plan, images, [0, ...allAxes(dims.length).slice(3), 1, 2]);
  const channels = isTransposed ? [inputChannels, outputChannels] : [outputChannels, inputChannels];
  const [inputAxis, outputAxis] = isTransposed ? [1, 2] : [2, 1];
  const filters = reshape(plan, weights, [groups, ...channels, sizeOf(weights.dims, 2)]);
  const b = aligned(plan, filters, [0, 3, inputAxis, outputAxis]);
  const shifts = bias && aligned(plan, reshape(plan, bias, [groups, outputChannels]), [0, 1]);
  const declared = node.inputs[1]?.dims;
  const declaredDepth = declared && (isTransposed ? declared[0] / groups : declared[1]);

  const strides = a.strides.slice(3);
  const slides = !isPointwise(node);
  const pixelStrides = slides ? zeros : strides.map((stride, axis) => stride * window[axis].stride);
  return {
    dims,
    columnAxis: 2,
    a: { ...a, dims, strides: [a.strides[0], a.strides[1], 0, ...pixelStrides] },
    b: { ...b, dims, strides: [0, b.strides[0], 1, ...zeros] },
    depth: depthOf(inputChannels, b.strides[inputAxis], declaredDepth),
    window: slides ? { axes: window, isTransposed, strides, tapStride: b.strides[3] } : undefined,
    bias: shifts && { ...shifts, dims, strides: [0, shifts.strides[0], 1, ...zeros] },
  };
}

function convolution(operator: typeof Conv, geometryOf: typeof convGeometry) {
  return kernel(operator, {
    types: FLOAT,
    declines: declinesWindow,
    takesEpilogue: () => true,
    emit(plan, inputs, { node, attributes, epilogue }) {
      const geometry = geometryOf(inputs[0].dims, inputs[1].dims, attributes);
      const product = isDepthwise(node)
        ? depthwiseProduct(plan, inputs, geometry, node.operator === ConvTranspose)
        : groupedProduct(plan, inputs, geometry, node);
      return [drawProduct(plan, product, epilogue, geometry.output)];
    },
  });
}

export const convolutionKernels = [
  convolution(Conv, convGeometry),
  convolution(ConvTranspose, convTransposeGeometry),
];
