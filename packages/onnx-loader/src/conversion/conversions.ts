import type { DataType, Tensor } from "@sardonyx/core";
import { cast, DATA_TYPES, type Element, elementsOf, generate } from "@sardonyx/core/plugin";

export const CONVERSION_NAMES = [
  "int64-to-int32",
  "float16-to-float32",
  "float32-to-float16",
] as const;
export type ConversionName = (typeof CONVERSION_NAMES)[number];

export interface ConvertedTensor {
  /** Values that do not fit are clamped in it. */
  readonly tensor: Tensor;
  /** The first value that does not fit. */
  readonly misfit?: Element;
  /** How many values are so small that they became 0. */
  readonly zeroed?: number;
}

export interface Conversion {
  readonly name: ConversionName;
  readonly source: DataType;
  readonly target: DataType;
  /** The numbers that ONNX has for those types. */
  readonly from: number;
  readonly to: number;
  convert(tensor: Tensor): ConvertedTensor;
}

const [LEAST_INT32, LARGEST_INT32] = [-(2 ** 31), 2 ** 31 - 1];
const LARGEST_FLOAT16 = 65504;
/** From here on, a value rounds to an infinity. */
const FLOAT16_OVERFLOW = 65520;
/** Up to here, a value rounds to 0. */
const FLOAT16_UNDERFLOW = 2 ** -25;

function narrowIntegers(tensor: Tensor): ConvertedTensor {
  const values = elementsOf<bigint>(tensor);
  let misfit: bigint | undefined;
  const narrowed = generate("int32", tensor.dims, (index) => {
    const value = Number(values[index]);
    const clamped = Math.min(Math.max(value, LEAST_INT32), LARGEST_INT32);
    if (clamped !== value) misfit ??= values[index];
    return clamped;
  });
  return { tensor: narrowed, misfit };
}

function narrowFloats(tensor: Tensor): ConvertedTensor {
  const values = elementsOf<number>(tensor);
  let misfit: number | undefined;
  let zeroed = 0;
  const clamped = generate("float32", tensor.dims, (index) => {
    const value = values[index];
    const size = Math.abs(value);
    if (size > 0 && size <= FLOAT16_UNDERFLOW) zeroed++;
    if (size < FLOAT16_OVERFLOW || !Number.isFinite(value)) return value;
    misfit ??= value;
    return Math.sign(value) * LARGEST_FLOAT16;
  });
  return { tensor: cast(clamped, "float16"), misfit, zeroed };
}

const WAYS: Readonly<Record<ConversionName, Pick<Conversion, "source" | "target" | "convert">>> = {
  "int64-to-int32": { source: "int64", target: "int32", convert: narrowIntegers },
  "float16-to-float32": {
    source: "float16",
    target: "float32",
    convert: (tensor) => ({ tensor: cast(tensor, "float32") }),
  },
  "float32-to-float16": { source: "float32", target: "float16", convert: narrowFloats },
};

export function conversionOf(name: ConversionName): Conversion {
  const way = WAYS[name];
  return { name, ...way, from: DATA_TYPES[way.source].code, to: DATA_TYPES[way.target].code };
}
