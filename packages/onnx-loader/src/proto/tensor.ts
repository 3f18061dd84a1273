import { type DataType, Tensor } from "@sardonyx/core";
import {
  byteLengthOf,
  DATA_TYPES,
  describeType,
  fromBytes,
  quote,
  sizeOf,
} from "@sardonyx/core/plugin";
import type Long from "long";
import { invalid, unsupported } from "../errors.ts";
import { onnx } from "../generated/onnx.js";
import { bytesOfFloats } from "./reader.ts";
import { textOf } from "./scalars.ts";
import { dataTypeOf } from "./types.ts";

export interface Layout {
  readonly type: DataType;
  readonly dims: readonly number[];
  readonly size: number;
}

export function describeTensor({ name }: onnx.TensorProto): string {
  return name ? `Tensor ${quote(name)}` : "A tensor";
}

export function layoutOf(
  proto: onnx.TensorProto,
  declaredDims: readonly Long[] = proto.dims,
): Layout {
  const type = dataTypeOf(proto.dataType, describeTensor(proto));
  const dims = declaredDims.map((size) => size.toNumber());
  const size = sizeOf(dims);
  if (![...dims, size].every((count) => Number.isSafeInteger(count) && count >= 0)) {
    throw invalid(`${describeTensor(proto)} has impossible dims: ${quote(dims.join(", "))}.`);
  }
  return { type, dims, size };
}

/** It allocates only as much as the message really holds, whatever its dims say. */
export function tensorOf(proto: onnx.TensorProto): Tensor {
  if (proto.segment) {
    throw unsupported(`${describeTensor(proto)} is stored in segments, which is not supported.`);
  }
  if (proto.dataLocation === onnx.TensorProto.DataLocation.EXTERNAL) {
    throw unsupported(
      `${describeTensor(proto)} is stored in another file, which only a model may do.`,
    );
  }
  const { type, dims, size } = layoutOf(proto);
  const expectCount = (found: number, needed: number, unit: string) => {
    if (found === needed) return;
    const problem = `is ${describeType({ type, dims })}, which takes ${needed} ${unit}, but it has ${found}`;
    throw invalid(`${describeTensor(proto)} ${problem}.`);
  };

  if (type === "string") {
    expectCount(proto.stringData.length, size, "strings");
    return new Tensor(type, proto.stringData.map(textOf), dims);
  }
  const bytes = proto.rawData?.length ? proto.rawData : bytesOfTypedField(proto, type);
  expectCount(bytes.length, byteLengthOf(type, size), "bytes");
  // Kernels count on true being 1.
  const hasOddBooleans = type === "bool" && bytes.some((byte) => byte > 1);
  return fromBytes(type, hasOddBooleans ? bytes.map(Math.sign) : bytes, dims);
}

function bytesOfTypedField(proto: onnx.TensorProto, type: DataType): Uint8Array {
  const toBigInt = (value: Long) => value.toBigInt();
  switch (type) {
    case "float32":
      return bytesOfFloats(proto.floatData, Float32Array);
    case "float64":
      return bytesOfFloats(proto.doubleData, Float64Array);
    case "int64":
      return new Uint8Array(BigInt64Array.from(proto.int64Data, toBigInt).buffer);
    case "uint64":
      return new Uint8Array(BigUint64Array.from(proto.uint64Data, toBigInt).buffer);
    case "uint32":
      return new Uint8Array(Uint32Array.from(proto.uint64Data, (value) => value.low).buffer);
    case "bool":
      return Uint8Array.from(proto.int32Data, (value) => (value ? 1 : 0));
    default: {
      // An entry is a small integer, the bits of a narrow float, or one byte of a packed type.
      const { bits } = DATA_TYPES[type];
      const Entries = bits === 32 ? Uint32Array : bits === 16 ? Uint16Array : Uint8Array;
      return new Uint8Array(new Entries(proto.int32Data).buffer);
    }
  }
}
