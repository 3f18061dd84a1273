import { byteLengthOf, bytesOf, dataTypeOfCode, sizeOf } from "@sardonyx/core/plugin";
import protobuf from "protobufjs/minimal.js";
import { unsupported } from "../errors.ts";
import { onnx as encoder } from "../generated/encoder.js";
import { onnx } from "../generated/onnx.js";
import { withDeepNesting } from "../proto/decode.ts";
import { tensorOf } from "../proto/tensor.ts";
import { tensorsOf } from "../proto/walk.ts";
import { clone } from "./clone.ts";
import { LosslessWriter } from "./lossless.ts";
import { clearData, makeEntries } from "./make.ts";

export interface EncodedModel {
  readonly model: Uint8Array;
  /**
   * The external data file, in pieces to be written one after the other. It is empty if no tensor
   * is large.
   */
  readonly data: readonly Uint8Array[];
}

/** Other readers refuse a longer protobuf message. */
const LONGEST_FILE = 2 ** 31 - 1;
/** What is left of that for the nodes and names. */
const MOST_INLINE_BYTES = LONGEST_FILE - 2 ** 27;
/** Shape inference reads small tensors, and only from the model's own file. */
const SMALLEST_EXTERNAL = 1024;
/** Readers can then use the weights where they lie. */
const ALIGNMENT = 64;

/** The bytes of the values that a tensor holds itself, if they have a raw form. */
function rawLengthOf(tensor: onnx.TensorProto): number {
  if (tensor.segment || tensor.dataLocation === onnx.TensorProto.DataLocation.EXTERNAL) return 0;
  if (tensor.rawData?.length) return tensor.rawData.length;
  const type = dataTypeOfCode(tensor.dataType ?? 0);
  return type && type !== "string"
    ? byteLengthOf(type, sizeOf(tensor.dims.map((size) => size.toNumber())))
    : 0;
}

export function fitsOneFile(proto: onnx.ModelProto): boolean {
  return (
    tensorsOf(proto).reduce((sum, tensor) => sum + rawLengthOf(tensor), 0) <= MOST_INLINE_BYTES
  );
}

export function encodeModelProto(proto: onnx.ModelProto): Uint8Array {
  const tooLong = () =>
    unsupported("The model does not fit the 2 GiB of one ONNX file. Save it with external data.");
  if (!fitsOneFile(proto)) throw tooLong();
  const bytes = withDeepNesting(protobuf.util, () =>
    encoder.ModelProto.encode(proto, new LosslessWriter()).finish(),
  );
  if (bytes.length > LONGEST_FILE) throw tooLong();
  // A short result is a view of protobufjs's pool.
  return bytes.length === bytes.buffer.byteLength ? bytes : bytes.slice();
}

/**
 * Puts the tensors of 1 KiB and more in a second file. `location` is its path from the model's
 * folder.
 */
export function encodeWithExternalData(proto: onnx.ModelProto, location: string): EncodedModel {
  const copy = clone(proto);
  const data: Uint8Array[] = [];
  let end = 0;
  for (const tensor of tensorsOf(copy).filter(
    (tensor) => rawLengthOf(tensor) >= SMALLEST_EXTERNAL,
  )) {
    const bytes = tensor.rawData?.length ? tensor.rawData : bytesOf(tensorOf(tensor));
    const offset = Math.ceil(end / ALIGNMENT) * ALIGNMENT;
    if (offset > end) data.push(new Uint8Array(offset - end));
    data.push(bytes);
    end = offset + bytes.length;
    clearData(tensor);
    tensor.dataLocation = onnx.TensorProto.DataLocation.EXTERNAL;
    tensor.externalData = makeEntries({ location, offset: `${offset}`, length: `${bytes.length}` });
  }
  return { model: encodeModelProto(copy), data };
}
