import { SardonyxError } from "@sardonyx/core";
import { fromBytes } from "@sardonyx/core/plugin";
import { identifyMistake } from "@sardonyx/onnx-loader/proto";
import { type Header, readHeader } from "./header.ts";
import { likelyCause } from "./likely-cause.ts";
import type { Network } from "./network.ts";

export interface Weights {
  /** One array for each layer. */
  readonly byLayer: readonly Float32Array[];
  readonly header: Header;
}

const FLOAT_BYTES = Float32Array.BYTES_PER_ELEMENT;

function bytesText(count: number): string {
  return `${count.toLocaleString("en")} bytes`;
}

function whereBytesEnd({ layers }: Network, headerLength: number, fileLength: number): string {
  if (fileLength < headerLength) return "The bytes run out in the header.";
  let start = headerLength;
  for (const { section, weightCount } of layers) {
    const length = weightCount * FLOAT_BYTES;
    if (start + length > fileLength) {
      const shortage = `which needs ${bytesText(length)} and gets ${bytesText(fileLength - start)}`;
      return `The bytes run out in ${section.describe()}, ${shortage}.`;
    }
    start += length;
  }
  const last = layers.findLast(({ weightCount }) => weightCount > 0);
  return `${bytesText(fileLength - start)} are left over after ${last?.section.describe() ?? "the header"}.`;
}

function mismatch(network: Network, bytes: Uint8Array, headerLength: number): string {
  const expected = headerLength + network.weightCount * FLOAT_BYTES;
  const sizes = `the cfg needs ${bytesText(expected)}, but the weights file has ${bytesText(bytes.length)}`;
  const mistake = identifyMistake(bytes);
  if (mistake) return `These are not Darknet weights: ${sizes}. That file is ${mistake}.`;
  const place = whereBytesEnd(network, headerLength, bytes.length);
  const cause = likelyCause(network, (bytes.length - headerLength) / FLOAT_BYTES);
  return `The weights do not match the cfg: ${sizes}.\n${place}\n${cause}`;
}

/** Nothing in the file says what its floats are for, so its length is the only check there is. */
export function splitWeights(network: Network, bytes: Uint8Array): Weights {
  const header = readHeader(bytes);
  if (bytes.length !== header.length + network.weightCount * FLOAT_BYTES) {
    throw new SardonyxError("INVALID_MODEL", mismatch(network, bytes, header.length));
  }
  const floats = fromBytes("float32", bytes.subarray(header.length), [network.weightCount])
    .data as Float32Array;
  let end = 0;
  const byLayer = network.layers.map(({ weightCount }) => {
    end += weightCount;
    return floats.subarray(end - weightCount, end);
  });
  return { byLayer, header };
}
