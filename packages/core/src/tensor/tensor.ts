import { SardonyxError } from "../errors.ts";
import {
  ALL_DATA_TYPES,
  DATA_TYPES,
  type DataOf,
  type DataType,
  isBigInteger,
  isDataType,
  type StorageConstructor,
  storageLengthOf,
  type TensorData,
} from "./data-types.ts";
import { type Dims, formatDims, sizeOf } from "./dims.ts";
import { encoderOf } from "./narrow-floats.ts";

type PlainValues = readonly (number | bigint | boolean | string)[];

/** A tensor from any library. */
export interface TensorLike {
  readonly type: string;
  readonly data: ArrayBufferView | PlainValues;
  readonly dims: readonly number[];
}

/** A tensor, a sequence, a map, or an empty optional. */
export type HostValue =
  Tensor | HostValue[] | Map<string | bigint, HostValue | number | bigint | string> | null;

const TYPE_OF_ARRAY: Readonly<Record<string, DataType | undefined>> = {
  Float16Array: "float16",
  Float32Array: "float32",
  Float64Array: "float64",
  Int8Array: "int8",
  Int16Array: "int16",
  Int32Array: "int32",
  BigInt64Array: "int64",
  Uint8Array: "uint8",
  Uint8ClampedArray: "uint8",
  Uint16Array: "uint16",
  Uint32Array: "uint32",
  BigUint64Array: "uint64",
};

/**
 * A typed, row-major array of any rank. It keeps the typed array that it is given, without a copy.
 */
export class Tensor<T extends DataType = DataType> {
  readonly type: T;
  readonly data: DataOf[T];
  readonly dims: Dims;
  /** The number of elements. */
  readonly size: number;

  constructor(type: T, data: DataOf[T] | Uint8ClampedArray | PlainValues, dims?: Dims);
  constructor(data: DataOf[T] | readonly boolean[], dims?: Dims);
  constructor(first: unknown, second?: unknown, third?: unknown) {
    const [type, data, dims] =
      typeof first === "string" ? [first, second, third] : [typeOfData(first), first, second];
    if (!isDataType(type)) {
      throw invalid(`type "${type}" is unknown. The types are ${ALL_DATA_TYPES.join(", ")}`);
    }
    this.type = type as T;
    this.data = adoptData(type, data) as DataOf[T];
    this.dims = dims === undefined ? [this.data.length] : adoptDims(dims);
    this.size = sizeOf(this.dims);
    const length = storageLengthOf(type, this.size);
    if (this.data.length !== length) {
      throw invalid(
        `dims ${formatDims(this.dims)} need data of length ${length}, not ${this.data.length}`,
      );
    }
  }

  /** The same data under other dims. */
  reshape(dims: Dims): Tensor<T> {
    return new Tensor(this.type, this.data, dims);
  }
}

function invalid(problem: string): SardonyxError {
  return new SardonyxError("INVALID_ARGUMENT", `A tensor's ${problem}.`);
}

/** Unlike `instanceof`, this also knows the arrays of other realms (iframes, `node:vm`). */
function kindOf(data: unknown): string {
  if (ArrayBuffer.isView(data)) return (data as Uint8Array)[Symbol.toStringTag];
  return Array.isArray(data) ? "array" : typeof data;
}

function typeOfData(data: unknown): DataType {
  if (Array.isArray(data) && typeof data[0] === "string") return "string";
  if (Array.isArray(data) && typeof data[0] === "boolean") return "bool";
  const type = TYPE_OF_ARRAY[kindOf(data)];
  if (!type) {
    throw invalid('type cannot be told from this data. Name it: new Tensor("float32", data, dims)');
  }
  return type;
}

function adoptDims(dims: unknown): Dims {
  if (Array.isArray(dims) && dims.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    return dims.slice();
  }
  throw invalid(
    `dims must be an array of whole numbers from 0 up, not ${Array.isArray(dims) ? `[${dims}]` : dims}`,
  );
}

function adoptData(type: DataType, data: unknown): TensorData {
  const { Storage, bits } = DATA_TYPES[type];
  if (!Storage) {
    if (Array.isArray(data) && data.every((item) => typeof item === "string")) return data;
    throw invalid("data must be an array of strings for type string");
  }
  const array = Array.isArray(data) ? fromPlainValues(type, Storage, data) : (data as Uint8Array);
  const Exposed = type === "float16" && typeof Float16Array === "function" ? Float16Array : Storage;
  if (array instanceof Exposed) return array;
  const kind = kindOf(array);
  const hasSameBits =
    kind === Storage.name || TYPE_OF_ARRAY[kind] === type || (bits < 8 && kind === "Int8Array");
  if (!hasSameBits) throw invalid(`data must be ${Storage.name} for type ${type}, not ${kind}`);
  return new (Exposed as StorageConstructor)(array.buffer, array.byteOffset, array.length);
}

function fromPlainValues(
  type: DataType,
  Storage: StorageConstructor,
  values: readonly unknown[],
): Uint8Array {
  const convert = converterOf(type);
  const array = new Storage(values.length) as Uint8Array;
  for (const [index, value] of values.entries()) {
    const isNumeric =
      typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";
    const isFractional = typeof value === "number" && !Number.isInteger(value);
    if (!isNumeric || (isBigInteger(type) && isFractional)) {
      throw invalid(
        `data must be a flat array of ${type} values, but element ${index} is ${kindOf(value)} ${value}`,
      );
    }
    array[index] = convert(value) as number;
  }
  return array;
}

function converterOf(type: DataType): (value: number | bigint | boolean) => number | bigint {
  if (isBigInteger(type)) return BigInt;
  if (type === "bool") return (value) => (value ? 1 : 0);
  if (DATA_TYPES[type].kind !== "float" || DATA_TYPES[type].bits >= 32) return Number;
  const encode = encoderOf(type);
  if (DATA_TYPES[type].bits < 8) throw invalid(`data must be a packed Uint8Array for type ${type}`);
  return (value) => encode(Number(value));
}
