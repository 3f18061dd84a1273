import type { AttributeValue, Graph, Tensor } from "@sardonyx/core";
import { fromBytes, numbersOf, quote } from "@sardonyx/core/plugin";
import { invalid, unsupported } from "../errors.ts";
import { onnx } from "../generated/onnx.js";
import { bytesOfFloats } from "../proto/reader.ts";
import { integerOf, textOf } from "../proto/scalars.ts";
import { valueTypeOf } from "../proto/types.ts";

/** Converts the values that need to know about the rest of the model. */
export interface NestedConverter {
  tensor(proto: onnx.TensorProto | onnx.SparseTensorProto): Tensor;
  graph(proto: onnx.GraphProto): Graph;
}

/** The field that holds each type of attribute. */
const FIELDS = {
  FLOAT: "f",
  INT: "i",
  STRING: "s",
  TENSOR: "t",
  GRAPH: "g",
  SPARSE_TENSOR: "sparseTensor",
  TYPE_PROTO: "tp",
  FLOATS: "floats",
  INTS: "ints",
  STRINGS: "strings",
  TENSORS: "tensors",
  GRAPHS: "graphs",
  SPARSE_TENSORS: "sparseTensors",
  TYPE_PROTOS: "typeProtos",
} as const;

type Field = (typeof FIELDS)[keyof typeof FIELDS];

function fieldOf(proto: onnx.AttributeProto): Field | undefined {
  if (proto.type) {
    return FIELDS[onnx.AttributeProto.AttributeType[proto.type] as keyof typeof FIELDS];
  }
  // The first IR version had no `type`. If no field is set either, the value is an empty list.
  const isSet = (value: unknown) => (Array.isArray(value) ? value.length > 0 : value !== null);
  return Object.values(FIELDS).find((field) => isSet(proto[field])) ?? "ints";
}

export function attributeValueOf(
  proto: onnx.AttributeProto,
  nested: NestedConverter,
): AttributeValue {
  const describe = () => `Attribute ${quote(proto.name ?? "")}`;
  const required = <T>(value: T | null | undefined): T => {
    if (value) return value;
    throw invalid(`${describe()} lacks its value.`);
  };
  const typeOf = (type: onnx.TypeProto | null) => required(valueTypeOf(type, describe()));

  const field = fieldOf(proto);
  // Writers that use proto3 leave out zeros and empty strings.
  switch (field) {
    case "f":
      return proto.f ?? 0;
    case "i":
      return proto.i ? integerOf(proto.i) : 0;
    case "s":
      return proto.s ? textOf(proto.s) : "";
    case "t":
    case "sparseTensor":
      return nested.tensor(required(proto[field]));
    case "g":
      return nested.graph(required(proto.g));
    case "tp":
      return typeOf(proto.tp);
    case "floats": {
      const bytes = bytesOfFloats(proto.floats, Float32Array);
      return numbersOf(
        fromBytes("float32", bytes, [bytes.length / Float32Array.BYTES_PER_ELEMENT]),
      );
    }
    case "ints":
      return proto.ints.map(integerOf);
    case "strings":
      return proto.strings.map(textOf);
    case "tensors":
    case "sparseTensors":
      return proto[field].map((tensor) => nested.tensor(tensor));
    case "graphs":
      return proto.graphs.map((graph) => nested.graph(graph));
    case "typeProtos":
      return proto.typeProtos.map(typeOf);
    default:
      throw unsupported(`${describe()} is of type number ${proto.type}, which is not supported.`);
  }
}
