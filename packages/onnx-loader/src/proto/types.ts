import type { DataType, ValueInfo, ValueType } from "@sardonyx/core";
import { dataTypeOfCode, quote } from "@sardonyx/core/plugin";
import { invalid, unsupported } from "../errors.ts";
import { onnx } from "../generated/onnx.js";

/** `owner` begins the message if the type is not one of ours. */
export function dataTypeOf(code: number | null, owner: string): DataType {
  if (!code) throw invalid(`${owner} has no data type.`);
  const type = dataTypeOfCode(code);
  if (type) return type;
  const name = onnx.TensorProto.DataType[code]?.toLowerCase() ?? `number ${code}`;
  throw unsupported(`${owner} has the data type ${name}, which is not supported.`);
}

/** Undefined if any part of the type is left open. Sparse tensors count as dense ones. */
export function valueTypeOf(proto: onnx.TypeProto | null, owner: string): ValueType | undefined {
  if (!proto) return undefined;
  if (proto.opaqueType) throw unsupported(`${owner} has an opaque type, which is not supported.`);
  const tensor = proto.tensorType ?? proto.sparseTensorType;
  if (tensor) return tensor.elemType ? dataTypeOf(tensor.elemType, owner) : undefined;
  const { sequenceType, optionalType, mapType } = proto;
  const item = valueTypeOf(
    (sequenceType ?? optionalType)?.elemType ?? mapType?.valueType ?? null,
    owner,
  );
  if (!item) return undefined;
  if (mapType) return `map<${dataTypeOf(mapType.keyType, owner)},${item}>`;
  return sequenceType ? `sequence<${item}>` : `optional<${item}>`;
}

function sizeOrName({ dimValue, dimParam }: onnx.TensorShapeProto.Dimension): number | string {
  const size = dimValue?.toNumber() ?? -1;
  return Number.isSafeInteger(size) && size >= 0 ? size : dimParam || "?";
}

export function valueInfoOf({ name, type: proto }: onnx.ValueInfoProto): ValueInfo {
  if (!name) throw invalid("A graph has an input or output without a name.");
  const type = valueTypeOf(proto, `Value ${quote(name)}`);
  const dims = (proto?.tensorType ?? proto?.sparseTensorType)?.shape?.dim.map(sizeOrName);
  return { name, ...(type && { type }), ...(dims && { dims }) };
}
