// A tensor's elements in Triton's binary tensor extension: little-endian, and each string after its
// length.

import { Tensor } from "@sardonyx/core";
import {
  byteLengthOf,
  bytesOf,
  type Dims,
  formatDims,
  fromBytes,
  nextTask,
  sizeOf,
} from "@sardonyx/core/plugin";
import { inTurns, joinInTurns } from "../bytes.ts";
import { badRequest } from "../refusal.ts";
import { type Port, titleOf } from "./signature.ts";

/** The header that says where the JSON ends and the binary data begins. */
export const JSON_LENGTH_HEADER = "inference-header-content-length";

const PREFIX_BYTES = 4;
/** Some milliseconds of work, after which the event loop gets a turn. */
const STRINGS_PER_TURN = 2 ** 13;
/** In UTF-8, for one UTF-16 code unit. */
const MOST_BYTES_PER_UNIT = 3;

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function decodeString(bytes: Uint8Array, index: number, port: Port): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw badRequest(
      `Element ${index} of ${titleOf(port, false)} is not UTF-8, which ONNX strings are.`,
    );
  }
}

/** It keeps no view of an element, which would take thirty times the bytes of a short one. */
async function readStrings(bytes: Uint8Array, shape: Dims, port: Port): Promise<Tensor> {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const size = sizeOf(shape);
  const strings: string[] = [];
  let offset = 0;
  while (strings.length < size && offset + PREFIX_BYTES <= bytes.length) {
    const start = offset + PREFIX_BYTES;
    offset = start + view.getUint32(offset, true);
    if (offset > bytes.length) break;
    strings.push(decodeString(bytes.subarray(start, offset), strings.length, port));
    if (strings.length % STRINGS_PER_TURN === 0) await nextTask();
  }
  if (strings.length !== size || offset !== bytes.length) {
    const problem = `its ${bytes.length} bytes are not ${size} strings, each after its length in ${PREFIX_BYTES} bytes`;
    throw badRequest(`${titleOf(port)} has shape ${formatDims(shape)}, but ${problem}.`);
  }
  return new Tensor("string", strings, shape);
}

async function checkBooleans(bytes: Uint8Array, port: Port): Promise<void> {
  for await (const piece of inTurns([bytes])) {
    let allBits = 0;
    for (let index = 0; index < piece.length; index++) allBits |= piece[index];
    if (allBits > 1) {
      throw badRequest(`${titleOf(port)} is BOOL, so each of its bytes must be 0 or 1.`);
    }
  }
}

export async function readBinaryData(bytes: Uint8Array, shape: Dims, port: Port): Promise<Tensor> {
  const { type, datatype } = port;
  if (type === "string") return readStrings(bytes, shape, port);
  const needed = byteLengthOf(type, sizeOf(shape));
  if (bytes.length !== needed) {
    const problem = `is ${datatype} of shape ${formatDims(shape)}, which takes ${needed} bytes, not ${bytes.length}`;
    throw badRequest(`${titleOf(port)} ${problem}.`);
  }
  if (type === "bool") await checkBooleans(bytes, port);
  // The JSON before the data has any length, and `fromBytes` would align the data in one turn.
  const isAligned = bytes.byteOffset % byteLengthOf(type, 1) === 0;
  return fromBytes(type, isAligned ? bytes : await joinInTurns([bytes]), shape);
}

export function writeBinaryData(tensor: Tensor): Uint8Array {
  if (!Array.isArray(tensor.data)) return bytesOf(tensor);
  const encoder = new TextEncoder();
  // The pages that stay unwritten take no memory.
  const room = tensor.data.reduce(
    (total, text) => total + PREFIX_BYTES + MOST_BYTES_PER_UNIT * text.length,
    0,
  );
  const bytes = new Uint8Array(room);
  const view = new DataView(bytes.buffer);
  let offset = 0;
  for (const text of tensor.data) {
    const { written } = encoder.encodeInto(text, bytes.subarray(offset + PREFIX_BYTES));
    view.setUint32(offset, written, true);
    offset += PREFIX_BYTES + written;
  }
  return bytes.subarray(0, offset);
}
