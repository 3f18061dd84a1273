import { type HostValue, SardonyxError, Tensor, type ValueType } from "@sardonyx/core";
import { DATA_TYPES, dataTypeOfCode, isDataType, isFloat, quote } from "@sardonyx/core/plugin";
import { badArgument, invalid } from "../errors.ts";
import { onnx } from "../generated/onnx.js";
import { viewOfBytes } from "../sources/read.ts";
import { identifyMistake } from "./mistakes.ts";
import { WeightReader } from "./reader.ts";
import { textOf } from "./scalars.ts";
import { Densifier } from "./sparse.ts";
import { tensorOf } from "./tensor.ts";

/**
 * Reads a serialised TensorProto, such as a `.pb` file of an ONNX test. The tensor may be a view of
 * the bytes.
 */
export function decodeTensor(bytes: Uint8Array): Tensor {
  return decodeAs("tensor", bytes, (reader) => tensorOf(onnx.TensorProto.decode(reader)));
}

/**
 * Reads a serialised tensor, sequence, optional or map. The bytes do not tell which they are, so
 * `type` does.
 */
export function decodeValue(bytes: Uint8Array, type: ValueType): HostValue {
  if (isDataType(type)) return decodeTensor(bytes);
  const kind = /^(sequence|optional|map)<.+>$/.exec(type)?.[1];
  if (!kind) throw badArgument(`${quote(String(type))} is not the type of a value.`);
  const densifier = new Densifier();
  return decodeAs(kind, bytes, (reader) => {
    if (kind === "sequence") return sequenceOf(onnx.SequenceProto.decode(reader), densifier);
    if (kind === "optional") return optionalOf(onnx.OptionalProto.decode(reader), densifier);
    return mapOf(onnx.MapProto.decode(reader), densifier);
  });
}

function decodeAs<T>(kind: string, given: Uint8Array, decode: (reader: WeightReader) => T): T {
  const bytes = viewOfBytes(given);
  if (!bytes) throw badArgument(`An ONNX ${kind} is decoded from a Uint8Array.`);
  try {
    return decode(new WeightReader(bytes));
  } catch (error) {
    const mistake = identifyMistake(bytes);
    if (error instanceof SardonyxError && !mistake) throw error;
    throw invalid(
      `This is not an ONNX ${kind}. The file is ${mistake ?? "truncated, or of another kind"}.`,
      error,
    );
  }
}

function sequenceOf(proto: onnx.SequenceProto, densifier: Densifier): HostValue[] {
  return [
    ...proto.tensorValues.map(tensorOf),
    ...proto.sparseTensorValues.map((item) => densifier.densify(item)),
    ...proto.sequenceValues.map((item) => sequenceOf(item, densifier)),
    ...proto.mapValues.map((item) => mapOf(item, densifier)),
    ...proto.optionalValues.map((item) => optionalOf(item, densifier)),
  ];
}

function optionalOf(proto: onnx.OptionalProto, densifier: Densifier): HostValue {
  if (proto.tensorValue) return tensorOf(proto.tensorValue);
  if (proto.sparseTensorValue) return densifier.densify(proto.sparseTensorValue);
  if (proto.sequenceValue) return sequenceOf(proto.sequenceValue, densifier);
  if (proto.mapValue) return mapOf(proto.mapValue, densifier);
  return proto.optionalValue && optionalOf(proto.optionalValue, densifier);
}

function mapOf(proto: onnx.MapProto, densifier: Densifier): HostValue {
  const hasTextKeys = dataTypeOfCode(proto.keyType ?? 0) === "string";
  const keys = hasTextKeys ? proto.stringKeys.map(textOf) : proto.keys.map((key) => key.toBigInt());
  const values = proto.values ? sequenceOf(proto.values, densifier) : [];
  if (keys.length !== values.length) {
    throw invalid(`A map has ${keys.length} keys, but ${values.length} values.`);
  }
  return new Map(keys.map((key, index) => [key, unwrapScalar(values[index])]));
}

/** A map holds plain numbers and strings, as the operators of ai.onnx.ml make them. */
function unwrapScalar(value: HostValue): HostValue | number | bigint | string {
  if (!(value instanceof Tensor) || value.dims.length > 0) return value;
  const isEncoded = DATA_TYPES[value.type].bits < (isFloat(value.type) ? 32 : 8);
  return isEncoded ? value : value.data[0];
}
