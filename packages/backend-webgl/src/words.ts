// On the GPU an element is one 32-bit word, or two if it has 64 bits, and a texel is four words.
// Narrow integers are extended, and narrow floats are their bit patterns.

import type { DataType, Tensor } from "@sardonyx/core";
import { isWide } from "@sardonyx/core/internal";
import {
  bytesOf,
  DATA_TYPES,
  type Dims,
  elementsOf,
  fromBytes,
  fromElements,
  newElements,
  sizeOf,
} from "@sardonyx/core/plugin";

export const TEXEL_WORDS = 4;
export const TEXEL_BYTES = 16;

export function texelsOf(type: DataType, elements: number): number {
  return Math.ceil((elements * (isWide(type) ? 2 : 1)) / TEXEL_WORDS);
}

/** It shares the tensor's memory where it can. */
export function wordsOf(tensor: Tensor): Uint32Array {
  if (DATA_TYPES[tensor.type].bits < 32) {
    return new Uint32Array(elementsOf<number>(tensor) as ArrayLike<number>);
  }
  const { buffer, byteOffset, byteLength } = bytesOf(tensor);
  return new Uint32Array(buffer, byteOffset, byteLength / 4);
}

/** `words` may be longer than the tensor, whose buffer is not. */
export function fromWords(type: DataType, words: Uint32Array, dims: Dims): Tensor {
  const { bits } = DATA_TYPES[type];
  const size = sizeOf(dims);
  if (bits >= 32) {
    const length = (size * bits) / 32;
    return fromBytes(
      type,
      new Uint8Array((length === words.length ? words : words.slice(0, length)).buffer),
      dims,
    );
  }
  const elements = newElements(type, size) as Uint8Array;
  elements.set(words.subarray(0, size));
  return fromElements(type, elements, dims);
}
