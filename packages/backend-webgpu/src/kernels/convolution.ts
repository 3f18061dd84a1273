// A convolution is a product of filters by patches, which are gathered as they are read. Images
// stay channels first, as ONNX has them: neighbouring threads then read neighbouring pixels, and
// neither weights nor images are ever repacked.

import { FLOAT, transpose, typeSet } from "@sardonyx/core/internal";
import { Conv, ConvInteger, ConvTranspose, QLinearConv } from "@sardonyx/core/operators";
import {
  type ConvGeometry,
  convGeometry,
  convTransposeGeometry,
  type Node,
  sizeOf,
  type Value,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { reshape } from "../shaders/copy.ts";
import type { Formula } from "../shaders/formula.ts";
import { FEW, multiply, type Product } from "../shaders/product.ts";
import { windowUniforms } from "../shaders/window.ts";
import { four, repeat } from "../wgsl/types.ts";
import { BYTES } from "./matmul.ts";
import { requantising } from "./quantisation.ts";

interface Operands {
  readonly x: View;
  readonly w: View;
  readonly bias?: View;
  readonly xZero?: View;
  readonly wZero?: View;
}

/**
 * The WGSL for the sizes of the kernel. Where the model fixes them they are literals, by which
 * division is cheap.
 */
function kernelSizes({ dims }: Value, { window }: ConvGeometry): string[] {
  return window.map(({ kernel: size }, axis) =>
    dims?.[2 + axis] === size ? `${size}` : `u.kernel${axis}`,
  );
}

/** Finds the pixel of each column, from the innermost axis out. */
function openPatches(rank: number, isTransposed: boolean): string {
  const corner = (axis: number) =>
    isTransposed ? `+ u.padBefore${axis}` : `* u.stride${axis} - u.padBefore${axis}`;
  const find = (axis: number) =>
    `corner${axis} = pixels % u.output${axis} ${corner(axis)};\npixels /= u.output${axis};`;
  return `var pixels = columns;\n${repeat(rank, (fromEnd) => find(rank - 1 - fromEnd))}`;
}

/** A term is a channel and a tap. `padding` is what lies beyond the image. */
function readPatches(
  sizes: readonly string[],
  isTransposed: boolean,
  read: string,
  padding: string,
): string {
  const follow = (axis: number) => {
    const reach = `rest % ${sizes[axis]} * u.dilation${axis}`;
    const forward = `let positions = corner${axis} + ${reach};`;
    const backward = /* wgsl */ `let spread = corner${axis} - ${reach};
    let positions = max(spread, vec4i()) / u.stride${axis};
    hits &= positions * u.stride${axis} == spread;`;
    return /* wgsl */ `{
    ${isTransposed ? backward : forward}
    hits &= vec4u(positions) < vec4(u32(u.input${axis}));
    offsets += positions * u.gap${axis};
    rest /= ${sizes[axis]};
  }`;
  };
  return /* wgsl */ `
  var rest = k;
  var offsets = vec4i();
  var hits = vec4(true);
  ${repeat(sizes.length, (fromEnd) => follow(sizes.length - 1 - fromEnd))}
  let at = start.x + rest * u.channelStride + select(vec4i(), offsets, hits);
  return select(vec4(${padding}), ${read}, hits);`;
}

/** One value, or one for each filter, as `[groups, filters]`. */
function perFilter(
  plan: PlanBuilder,
  vector: View,
  { groups, outputChannels }: ConvGeometry,
): View {
  if (sizeOf(vector.dims) === 1) {
    return { ...vector, dims: [groups, outputChannels], strides: [0, 0] };
  }
  return reshape(plan, vector, [groups, outputChannels]);
}

/** Chosen from what holds for every run, so that other shapes need no other shader. */
function isNarrow(
  { outputs: [{ dims }] }: Node,
  weights: Value,
  { outputChannels }: ConvGeometry,
): boolean | undefined {
  if (!weights.dims?.every(Number.isFinite)) return undefined;
  return outputChannels <= FEW || (!!dims && sizeOf(dims, 2) <= FEW);
}

function convolve(
  plan: PlanBuilder,
  node: Node,
  operands: Operands,
  geometry: ConvGeometry,
  epilogue: Formula,
): View[] {
  const { x, w, xZero } = operands;
  const { batch, groups, inputChannels, outputChannels, window, output } = geometry;
  const isTransposed = node.operator === ConvTranspose;
  const isBytes = x.type !== "float32";
  const weights = node.inputs[node.operator === QLinearConv ? 3 : 1] as Value;
  const sizes = kernelSizes(weights, geometry);
  const taps = sizeOf(w.dims, 2);
  const filters = isTransposed
    ? transpose(reshape(plan, w, [groups, inputChannels, outputChannels, taps]), [0, 2, 1, 3])
    : reshape(plan, w, [groups, outputChannels, inputChannels, taps]);
  const [bias, wZero] = [operands.bias, operands.wZero].map(
    (vector) => vector && perFilter(plan, vector, geometry),
  );
  const byGroup = (view: View | undefined) => ({
    strides: [0, view?.strides[0] ?? 0],
    offset: view?.offset ?? 0,
  });
  const images = { strides: [x.strides[0], inputChannels * x.strides[1]], offset: x.offset };
  const read = (name: string) => (isBytes ? `vec4i(${four(name, "at")})` : four(name, "at"));
  const imageZero = xZero ? "i32(xZero_at(u.xZeroOffset))" : "0";
  const filterZero = wZero ? "wZero_at(start.wZero + row * u.wZeroStride)" : "0";

  const product: Product = {
    batch: {
      dims: [batch, groups],
      operands: { x: images, w: byGroup(filters), bias: byGroup(bias), wZero: byGroup(wZero) },
    },
    rows: outputChannels,
    depth: inputChannels * taps,
    columns: sizeOf(output, 2),
    isNarrow: isNarrow(node, weights, geometry),
    reads: { x, w: filters, bias, xZero, wZero },
    uniforms: {
      ...windowUniforms(window, x.strides.slice(2)),
      channelStride: x.strides[1],
      filterStride: filters.strides[1],
      sliceStride: filters.strides[2],
      tapStride: filters.strides[3],
      biasStride: bias?.strides[1] ?? 0,
      wZeroStride: wZero?.strides[1] ?? 0,
      xZeroOffset: xZero?.offset ?? 0,
    },
    code: repeat(window.length, (axis) => `var<private> corner${axis}: vec4i;`),
    open: openPatches(window.length, isTransposed),
    left: /* wgsl */ `let taps = ${sizes.join(" * ")};
  let at = start.w + rows * u.filterStride + k / taps * u.sliceStride + k % taps * u.tapStride;
  return ${read("w")};`,
    right: readPatches(sizes, isTransposed, read("x"), isBytes ? imageZero : "0.0"),
    bytes: isBytes
      ? { types: [w.type, x.type], leftZero: filterZero, rightZero: imageZero }
      : undefined,
    complete: bias && "sum + bias_at(start.bias + row * u.biasStride)",
  };
  return [multiply(plan, product, output, epilogue)];
}

function floatConvolution(operator: typeof Conv, geometryOf: typeof convGeometry) {
  return kernel(operator, {
    types: FLOAT,
    takesEpilogue: () => true,
    emit: (plan, [x, w, bias], { node, attributes, epilogue }) =>
      convolve(plan, node, { x, w, bias }, geometryOf(x.dims, w.dims, attributes), epilogue),
  });
}

export const convolutionKernels = [
  floatConvolution(Conv, convGeometry),
  floatConvolution(ConvTranspose, convTransposeGeometry),

  kernel(ConvInteger, {
    types: BYTES,
    takesEpilogue: () => true,
    emit: (plan, [x, w, xZero, wZero], { node, attributes, epilogue }) =>
      convolve(
        plan,
        node,
        { x, w, xZero, wZero },
        convGeometry(x.dims, w.dims, attributes),
        epilogue,
      ),
  }),

  kernel(QLinearConv, {
    types: /* @__PURE__ */ typeSet(["uint8", "int8", "int32", "float32"]),
    emit(plan, [x, xScale, xZero, w, wScale, wZero, yScale, yZero, bias], { node, attributes }) {
      const geometry = convGeometry(x.dims, w.dims, attributes);
      const single = (view: View) => reshape(plan, view, []);
      const byFilter = reshape(plan, wScale, [
        sizeOf(wScale.dims),
        ...geometry.window.map(() => 1),
      ]);
      const epilogue = requantising(
        plan,
        [single(xScale), byFilter, single(yScale)],
        single(yZero),
      );
      return convolve(plan, node, { x, w, bias, xZero, wZero }, geometry, epilogue);
    },
  }),
];
