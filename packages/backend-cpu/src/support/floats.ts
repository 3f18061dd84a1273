import { type DataType, Tensor } from "@sardonyx/core";
import { cast, type Dims, newElements, sizeOf } from "@sardonyx/core/plugin";

/** The only floats that arithmetic meets: core widens float16 and bfloat16. */
export type Floats = Float32Array | Float64Array;

export function floatsOf(tensor: Tensor): Floats {
  return tensor.data as Floats;
}

export function newFloats(type: DataType, size: number): Floats {
  return newElements(type, size) as Floats;
}

/** Rounds as arithmetic in a type does, for results that decide an index or a count. */
export function roundingOf(type: DataType): (value: number) => number {
  return type === "float32" ? Math.fround : (value) => value;
}

/** Zeros to accumulate in. */
export function newSums(size: number): Float64Array {
  return newElements("float64", size) as Float64Array;
}

/** A float32 or float64 tensor of zeros, and its data. */
export function newFloatTensor(type: DataType, dims: Dims): [Tensor, Floats] {
  const data = newFloats(type, sizeOf(dims));
  return [new Tensor(type, data, dims), data];
}

/** Rounds what was accumulated to a type, as Cast does. */
export function fromSums(type: DataType, sums: Float64Array, dims: Dims): Tensor {
  if (type !== "float32") return cast(new Tensor("float64", sums, dims), type);
  const [tensor, data] = newFloatTensor(type, dims);
  data.set(sums);
  return tensor;
}
