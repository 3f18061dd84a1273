/**
 * Float16Array, for programs whose TypeScript library has it. Naming it would make `data` an `any`
 * for the others.
 */
type Float16ArrayIfKnown = typeof globalThis extends { Float16Array: { prototype: infer Array } }
  ? Array
  : never;

/** The array that `Tensor.data` is, for each element type. */
export interface DataOf {
  float32: Float32Array;
  uint8: Uint8Array;
  int8: Int8Array;
  uint16: Uint16Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  string: string[];
  bool: Uint8Array;
  float16: Float16ArrayIfKnown | Uint16Array;
  float64: Float64Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bfloat16: Uint16Array;
  float8e4m3fn: Uint8Array;
  float8e4m3fnuz: Uint8Array;
  float8e5m2: Uint8Array;
  float8e5m2fnuz: Uint8Array;
  uint4: Uint8Array;
  int4: Uint8Array;
  float4e2m1: Uint8Array;
  float8e8m0: Uint8Array;
  uint2: Uint8Array;
  int2: Uint8Array;
}

export type DataType = keyof DataOf;
export type TensorData = DataOf[DataType];
export type NumericData = Exclude<TensorData, string[]>;

/**
 * The type of any value in a graph, such as `float32`, `sequence<int64>` or `map<string,float32>`.
 */
export type ValueType = DataType | `sequence<${string}>` | `optional<${string}>` | `map<${string}>`;

export interface StorageConstructor {
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
  new (length: number): NumericData;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): NumericData;
}

interface DataTypeInfo {
  /** Its number in ONNX's `TensorProto.DataType`. */
  readonly code: number;
  readonly bits: number;
  readonly kind: "float" | "signed" | "unsigned" | "bool" | "string";
  /**
   * Floats of under 32 bits are stored as their bit patterns. Strings have no storage but an array.
   */
  readonly Storage?: StorageConstructor;
}

export const DATA_TYPES: Readonly<Record<DataType, DataTypeInfo>> = {
  float32: { code: 1, bits: 32, kind: "float", Storage: Float32Array },
  uint8: { code: 2, bits: 8, kind: "unsigned", Storage: Uint8Array },
  int8: { code: 3, bits: 8, kind: "signed", Storage: Int8Array },
  uint16: { code: 4, bits: 16, kind: "unsigned", Storage: Uint16Array },
  int16: { code: 5, bits: 16, kind: "signed", Storage: Int16Array },
  int32: { code: 6, bits: 32, kind: "signed", Storage: Int32Array },
  int64: { code: 7, bits: 64, kind: "signed", Storage: BigInt64Array },
  string: { code: 8, bits: 64, kind: "string" },
  bool: { code: 9, bits: 8, kind: "bool", Storage: Uint8Array },
  float16: { code: 10, bits: 16, kind: "float", Storage: Uint16Array },
  float64: { code: 11, bits: 64, kind: "float", Storage: Float64Array },
  uint32: { code: 12, bits: 32, kind: "unsigned", Storage: Uint32Array },
  uint64: { code: 13, bits: 64, kind: "unsigned", Storage: BigUint64Array },
  bfloat16: { code: 16, bits: 16, kind: "float", Storage: Uint16Array },
  float8e4m3fn: { code: 17, bits: 8, kind: "float", Storage: Uint8Array },
  float8e4m3fnuz: { code: 18, bits: 8, kind: "float", Storage: Uint8Array },
  float8e5m2: { code: 19, bits: 8, kind: "float", Storage: Uint8Array },
  float8e5m2fnuz: { code: 20, bits: 8, kind: "float", Storage: Uint8Array },
  uint4: { code: 21, bits: 4, kind: "unsigned", Storage: Uint8Array },
  int4: { code: 22, bits: 4, kind: "signed", Storage: Uint8Array },
  float4e2m1: { code: 23, bits: 4, kind: "float", Storage: Uint8Array },
  float8e8m0: { code: 24, bits: 8, kind: "float", Storage: Uint8Array },
  uint2: { code: 25, bits: 2, kind: "unsigned", Storage: Uint8Array },
  int2: { code: 26, bits: 2, kind: "signed", Storage: Uint8Array },
};

export const ALL_DATA_TYPES = Object.keys(DATA_TYPES) as readonly DataType[];

export function isDataType(type: unknown): type is DataType {
  return typeof type === "string" && Object.hasOwn(DATA_TYPES, type);
}

export function dataTypeOfCode(code: number): DataType | undefined {
  return ALL_DATA_TYPES.find((type) => DATA_TYPES[type].code === code);
}

export function isFloat(type: DataType): boolean {
  return DATA_TYPES[type].kind === "float";
}

export function isBigInteger(type: DataType): type is "int64" | "uint64" {
  return type === "int64" || type === "uint64";
}

export function byteLengthOf(type: DataType, size: number): number {
  return Math.ceil((size * DATA_TYPES[type].bits) / 8);
}

/** The length of the array that holds `size` elements: less than `size` for the packed types. */
export function storageLengthOf(type: DataType, size: number): number {
  return DATA_TYPES[type].bits < 8 ? byteLengthOf(type, size) : size;
}

/** What a sequence or an optional holds. */
export function itemTypeOf(type: ValueType): ValueType {
  return type.slice(type.indexOf("<") + 1, -1) as ValueType;
}
