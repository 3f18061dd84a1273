// Writes a chain of products whose weights fill one data file, and computes its answer in float64
// on the way.

import { closeSync, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { Tensor } from "@sardonyx/core";
import {
  encodeModelProto,
  makeModel,
  makeNode,
  makeTensor,
  makeValueInfo,
  onnx,
} from "@sardonyx/onnx-loader/proto";

const WIDTH = 8192;
const MATRIX_BYTES = 4 * WIDTH * WIDTH;
const DATA_FILE = "model.onnx.data";
/** Uniform weights of this range keep the length of a vector. */
const RANGE = Math.sqrt(3 / WIDTH);

export interface LargeModel {
  readonly path: string;
  readonly bytes: number;
  readonly input: number[];
  readonly expected: number[];
}

/** Xorshift, from -1 to 1. */
function randomNumbers(): () => number {
  let state = 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state / 2 ** 31;
  };
}

function weightOf(layer: number): onnx.TensorProto {
  const entries = Object.entries({
    location: DATA_FILE,
    offset: layer * MATRIX_BYTES,
    length: MATRIX_BYTES,
  });
  // The messages have their own type for 64-bit integers.
  const [side] = makeTensor(new Tensor(new Uint8Array(WIDTH))).dims;
  return new onnx.TensorProto({
    name: `w${layer}`,
    dataType: onnx.TensorProto.DataType.FLOAT,
    dims: [side, side],
    dataLocation: onnx.TensorProto.DataLocation.EXTERNAL,
    externalData: entries.map(
      ([key, value]) => new onnx.StringStringEntryProto({ key, value: String(value) }),
    ),
  });
}

/** Writes one matrix, and returns its product with `x`. */
function writeLayer(
  file: number,
  x: Float64Array,
  isTransposed: boolean,
  random: () => number,
): Float64Array {
  const y = new Float64Array(WIDTH);
  const row = new Float32Array(WIDTH);
  for (let outer = 0; outer < WIDTH; outer++) {
    for (let inner = 0; inner < WIDTH; inner++) row[inner] = RANGE * random();
    if (isTransposed) for (let inner = 0; inner < WIDTH; inner++) y[outer] += x[inner] * row[inner];
    else for (let inner = 0; inner < WIDTH; inner++) y[inner] += x[outer] * row[inner];
    if (writeSync(file, row) !== row.byteLength) throw new Error("The disk is full.");
  }
  return y;
}

/** Every other matrix is stored transposed, since the two are cut into pieces in different ways. */
export function writeLargeModel(folder: string, leastBytes: number): LargeModel {
  const layers = Array.from({ length: Math.ceil(leastBytes / MATRIX_BYTES) }, (_, layer) => layer);
  const random = randomNumbers();
  const input = Array.from(Float32Array.from({ length: WIDTH }, random));
  const file = openSync(join(folder, DATA_FILE), "w");
  let vector: Float64Array = Float64Array.from(input);
  for (const layer of layers) vector = writeLayer(file, vector, layer % 2 === 1, random);
  closeSync(file);

  const graph = new onnx.GraphProto({
    input: [makeValueInfo("x0", "float32", [1, WIDTH])],
    output: [makeValueInfo(`x${layers.length}`, "float32", [1, WIDTH])],
    initializer: layers.map(weightOf),
    node: layers.map((layer) =>
      makeNode("Gemm", [`x${layer}`, `w${layer}`], [`x${layer + 1}`], { transB: layer % 2 }),
    ),
  });
  const path = join(folder, "model.onnx");
  writeFileSync(
    path,
    encodeModelProto(
      makeModel(graph, { irVersion: 10, opsets: { "": 21 }, producer: "", props: {} }),
    ),
  );
  return { path, bytes: layers.length * MATRIX_BYTES, input, expected: Array.from(vector) };
}
