import { type DataType, Tensor } from "@sardonyx/core";
import { Resize } from "@sardonyx/core/operators";
import {
  cast,
  DATA_TYPES,
  type Dims,
  describeInput,
  elementsOf,
  isFloat,
  type ResizeTap,
  resizeGeometry,
  resizeTaps,
  roundHalfToEven,
  sizeOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, fromSums, newFloatTensor } from "../support/floats.ts";
import { clamp } from "../support/functions.ts";
import { limitsOf } from "../support/limits.ts";
import { pickEntries } from "../support/pick.ts";

/** For each entry of an output axis, the input entries that it blends. */
type AxisTaps = readonly (readonly ResizeTap[])[];

/** Resizes one axis of a float64 tensor. */
function blendAxis(x: Tensor, taps: AxisTaps, axis: number): Tensor {
  const size = x.dims[axis];
  const keeps = (own: AxisTaps[number], entry: number) => own.length === 1 && own[0].index === entry;
  if (taps.length === size && taps.every(keeps)) return x;

  const values = floatsOf(x);
  const [y, sums] = newFloatTensor("float64", x.dims.with(axis, taps.length));
  const inner = sizeOf(x.dims, axis + 1);
  for (let slice = 0; slice * inner < sums.length; slice++) {
    const outer = Math.floor(slice / taps.length);
    for (const { index, weight } of taps[slice % taps.length]) {
      const from = (outer * size + index) * inner;
      for (let offset = 0; offset < inner; offset++) sums[slice * inner + offset] += weight * values[from + offset];
    }
  }
  return y;
}

/** Integers are rounded to the nearest, and saturate where a cubic overshoots. */
function blend(x: Tensor, taps: readonly AxisTaps[], dims: Dims): Tensor {
  const sums = taps.reduce(blendAxis, cast(x, "float64")).data as Float64Array;
  if (isFloat(x.type)) return fromSums(x.type, sums, dims);
  const [least, greatest] = limitsOf(x.type).map(Number);
  const rounded = sums.map((sum) => clamp(roundHalfToEven(sum), least, greatest));
  return fromSums(x.type, rounded, dims);
}

export const resizeKernels = [
  kernel(
    Resize,
    ([x, ...targets], attributes, [dims]) => {
      const [filler] = elementsOf(cast(new Tensor("float64", [attributes.extrapolation_value]), x.type));
      if (sizeOf(dims) === 0) return [pickEntries(x, dims, () => -1, filler)];
      const taps = resizeGeometry(x.dims, targets, attributes).map((axis) =>
        Array.from({ length: axis.output }, (_, index) => resizeTaps(axis, index, attributes)),
      );
      if (attributes.mode === "nearest") {
        return [pickEntries(x, dims, (axis, index) => taps[axis][index][0]?.index ?? -1, filler)];
      }
      const blended = blend(x, taps, dims);
      if (!taps.flat().some((own) => own.length === 0)) return [blended];
      return [pickEntries(blended, dims, (axis, index) => (taps[axis][index].length > 0 ? index : -1), filler)];
    },
    (node) => {
      const { kind } = DATA_TYPES[node.inputs[0].type as DataType];
      const canBlend = node.attributes.mode === "nearest" || (kind !== "string" && kind !== "bool");
      return canBlend ? undefined : `${describeInput(node, 0)}, which only mode "nearest" can resize`;
    },
  ),
];
