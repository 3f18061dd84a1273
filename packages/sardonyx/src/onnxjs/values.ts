// ONNX.js has four types, so int32 stands for every integer type, and float32 for every float type.

import {
  Tensor as CoreTensor,
  type DataType,
  type Feeds,
  type HostValue,
  SardonyxError,
  type TensorLike,
  type ValueInfo,
} from "@sardonyx/core";
import { cast, DATA_TYPES, isDataType, isFloat, quote, valuesOf } from "@sardonyx/core/plugin";
import { outputTensor, type Tensor } from "./tensor.ts";

/**
 * In the order of the model's inputs, by name, or the tensor alone where the model has one input.
 */
export type Inputs =
  | readonly TensorLike[]
  | ReadonlyMap<string, TensorLike>
  | Readonly<Record<string, TensorLike>>
  | TensorLike;

function standInFor(type: DataType): Tensor.Type {
  const { kind } = DATA_TYPES[type];
  if (kind === "signed" || kind === "unsigned") return "int32";
  return kind === "float" ? "float32" : kind;
}

/** An integer that does not fit would wrap around, so it is refused. */
function convert(tensor: CoreTensor, type: DataType, what: string): CoreTensor {
  if (tensor.type === type) return tensor;
  const converted = cast(tensor, type);
  if (isFloat(type)) return converted;
  const [before, after] = [valuesOf(tensor), valuesOf(converted)];
  for (let index = 0; index < tensor.size; index++) {
    if (Number(before[index]) === Number(after[index])) continue;
    throw new RangeError(
      `${what} holds ${before[index]}, which is no ${type}. Import from "sardonyx" for exact types.`,
    );
  }
  return converted;
}

function byName(given: Inputs, inputs: readonly ValueInfo[]): [string, TensorLike][] {
  if (typeof given !== "object" || given === null) {
    throw new TypeError("The inputs must be an array, a Map or an object of tensors.");
  }
  if (given instanceof Map) return [...given];
  const isBare = Array.isArray((given as Partial<TensorLike>).dims);
  if (!isBare && !Array.isArray(given)) return Object.entries(given);
  const tensors = [given].flat() as TensorLike[];
  if (tensors.length !== inputs.length) {
    const names = inputs.map(({ name }) => quote(name)).join(", ");
    throw new SardonyxError(
      "INVALID_FEED",
      `The model takes ${inputs.length} inputs (${names}), not ${tensors.length}.`,
    );
  }
  return inputs.map(({ name }, index) => [name, tensors[index]]);
}

export function toFeeds(given: Inputs, inputs: readonly ValueInfo[]): Feeds {
  const entries = byName(given, inputs).map(([name, tensor]) => {
    const type = inputs.find((input) => input.name === name)?.type;
    // Whatever is wrong with a feed, the session says it best.
    if (!isDataType(type) || tensor?.type === type || tensor?.type !== standInFor(type)) {
      return [name, tensor];
    }
    const standIn = new CoreTensor(standInFor(type), tensor.data as Tensor.DataType, tensor.dims);
    return [name, convert(standIn, type, `Input ${quote(name)}`)];
  });
  return Object.fromEntries(entries);
}

export function toOutput(name: string, value: HostValue): Tensor {
  if (!(value instanceof CoreTensor)) {
    const advice = 'Leave it out with the option "outputNames", or import from "sardonyx".';
    throw new SardonyxError(
      "UNSUPPORTED_MODEL",
      `Output ${quote(name)} is no tensor, which ONNX.js cannot return. ${advice}`,
    );
  }
  return outputTensor(
    convert(value, standInFor(value.type), `Output ${quote(name)}`) as CoreTensor<Tensor.Type>,
  );
}
