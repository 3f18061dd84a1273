import type { Tensor } from "@sardonyx/core";
import {
  byteLengthOf,
  DATA_TYPES,
  describeType,
  elementsOf,
  fromElements,
  newElements,
  numbersOf,
  sameDims,
} from "@sardonyx/core/plugin";
import { invalid, unsupported } from "../errors.ts";
import type { onnx } from "../generated/onnx.js";
import { describeTensor, type Layout, layoutOf, tensorOf } from "./tensor.ts";

const MOST_DENSE_BYTES = 2 ** 30;

/**
 * Makes sparse tensors dense. A few bytes can ask for any size, so all those of one file share a
 * limit.
 */
export class Densifier {
  #bytesLeft = MOST_DENSE_BYTES;

  densify({ values, indices, dims }: onnx.SparseTensorProto): Tensor {
    if (!values) throw invalid("A sparse tensor has no values.");
    const owner = describeTensor(values);
    const layout = layoutOf(values, dims);
    // Packed types take a byte for each element until they are packed.
    this.#bytesLeft -= Math.max(byteLengthOf(layout.type, layout.size), layout.size);
    if (this.#bytesLeft < 0) {
      throw unsupported(
        `${owner} is a sparse ${describeType(layout)}. Made dense, sparse tensors may take 1 GiB in all.`,
      );
    }
    const entries = elementsOf(tensorOf(values));
    const positions =
      entries.length > 0
        ? positionsOf(indices && tensorOf(indices), entries.length, layout, owner)
        : [];
    const dense = newElements(layout.type, layout.size);
    for (const [index, position] of positions.entries()) dense[position] = entries[index];
    return fromElements(layout.type, dense, layout.dims);
  }
}

/** Indices are either flat, or one row of coordinates for each value. */
function positionsOf(
  indices: Tensor | null,
  count: number,
  layout: Layout,
  owner: string,
): number[] {
  const bounds = indices?.dims.length === 1 ? [layout.size] : layout.dims;
  const fits =
    indices && (sameDims(indices.dims, [count]) || sameDims(indices.dims, [count, bounds.length]));
  if (!fits || DATA_TYPES[indices.type].kind !== "signed") {
    throw invalid(
      `${owner} is sparse, and needs an integer index for each of its ${count} values.`,
    );
  }
  const coordinates = numbersOf(indices);
  return Array.from({ length: count }, (_, row) =>
    bounds.reduce((position, bound, axis) => {
      const coordinate = coordinates[row * bounds.length + axis];
      if (coordinate >= 0 && coordinate < bound) return position * bound + coordinate;
      throw invalid(
        `${owner} is a sparse ${describeType(layout)}, and its index ${coordinate} is out of range.`,
      );
    }, 0),
  );
}
