import { SardonyxError } from "../errors.ts";
import {
  byteLengthOf,
  DATA_TYPES,
  type DataType,
  type NumericData,
  type StorageConstructor,
  storageLengthOf,
  type TensorData,
} from "./data-types.ts";
import { type Dims, formatDims, sizeOf } from "./dims.ts";
import { Tensor } from "./tensor.ts";

export type Element = number | bigint | string;

/**
 * One array entry per element, whatever the type: packed types are unpacked (signed ones with their
 * sign), and narrow floats are bit patterns. Code that only moves elements needs to know no more.
 */
export interface Elements<E extends Element = Element> {
  readonly length: number;
  [index: number]: E;
  [Symbol.iterator](): Iterator<E>;
  fill(value: E, start?: number, end?: number): unknown;
}

const MAX_STRINGS = 2 ** 26;

/** Zeros or empty strings. */
export function newElements<E extends Element = Element>(
  type: DataType,
  size: number,
): Elements<E> {
  const { Storage, bits, kind } = DATA_TYPES[type];
  try {
    if (Storage) {
      return new (bits < 8 && kind === "signed" ? Int8Array : Storage)(
        size,
      ) as unknown as Elements<E>;
    }
    if (size <= MAX_STRINGS) return new Array(size).fill("");
  } catch {
    // The host's RangeError names neither the type nor the size.
  }
  throw new SardonyxError(
    "OUT_OF_MEMORY",
    `There is no room for a ${type} tensor of ${size} elements.`,
  );
}

/** Shares the tensor's memory, unless the type is packed. */
export function elementsOf<E extends Element = Element>({ type, data, size }: Tensor): Elements<E> {
  const { bits, kind } = DATA_TYPES[type];
  const array = data as NumericData;
  if (type === "float16") {
    return new Uint16Array(array.buffer, array.byteOffset, size) as unknown as Elements<E>;
  }
  if (bits >= 8) return data as unknown as Elements<E>;
  const unpacked = newElements<number>(type, size);
  for (let index = 0; index < size; index++) {
    const atTop =
      (array[Math.floor((index * bits) / 8)] as number) << (32 - bits - ((index * bits) % 8));
    unpacked[index] = kind === "signed" ? atTop >> (32 - bits) : atTop >>> (32 - bits);
  }
  return unpacked as Elements<E>;
}

/** The inverse of `elementsOf`, for an array that `newElements` made. */
export function fromElements(type: DataType, elements: Elements, dims: Dims): Tensor {
  const { bits } = DATA_TYPES[type];
  if (bits >= 8) return new Tensor(type, elements as TensorData, dims);
  const packed = new Uint8Array(byteLengthOf(type, elements.length));
  for (let index = 0; index < elements.length; index++) {
    const field = (elements[index] as number) & ((1 << bits) - 1);
    packed[Math.floor((index * bits) / 8)] |= field << ((index * bits) % 8);
  }
  return new Tensor(type, packed, dims);
}

/** Below this, a loop is quicker than making a view to copy from. */
const SHORTEST_BULK_COPY = 32;

export function copyRun(
  to: Elements,
  start: number,
  from: Elements,
  first: number,
  length: number,
): void {
  if (length >= SHORTEST_BULK_COPY && !Array.isArray(to)) {
    (to as Uint8Array).set((from as Uint8Array).subarray(first, first + length), start);
  } else for (let index = 0; index < length; index++) to[start + index] = from[first + index];
}

/** A tensor whose element at each flat index is what `element` returns. */
export function generate(type: DataType, dims: Dims, element: (index: number) => Element): Tensor {
  const elements = newElements(type, sizeOf(dims));
  for (let index = 0; index < elements.length; index++) elements[index] = element(index);
  return fromElements(type, elements, dims);
}

/**
 * The values of an integer, float32 or float64 tensor. It rounds beyond 2^53, so it is for sizes
 * and indices.
 */
export function numbersOf(tensor: Tensor): number[] {
  const elements = elementsOf(tensor);
  const numbers = new Array<number>(elements.length);
  for (let index = 0; index < numbers.length; index++) numbers[index] = Number(elements[index]);
  return numbers;
}

export function bytesOf(tensor: Tensor): Uint8Array {
  const { buffer, byteOffset, byteLength } = tensor.data as NumericData;
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** Reads little-endian bytes. The tensor is a view of them where their alignment allows. */
export function fromBytes(type: DataType, bytes: Uint8Array, dims: Dims): Tensor {
  const Storage = DATA_TYPES[type].Storage as StorageConstructor;
  const size = sizeOf(dims);
  if (bytes.length !== byteLengthOf(type, size)) {
    const problem = `${type}${formatDims(dims)} takes ${byteLengthOf(type, size)} bytes, not ${bytes.length}.`;
    throw new SardonyxError("INVALID_ARGUMENT", problem);
  }
  const aligned =
    bytes.byteOffset % Storage.BYTES_PER_ELEMENT === 0 ? bytes : new Uint8Array(bytes);
  return new Tensor(
    type,
    new Storage(aligned.buffer, aligned.byteOffset, storageLengthOf(type, size)),
    dims,
  );
}

export function copyOf(tensor: Tensor): Tensor {
  if (Array.isArray(tensor.data)) return new Tensor(tensor.type, tensor.data.slice(), tensor.dims);
  // Its data has either of two classes.
  if (tensor.type === "float16") {
    return fromBytes(tensor.type, bytesOf(tensor).slice(), tensor.dims);
  }
  const Storage = DATA_TYPES[tensor.type].Storage as unknown as Uint8ArrayConstructor;
  return new Tensor(tensor.type, new Storage(tensor.data as Uint8Array), tensor.dims);
}
