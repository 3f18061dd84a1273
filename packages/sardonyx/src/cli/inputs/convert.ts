import {
  type DataType,
  type HostValue,
  Tensor,
  type ValueInfo,
  type ValueType,
} from "@sardonyx/core";
import { cast, isDataType, isFloat, positionOf, valuesOf } from "@sardonyx/core/plugin";
import { invalid } from "../../invalid.ts";

/** What a sequence, an optional or a map holds. */
export function innerType(type: ValueType): ValueType {
  return type.slice(type.indexOf("<") + 1, -1) as ValueType;
}

/** The type of an input, or of an optional input when it is given. */
export function givenType({ type = "float32" }: ValueInfo): ValueType {
  return type.startsWith("optional") ? innerType(type) : type;
}

/** Floats may round, but a value that an integer type cannot hold is an error. */
export function convert(tensor: Tensor, type: DataType): Tensor {
  if (tensor.type === type) return tensor;
  if (tensor.type === "string" || type === "string") {
    throw invalid(`It holds ${tensor.type}, not ${type}.`);
  }
  const converted = cast(tensor, type);
  if (isFloat(type)) return converted;
  const [before, after] = [valuesOf(tensor), valuesOf(converted)];
  for (let index = 0; index < before.length; index++) {
    // Unlike equality, this compares a number with a bigint by value.
    if (before[index] <= after[index] && before[index] >= after[index]) continue;
    throw invalid(
      `Element ${positionOf(index, tensor.dims)} is ${before[index]}, which ${type} cannot hold.`,
    );
  }
  return converted;
}

/**
 * Gives a tensor the input's type, and a batch axis if it lacks only that. The session checks the
 * rest.
 */
export function conform(value: HostValue, input: ValueInfo): HostValue {
  const type = givenType(input);
  if (!(value instanceof Tensor) || !isDataType(type)) return value;
  const [batch, ...itemDims] = input.dims ?? [];
  const isOneItem =
    (batch === 1 || typeof batch === "string") &&
    itemDims.length === value.dims.length &&
    itemDims.every((size, axis) => typeof size === "string" || size === value.dims[axis]);
  return convert(isOneItem ? value.reshape([1, ...value.dims]) : value, type);
}
