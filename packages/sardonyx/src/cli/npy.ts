// NumPy's .npy format: a magic string, a version, the length of a header, a Python dict as the
// header, and the data.

import { type DataType, Tensor } from "@sardonyx/core";
import {
  bytesOf,
  cast,
  DATA_TYPES,
  type Dims,
  formatDims,
  fromBytes,
  isFloat,
  quote,
  readStrided,
  sizeOf,
  stridesOf,
} from "@sardonyx/core/plugin";
import { invalid } from "../invalid.ts";

const MAGIC = [0x93, ...new TextEncoder().encode("NUMPY")];
const LENGTH_OFFSET = MAGIC.length + 2;
const ALIGNMENT = 64;
const CODE_POINT_BYTES = 4;

const TYPES: Readonly<Record<string, DataType | undefined>> = {
  b1: "bool",
  i1: "int8",
  i2: "int16",
  i4: "int32",
  i8: "int64",
  u1: "uint8",
  u2: "uint16",
  u4: "uint32",
  u8: "uint64",
  f2: "float16",
  f4: "float32",
  f8: "float64",
};

export function isNpy(bytes: Uint8Array): boolean {
  return MAGIC.every((byte, index) => bytes[index] === byte);
}

function readHeader(bytes: Uint8Array): {
  dtype: string;
  isFortran: boolean;
  dims: Dims;
  data: Uint8Array;
} {
  if (!isNpy(bytes) || bytes.length < LENGTH_OFFSET + 4) throw invalid("It is not a .npy file.");
  const version = bytes[MAGIC.length];
  if (version < 1 || version > 3) {
    throw invalid(`It is in .npy format ${version}. Formats 1 to 3 can be read.`);
  }
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const start = LENGTH_OFFSET + (version === 1 ? 2 : 4);
  const end =
    start +
    (version === 1 ? view.getUint16(LENGTH_OFFSET, true) : view.getUint32(LENGTH_OFFSET, true));
  const header = new TextDecoder().decode(bytes.subarray(start, end));
  const field = (name: string, value: RegExp) => {
    const match = new RegExp(`['"]${name}['"]\\s*:\\s*${value.source}`).exec(header);
    if (!match) throw invalid(`Its .npy header has no valid "${name}".`);
    return match[1];
  };
  return {
    dtype: field("descr", /['"]?([^'"[]+|\[.*\])/),
    isFortran: field("fortran_order", /(True|False)/) === "True",
    // Python 2 wrote an L after long integers.
    dims: Array.from(field("shape", /\(([\dL,\s]*)\)/).match(/\d+/g) ?? [], Number),
    data: bytes.subarray(end),
  };
}

function swapBytes(data: Uint8Array, width: number): Uint8Array {
  return data.map((_, index) => data[index ^ (width - 1)]);
}

/** Strings are padded with zeros to one width. Kind U holds code points, and kind S bytes. */
function readStrings(data: Uint8Array, kind: string, width: number, dims: Dims): Tensor {
  const decode = (item: Uint8Array) =>
    kind === "S"
      ? new TextDecoder().decode(item)
      : Array.from(new Uint32Array(item.buffer), (point) => String.fromCodePoint(point)).join("");
  const strings = Array.from({ length: sizeOf(dims) }, (_, index) =>
    decode(new Uint8Array(data.subarray(index * width, (index + 1) * width))).replace(/\0+$/, ""),
  );
  return new Tensor("string", strings, dims);
}

export function decodeNpy(bytes: Uint8Array): Tensor {
  const { dtype, isFortran, dims, data } = readHeader(bytes);
  const [, order, kind, count] = /^([<>|=]?)([a-zA-Z])([1-9]\d*)$/.exec(dtype) ?? [];
  const type = kind === "U" || kind === "S" ? "string" : TYPES[kind + count];
  if (!type) {
    throw invalid(
      `Its dtype ${quote(dtype)} cannot be read. Save an array of booleans, integers, floats or strings.`,
    );
  }
  const width = Number(count) * (kind === "U" ? CODE_POINT_BYTES : 1);
  if (data.length !== width * sizeOf(dims)) {
    throw invalid(
      `It has ${data.length} bytes of data, but ${type}${formatDims(dims)} takes ${width * sizeOf(dims)}.`,
    );
  }
  const little =
    order === ">" && kind !== "S" ? swapBytes(data, kind === "U" ? CODE_POINT_BYTES : width) : data;
  const stored =
    type === "string" ? readStrings(little, kind, width, dims) : fromBytes(type, little, dims);
  if (!isFortran) return stored;
  return readStrided(stored, {
    dims,
    strides: stridesOf([...dims].reverse()).reverse(),
    offset: 0,
  });
}

function encodeData(tensor: Tensor): { dtype: string; data: Uint8Array } {
  if (Array.isArray(tensor.data)) {
    const items = tensor.data.map((text) =>
      Array.from(text, (character) => character.codePointAt(0) as number),
    );
    const width = items.reduce((longest, { length }) => Math.max(longest, length), 1);
    const points = new Uint32Array(items.length * width);
    for (const [index, item] of items.entries()) points.set(item, index * width);
    return { dtype: `<U${width}`, data: new Uint8Array(points.buffer) };
  }
  const code = Object.keys(TYPES).find((candidate) => TYPES[candidate] === tensor.type);
  if (code) return { dtype: (code.endsWith("1") ? "|" : "<") + code, data: bytesOf(tensor) };
  if (isFloat(tensor.type)) return encodeData(cast(tensor, "float32"));
  return encodeData(cast(tensor, DATA_TYPES[tensor.type].kind === "signed" ? "int8" : "uint8"));
}

/** The types that NumPy lacks are widened, exactly, to float32, int8 or uint8. */
export function encodeNpy(tensor: Tensor): Uint8Array {
  const { dtype, data } = encodeData(tensor);
  const shape = tensor.dims.join(", ") + (tensor.dims.length === 1 ? "," : "");
  const header = `{'descr': '${dtype}', 'fortran_order': False, 'shape': (${shape}), }`;
  const start = LENGTH_OFFSET + 2;
  const end = Math.ceil((start + header.length + 1) / ALIGNMENT) * ALIGNMENT;
  const bytes = new Uint8Array(end + data.length);
  bytes.set([...MAGIC, 1, 0]);
  new DataView(bytes.buffer).setUint16(LENGTH_OFFSET, end - start, true);
  bytes.set(new TextEncoder().encode(`${header.padEnd(end - start - 1)}\n`), start);
  bytes.set(data, end);
  return bytes;
}
