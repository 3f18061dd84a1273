import { SardonyxError } from "@sardonyx/core";
import { fromBytes } from "@sardonyx/core/plugin";
import { identifyMistake } from "@sardonyx/onnx-loader/proto";
import { likelyCause } from "./likely-cause.ts";
import type { Network } from "./network.ts";

export interface Weights {
  /** One array for each layer. */
  readonly byLayer: readonly Float32Array[];
  /** Whether `[connected]` weights are [in][out]. */
  readonly isTransposed: boolean;
}

const FLOAT_BYTES = Float32Array.BYTES_PER_ELEMENT;
const VERSION_BYTES = 12;

function bytesText(count: number): string {
  return `${count.toLocaleString("en")} bytes`;
}

/** After the version comes the count of images seen, which has had 64 bits since version 0.2. */
function readHeader(bytes: Uint8Array): { length: number; isTransposed: boolean } {
  if (bytes.length < VERSION_BYTES) return { length: VERSION_BYTES + 8, isTransposed: false };
  const view = new DataView(bytes.buffer, bytes.byteOffset, VERSION_BYTES);
  const [major, minor] = [view.getInt32(0, true), view.getInt32(4, true)];
  return { length: VERSION_BYTES + (major * 10 + minor >= 2 ? 8 : 4), isTransposed: major > 1000 || minor > 1000 };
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
  const { length, isTransposed } = readHeader(bytes);
  if (bytes.length !== length + network.weightCount * FLOAT_BYTES) {
    throw new SardonyxError("INVALID_MODEL", mismatch(network, bytes, length));
  }
  const floats = fromBytes("float32", bytes.subarray(length), [network.weightCount]).data as Float32Array;
  let end = 0;
  const byLayer = network.layers.map(({ weightCount }) => {
    end += weightCount;
    return floats.subarray(end - weightCount, end);
  });
  return { byLayer, isTransposed };
}
