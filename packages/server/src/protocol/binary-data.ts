// A tensor's elements in Triton's binary tensor extension: little-endian, and each string after its length.

import { Tensor } from "@sardonyx/core";
import { byteLengthOf, bytesOf, type Dims, formatDims, fromBytes, sizeOf } from "@sardonyx/core/plugin";
import { badRequest } from "../refusal.ts";
import { type Port, titleOf } from "./signature.ts";

/** The header that says where the JSON ends and the binary data begins. */
export const JSON_LENGTH_HEADER = "inference-header-content-length";

const PREFIX_BYTES = 4;

export function decodeStrings(elements: readonly Uint8Array[], port: Port): string[] {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  return elements.map((element, index) => {
    try {
      return decoder.decode(element);
    } catch {
      throw badRequest(`Element ${index} of ${titleOf(port, false)} is not UTF-8, which ONNX strings are.`);
    }
  });
}

function readStrings(bytes: Uint8Array, shape: Dims, port: Port): Tensor {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const size = sizeOf(shape);
  const elements: Uint8Array[] = [];
  let offset = 0;
  while (elements.length < size && offset + PREFIX_BYTES <= bytes.length) {
    const start = offset + PREFIX_BYTES;
    offset = start + view.getUint32(offset, true);
    elements.push(bytes.subarray(start, offset));
  }
  if (elements.length !== size || offset !== bytes.length) {
    const problem = `its ${bytes.length} bytes are not ${size} strings, each after its length in ${PREFIX_BYTES} bytes`;
    throw badRequest(`${titleOf(port)} has shape ${formatDims(shape)}, but ${problem}.`);
  }
  return new Tensor("string", decodeStrings(elements, port), shape);
}

export function readBinaryData(bytes: Uint8Array, shape: Dims, port: Port): Tensor {
  const { type, datatype } = port;
  if (type === "string") return readStrings(bytes, shape, port);
  const needed = byteLengthOf(type, sizeOf(shape));
  if (bytes.length !== needed) {
    const problem = `is ${datatype} of shape ${formatDims(shape)}, which takes ${needed} bytes, not ${bytes.length}`;
    throw badRequest(`${titleOf(port)} ${problem}.`);
  }
  if (type === "bool" && bytes.some((byte) => byte > 1)) {
    throw badRequest(`${titleOf(port)} is BOOL, so each of its bytes must be 0 or 1.`);
  }
  return fromBytes(type, bytes, shape);
}

export function writeBinaryData(tensor: Tensor): Uint8Array {
  if (!Array.isArray(tensor.data)) return bytesOf(tensor);
  const encoder = new TextEncoder();
  const elements = tensor.data.map((text) => encoder.encode(text));
  const bytes = new Uint8Array(elements.reduce((total, element) => total + PREFIX_BYTES + element.length, 0));
  const view = new DataView(bytes.buffer);
  let offset = 0;
  for (const element of elements) {
    view.setUint32(offset, element.length, true);
    bytes.set(element, offset + PREFIX_BYTES);
    offset += PREFIX_BYTES + element.length;
  }
  return bytes;
}
