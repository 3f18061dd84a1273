import { needsExactZeros, transpose } from "@sardonyx/core/internal";
import { Conv, ConvTranspose } from "@sardonyx/core/operators";
import { convGeometry, convTransposeGeometry, type Dims, sameDims, sizeOf, type Value } from "@sardonyx/core/plugin";
import { copied, dense, pixelsOf, reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { byGroup, depthwise, direct, filtersByGroup, type Method, winograd } from "./convolution-methods.ts";
import { FLOAT32, fusingLowering, type Lowering, lowering } from "./define.ts";
import { EpilogueBuilder, NO_EPILOGUE } from "./epilogue.ts";
import { packMatrix } from "./pack.ts";
import { convolvePlanes, maySuitPlanes, suitsPlanes } from "./planar-convolution.ts";
import { emitProducts } from "./product.ts";
import { allocatePixels, pointerBytes, tapsOf, windowLimitation, windowOver } from "./window.ts";
import { LINE_SIDE, suitsLineWinograd, winogradSide } from "./winograd.ts";

interface FilterAttributes {
  readonly group: number;
  readonly strides?: Dims;
  readonly dilations?: Dims;
}

function chooseMethod(
  weights: Value,
  output: Dims | undefined,
  { group, strides = [], dilations = [] }: FilterAttributes,
): Method {
  const dims = weights.dims as Dims;
  if (group > 1 && dims[1] === 1) return depthwise;
  if (group > 1 || !weights.constant || strides.some((stride) => stride !== 1)) return direct(group);
  if (dims.length === 3)
    return suitsLineWinograd(dims, dilations[0] ?? 1, output?.[2]) ? winograd(LINE_SIDE) : direct(1);
  const side = dilations.every((step) => step === 1) && sameDims(dims.slice(2), [3, 3]) && winogradSide(dims, output);
  return side ? winograd(side) : direct(group);
}

export function filterLimitation({ dims }: Value, groups: number): string | false {
  // Such weights are invalid, which planning reports. They must not reach the packing that comes before it.
  const isMalformed = dims && (dims.length < 3 || groups < 1 || dims[0] % groups > 0);
  return isMalformed ? "it only for weights that fit the groups" : windowLimitation(dims && dims.length - 2);
}

function biasOf(plan: SegmentPlanner, bias: Value | undefined): View | undefined {
  return bias && dense(plan, plan.viewOf(bias));
}

export const convolutions: readonly Lowering[] = [
  fusingLowering(Conv, {
    types: FLOAT32,
    limitation: ({ inputs: [, w], attributes }) => filterLimitation(w, attributes.group),
    prepare(node, weights) {
      const {
        inputs: [x, w, b],
        outputs: [y],
        attributes,
      } = node;
      let isExact: boolean | undefined;
      const methodFor = (output: Dims | undefined) => {
        const method = chooseMethod(w, output, attributes);
        if (!method.isNoisy) return method;
        // Asked last, since it reads the weights.
        isExact ??= needsExactZeros(node);
        return isExact ? direct(1) : method;
      };
      const expected = methodFor(y.dims);
      weights.packed(w, expected.form, expected.pack);
      const mayBeShort = w.dims?.length === 3 && methodFor([1, 1, 1]).form !== expected.form && !y.dims?.[2];
      if (mayBeShort || maySuitPlanes(weights.host, w.dims as Dims, attributes.group)) weights.keepSource(w.constant);
      return (plan, tail) => {
        const builder = new EpilogueBuilder(plan, y, tail);
        const geometry = convGeometry(plan.dimsOf(x), plan.dimsOf(w), attributes);
        if (suitsPlanes(plan.host, geometry)) {
          const operands = {
            image: plan.viewOf(x),
            weights: plan.viewOf(w),
            bias: biasOf(plan, b),
            epilogue: builder.takeSteps(),
          };
          convolvePlanes(plan, operands, builder.output, geometry);
          return builder.fused;
        }
        // The length of a signal varies so widely that a short one gets a second form of the weights, packed once.
        const method = plan.dimsOf(w).length === 3 ? methodFor(plan.dimsOf(y)) : expected;
        const packed = weights.packed(w, method.form, method.pack);
        const residual = method.addsResidual
          ? builder.takeOperand("add", (addend) => pixelsOf(plan, addend))
          : undefined;
        const epilogue = builder.takeSteps();
        const inputs = {
          input: pixelsOf(plan, plan.viewOf(x)),
          residual,
          weights: packed(plan),
          bias: biasOf(plan, b),
        };
        method.emit(plan, { ...inputs, output: allocatePixels(plan, builder.output), epilogue }, geometry);
        return builder.fused;
      };
    },
  }),

  lowering(ConvTranspose, {
    types: FLOAT32,
    limitation: ({ inputs: [, w], attributes }) => filterLimitation(w, attributes.group),
    prepare({ inputs: [x, w, b], outputs: [y], attributes }, weights) {
      const groups = attributes.group;
      const isDepthwise = groups > 1 && w.dims?.[0] === groups && w.dims[1] === 1;
      const packed = weights.packed(w, `transposed filters in ${groups} groups`, (plan, source) => {
        const filters = transpose(filtersByGroup(plan, source, groups), [0, 1, 3, 2]);
        if (isDepthwise) return copied(plan, transpose(filters, [2, 0, 1, 3]));
        return packMatrix(plan, reshaped(plan, filters, [groups, filters.dims[1], sizeOf(filters.dims, 2)]));
      });
      return (plan) => {
        const geometry = convTransposeGeometry(plan.dimsOf(x), plan.dimsOf(w), attributes);
        const input = pixelsOf(plan, plan.viewOf(x));
        const products = isDepthwise
          ? input
          : plan.temporary("float32", [input.dims[0], groups * sizeOf(plan.dimsOf(w), 1)]);
        if (!isDepthwise) {
          const [c, a] = [byGroup(products, groups), byGroup(input, groups)];
          emitProducts(plan, { c, a, b: packed(plan), depth: geometry.inputChannels, epilogue: NO_EPILOGUE });
        }
        const window = windowOver(products, geometry.outputChannels, geometry.window);
        const bias = biasOf(plan, b);
        const output = allocatePixels(plan, y);
        const [pixels, channels] = output.dims;
        const landings = sizeOf(geometry.window.map(({ kernel, stride }) => Math.ceil(kernel / stride)));
        const { span, tiles, cost } = divideWork(pixels, (channels + 8) * landings * ELEMENT_COST);
        const fields = {
          output,
          input: products,
          weights: isDepthwise ? packed(plan) : undefined,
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
