import { needsExactZeros } from "@sardonyx/core/internal";
import { Conv } from "@sardonyx/core/operators";
import { convGeometry, type Dims, sameDims, type Value } from "@sardonyx/core/plugin";
import { dense, pixelsOf } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { depthwise, direct, type Method, winograd } from "./convolution-methods.ts";
import { FLOAT32, fusingLowering, type Lowering } from "./define.ts";
import { EpilogueBuilder } from "./epilogue.ts";
import { convolvePlanes, maySuitPlanes, suitsPlanes } from "./planar-convolution.ts";
import { allocatePixels, windowLimitation } from "./window.ts";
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
  if (group > 1 || !weights.constant || strides.some((stride) => stride !== 1)) {
    return direct(group);
  }
  if (dims.length === 3) {
    return suitsLineWinograd(dims, dilations[0] ?? 1, output?.[2])
      ? winograd(LINE_SIDE)
      : direct(1);
  }
  const side =
    dilations.every((step) => step === 1) &&
    sameDims(dims.slice(2), [3, 3]) &&
    winogradSide(dims, output);
  return side ? winograd(side) : direct(group);
}

export function filterLimitation({ dims }: Value, groups: number): string | false {
  // Such weights are invalid, which planning reports. They must not reach the packing that comes
  // before it.
  const isMalformed = dims && (dims.length < 3 || groups < 1 || dims[0] % groups > 0);
  return isMalformed
    ? "it only for weights that fit the groups"
    : windowLimitation(dims && dims.length - 2);
}

export function biasOf(plan: SegmentPlanner, bias: Value | undefined): View | undefined {
  return bias && dense(plan, plan.viewOf(bias));
}

export const convolution: Lowering = fusingLowering(Conv, {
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
    const mayBeShort = w.dims?.length === 3 && expected.isNoisy && !y.dims?.[2];
    if (mayBeShort || maySuitPlanes(weights.host, w.dims as Dims, attributes.group)) {
      weights.keepSource(w.constant);
    }
    return (plan, tail) => {
      const builder = new EpilogueBuilder(plan, y, tail);
      const geometry = convGeometry(plan.dimsOf(x), plan.dimsOf(w), attributes);
      if (suitsPlanes(plan, geometry, x, y)) {
        const operands = {
          image: plan.viewOf(x),
          weights: plan.viewOf(w),
          bias: biasOf(plan, b),
          epilogue: builder.takeSteps(),
        };
        convolvePlanes(plan, operands, plan.allocate(builder.output), geometry);
        return builder.fused;
      }
      // The length of a signal varies so widely that a short one gets a second form of the weights,
      // packed once.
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
      method.emit(
        plan,
        { ...inputs, output: allocatePixels(plan, builder.output), epilogue },
        geometry,
      );
      return builder.fused;
    };
  },
});
