// Writes small ONNX files, by the field numbers of onnx.proto.
import { bytesOf, DATA_TYPES } from "@sardonyx/core/plugin";
import protobuf from "protobufjs/minimal.js";

function message(fields) {
  const writer = protobuf.Writer.create();
  for (const [field, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) {
      if (typeof value === "number") writer.uint32(Number(field) << 3).int64(value);
      else writer.uint32((Number(field) << 3) | 2).bytes(Buffer.from(value));
    }
  }
  return writer.finish();
}

function typeProto(type, dims) {
  const [, kind, inner] = /^(sequence|optional)<(.*)>$/.exec(type) ?? [];
  if (kind) {
    return message({ [kind === "sequence" ? 4 : 9]: message({ 1: typeProto(inner, dims) }) });
  }
  const shape =
    dims &&
    message({ 1: dims.map((size) => message({ [typeof size === "number" ? 1 : 2]: size })) });
  return message({ 1: message({ 1: DATA_TYPES[type].code, 2: shape }) });
}

/** With `location`, the data is left out, to be found in that file. */
export function tensorProto(tensor, name, location) {
  const stored = location
    ? { 13: message({ 1: "location", 2: location }), 14: 1 }
    : {
        [tensor.type === "string" ? 6 : 9]:
          tensor.type === "string" ? tensor.data : bytesOf(tensor),
      };
  return message({ 1: [...tensor.dims], 2: DATA_TYPES[tensor.type].code, 8: name, ...stored });
}

export function sequenceProto(tensors) {
  return message({ 2: 1, 3: tensors.map((tensor) => tensorProto(tensor)) });
}

export function optionalProto(tensor) {
  return message({ 2: 1, 3: tensor && tensorProto(tensor) });
}

/**
 * Values are [name, type, dims], nodes are [operator, inputs, outputs, ints, domain], and
 * initializers come from `tensorProto`.
 */
export function modelProto({ inputs, outputs, nodes, initializers = [], props = {} }) {
  const valueInfo = ([name, type, dims]) => message({ 1: name, 2: type && typeProto(type, dims) });
  const intAttribute = ([name, value]) =>
    message(Array.isArray(value) ? { 1: name, 8: value, 20: 7 } : { 1: name, 3: value, 20: 2 });
  const graph = message({
    1: nodes.map(([operator, reads, writes, ints = {}, domain]) =>
      message({
        1: reads,
        2: writes,
        4: operator,
        5: Object.entries(ints).map(intAttribute),
        7: domain,
      }),
    ),
    2: "test",
    5: initializers,
    11: inputs.map(valueInfo),
    12: outputs.map(valueInfo),
  });
  const properties = Object.entries(props).map(([key, value]) => message({ 1: key, 2: value }));
  const domains = new Set(nodes.flatMap(([, , , , domain]) => domain ?? []));
  const opsets = [
    message({ 2: 19 }),
    ...Array.from(domains, (domain) => message({ 1: domain, 2: 1 })),
  ];
  return message({ 1: 9, 2: "tests", 7: graph, 8: opsets, 14: properties });
}

/** A model that returns each input as "NAME_out", which shows what it was fed. */
export function echoModel(...inputs) {
  return modelProto({
    inputs,
    outputs: inputs.map(([name, type]) => [`${name}_out`, type]),
    nodes: inputs.map(([name]) => ["Identity", [name], [`${name}_out`]]),
  });
}
