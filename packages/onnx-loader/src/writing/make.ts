import { type DataType, Tensor } from "@sardonyx/core";
import { bytesOf, DATA_TYPES } from "@sardonyx/core/plugin";
import Long from "long";
import { onnx } from "../generated/onnx.js";
import type { Model } from "../model.ts";
import type { DecodedModel } from "../proto/decode.ts";

/** A plain number is an integer. */
export type AttributeInput =
  number | readonly number[] | { readonly float: number } | string | Tensor | onnx.GraphProto;

const utf8 = /* @__PURE__ */ new TextEncoder();

function long(value: number): Long {
  return Long.fromNumber(value);
}

/** Empties the fields that can hold a tensor's values. */
export function clearData(proto: onnx.TensorProto): void {
  const lists = {
    floatData: [],
    doubleData: [],
    int32Data: [],
    int64Data: [],
    uint64Data: [],
    stringData: [],
  };
  Object.assign(proto, { rawData: null, ...lists });
}

export function makeTensor(tensor: Tensor, name?: string): onnx.TensorProto {
  const { type, dims, data } = tensor;
  const stored = Array.isArray(data)
    ? { stringData: data.map((text) => utf8.encode(text)) }
    : { rawData: bytesOf(tensor) };
  return new onnx.TensorProto({
    name,
    dataType: DATA_TYPES[type].code,
    dims: dims.map(long),
    ...stored,
  });
}

function attributeFields(value: AttributeInput): onnx.AttributeProto.$Properties {
  const { INT, INTS, FLOAT, STRING, TENSOR, GRAPH } = onnx.AttributeProto.AttributeType;
  if (typeof value === "number") return { type: INT, i: long(value) };
  if (typeof value === "string") return { type: STRING, s: utf8.encode(value) };
  if (value instanceof Tensor) return { type: TENSOR, t: makeTensor(value) };
  if (value instanceof onnx.GraphProto) return { type: GRAPH, g: value };
  return "float" in value
    ? { type: FLOAT, f: Math.fround(value.float) }
    : { type: INTS, ints: value.map(long) };
}

export function makeAttribute(name: string, value: AttributeInput): onnx.AttributeProto {
  return new onnx.AttributeProto({ name, ...attributeFields(value) });
}

/** A node of the domain ai.onnx, named after its first output. */
export function makeNode(
  opType: string,
  inputs: readonly string[],
  outputs: readonly string[],
  attributes: Readonly<Record<string, AttributeInput>> = {},
): onnx.NodeProto {
  const attribute = Object.entries(attributes).map(([name, value]) => makeAttribute(name, value));
  return new onnx.NodeProto({
    name: outputs[0],
    opType,
    input: [...inputs],
    output: [...outputs],
    attribute,
  });
}

/** A symbolic size is its name. */
export function makeValueInfo(
  name: string,
  type: DataType,
  dims: readonly (number | string)[],
): onnx.ValueInfoProto {
  const { Dimension } = onnx.TensorShapeProto;
  const dim = dims.map(
    (size) =>
      new Dimension(typeof size === "string" ? { dimParam: size } : { dimValue: long(size) }),
  );
  const shape = new onnx.TensorShapeProto({ dim });
  const tensorType = new onnx.TypeProto.Tensor({ elemType: DATA_TYPES[type].code, shape });
  return new onnx.ValueInfoProto({ name, type: new onnx.TypeProto({ tensorType }) });
}

export function makeOpsetImport(domain: string, version: number): onnx.OperatorSetIdProto {
  return new onnx.OperatorSetIdProto({ domain, version: long(version) });
}

export function makeEntries(
  entries: Readonly<Record<string, string>>,
): onnx.StringStringEntryProto[] {
  return Object.entries(entries).map(
    ([key, value]) => new onnx.StringStringEntryProto({ key, value }),
  );
}

export function makeModel(graph: onnx.GraphProto, metadata: Model["metadata"]): DecodedModel {
  return new onnx.ModelProto({
    irVersion: long(metadata.irVersion),
    producerName: metadata.producer,
    opsetImport: Object.entries(metadata.opsets).map(([domain, version]) =>
      makeOpsetImport(domain, version),
    ),
    metadataProps: makeEntries(metadata.props),
    graph,
  }) as DecodedModel;
}
