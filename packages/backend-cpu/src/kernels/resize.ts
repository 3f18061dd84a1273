import { type DataType, Tensor } from "@sardonyx/core";
import { Resize } from "@sardonyx/core/operators";
import {
  cast,
  DATA_TYPES,
  type Dims,
  describeInput,
  elementsOf,
  isFloat,
  type ResizeTable,
  resizeGeometry,
  resizeTable,
  roundHalfToEven,
  sizeOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, fromSums, newFloatTensor } from "../support/floats.ts";
import { clamp } from "../support/functions.ts";
import { limitsOf } from "../support/limits.ts";
import { pickEntries } from "../support/pick.ts";

/** Resizes one axis of a float64 tensor. */
function blendAxis(
  x: Tensor,
  { starts, indices, weights, isIdentity }: ResizeTable,
  axis: number,
): Tensor {
  if (isIdentity) return x;
  const [size, entries] = [x.dims[axis], starts.length - 1];
  const values = floatsOf(x);
  const [y, sums] = newFloatTensor("float64", x.dims.with(axis, entries));
  const inner = sizeOf(x.dims, axis + 1);
  for (let slice = 0; slice * inner < sums.length; slice++) {
    const [outer, entry] = [Math.floor(slice / entries), slice % entries];
    for (let tap = starts[entry]; tap < starts[entry + 1]; tap++) {
      const [from, weight] = [(outer * size + indices[tap]) * inner, weights[tap]];
      for (let offset = 0; offset < inner; offset++) {
        sums[slice * inner + offset] += weight * values[from + offset];
      }
    }
  }
  return y;
}

/** Integers are rounded to the nearest, and saturate where a cubic overshoots. */
function blend(x: Tensor, tables: readonly ResizeTable[], dims: Dims): Tensor {
  const sums = tables.reduce(blendAxis, cast(x, "float64")).data as Float64Array;
  if (isFloat(x.type)) return fromSums(x.type, sums, dims);
  const [least, greatest] = limitsOf(x.type).map(Number);
  const rounded = sums.map((sum) => clamp(roundHalfToEven(sum), least, greatest));
  return fromSums(x.type, rounded, dims);
}

export const resizeKernels = [
  kernel(
    Resize,
    ([x, ...targets], attributes, [dims]) => {
      const [filler] = elementsOf(
        cast(new Tensor("float64", [attributes.extrapolation_value]), x.type),
      );
      if (sizeOf(dims) === 0) return [pickEntries(x, dims, () => -1, filler)];
      const tables = resizeGeometry(x.dims, targets, attributes).map((axis) =>
        resizeTable(axis, attributes),
      );
      const isInside = (axis: number, entry: number) =>
        tables[axis].starts[entry] < tables[axis].starts[entry + 1];
      if (attributes.mode === "nearest") {
        const nearest = (axis: number, entry: number) =>
          tables[axis].indices[tables[axis].starts[entry]];
        return [
          pickEntries(
            x,
            dims,
            (axis, entry) => (isInside(axis, entry) ? nearest(axis, entry) : -1),
            filler,
          ),
        ];
      }
      const blended = blend(x, tables, dims);
      if (attributes.coordinate_transformation_mode !== "tf_crop_and_resize") return [blended];
      return [
        pickEntries(blended, dims, (axis, entry) => (isInside(axis, entry) ? entry : -1), filler),
      ];
    },
    (node) => {
      const { kind } = DATA_TYPES[node.inputs[0].type as DataType];
      const canBlend = node.attributes.mode === "nearest" || (kind !== "string" && kind !== "bool");
      return canBlend
        ? undefined
        : `${describeInput(node, 0)}, which only mode "nearest" can resize`;
    },
  ),
];
