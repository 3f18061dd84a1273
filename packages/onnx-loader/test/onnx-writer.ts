// Writes the ONNX messages that the tests need. It shares no code with the loader's decoder.
import { Tensor } from "@sardonyx/core";
import { bytesOf, DATA_TYPES } from "@sardonyx/core/plugin";
import protobuf from "protobufjs/minimal.js";

const WIRE_TYPES = { int64: 0, double: 1, bytes: 2, string: 2, float: 5 };
const wire = (kind, value) => (kind === "int64" ? String(value) : value);

/** Each field is [number, kind, value]. An array repeats the field, and undefined leaves it out. */
export function message(...fields) {
  const writer = new protobuf.Writer();
  for (const [number, kind, given] of fields) {
    for (const value of [given ?? []].flat()) {
      writer.uint32((number << 3) | WIRE_TYPES[kind])[kind](wire(kind, value));
    }
  }
  return new Uint8Array(writer.finish());
}

export function packed(number, kind, values) {
  const writer = new protobuf.Writer();
  for (const value of values) writer[kind](wire(kind, value));
  return [number, "bytes", writer.finish()];
}

const codeOf = (type) => DATA_TYPES[type]?.code ?? type;
const entries = (pairs) =>
  Object.entries(pairs).map(([key, text]) => message([1, "string", key], [2, "string", text]));

export function tensorWith(name, type, dims, ...fields) {
  return message([1, "int64", dims], [2, "int64", codeOf(type)], [8, "string", name], ...fields);
}

export function tensor(name, value) {
  const data = value.type === "string" ? [6, "string", value.data] : [9, "bytes", bytesOf(value)];
  return tensorWith(name, value.type, value.dims, data);
}

export function external(name, type, dims, where) {
  return tensorWith(name, type, dims, [13, "bytes", entries(where)], [14, "int64", 1]);
}

export function sparse(name, values, indices, dims) {
  return message(
    [1, "bytes", tensor(name, values)],
    [2, "bytes", tensor("", indices)],
    [3, "int64", dims],
  );
}

export function typeProto(type, dims) {
  const [, kind, inner] = /^(\w+)<(.*)>$/.exec(type) ?? [];
  if (kind === "map") {
    const [, key, item] = /^(\w+),(.*)$/.exec(inner);
    return message([5, "bytes", message([1, "int64", codeOf(key)], [2, "bytes", typeProto(item)])]);
  }
  if (kind) {
    return message([kind === "sequence" ? 4 : 9, "bytes", message([1, "bytes", typeProto(inner)])]);
  }
  const axes = dims?.map((size) =>
    message(typeof size === "string" ? [2, "string", size] : [1, "int64", size]),
  );
  return message([
    1,
    "bytes",
    message([1, "int64", codeOf(type)], [2, "bytes", axes && message([1, "bytes", axes])]),
  ]);
}

export function info(name, type, dims) {
  return message([1, "string", name], [2, "bytes", type && typeProto(type, dims)]);
}

const typed = (type, field) => ({ fields: [[20, "int64", type], field] });
export const float = (value) => typed(1, [2, "float", value]);
export const floats = (values) => typed(6, [7, "float", values]);
export const subgraph = (parts) => typed(5, [6, "bytes", graph(parts)]);
export const sparseValue = (bytes) => typed(11, [22, "bytes", bytes]);
export const reference = (name) => ({ fields: [[21, "string", name]] });

/** Plain numbers are integers. `{ fields }` gives the fields as they are. */
function attribute([name, value]) {
  let kind = typed(2, [3, "int64", value]);
  if (value.fields) kind = value;
  else if (value instanceof Tensor) kind = typed(4, [5, "bytes", tensor("", value)]);
  else if (typeof value === "string") kind = typed(3, [4, "string", value]);
  else if (Array.isArray(value)) {
    kind =
      typeof value[0] === "string" ? typed(8, [9, "string", value]) : typed(7, [8, "int64", value]);
  }
  return message([1, "string", name], ...kind.fields);
}

/** Splits "domain::Name:overload". */
function identify(fullName) {
  const [, domain, name, overload] = /^(?:(.*)::)?([^:]*)(?::(.*))?$/.exec(fullName);
  return { domain, name, overload };
}

export function node(operator, inputs, outputs, attributes = {}) {
  const { domain, name, overload } = identify(operator);
  return message(
    [1, "string", inputs],
    [2, "string", outputs],
    [4, "string", name],
    [5, "bytes", Object.entries(attributes).map(attribute)],
    [7, "string", domain],
    [8, "string", overload],
  );
}

/** An input or output that is only a name has no type. */
function graph({ nodes, inputs = [], outputs = ["y"], initializers, sparseInitializers }) {
  const infos = (values) =>
    values.map((value) => (typeof value === "string" ? info(value) : value));
  return message(
    [1, "bytes", nodes],
    [5, "bytes", initializers],
    [11, "bytes", infos(inputs)],
    [12, "bytes", infos(outputs)],
    [15, "bytes", sparseInitializers],
  );
}

function imports(opsets) {
  return Object.entries(opsets).map(([domain, version]) =>
    message([1, "string", domain], [2, "int64", version]),
  );
}

export function localFunction(
  fullName,
  inputs,
  outputs,
  nodes,
  { defaults = {}, opsets = {} } = {},
) {
  const { domain, name, overload } = identify(fullName);
  return message(
    [1, "string", name],
    [4, "string", inputs],
    [5, "string", outputs],
    [7, "bytes", nodes],
    [9, "bytes", imports(opsets)],
    [10, "string", domain],
    [11, "bytes", Object.entries(defaults).map(attribute)],
    [13, "string", overload],
  );
}

export function model({
  irVersion = 10,
  opset = 21,
  opsets = { "": opset },
  functions,
  props = {},
  ...parts
}) {
  return message(
    [1, "int64", irVersion],
    [2, "string", "tests"],
    [3, "string", "1.0"],
    [7, "bytes", graph(parts)],
    [8, "bytes", imports(opsets)],
    [14, "bytes", entries(props)],
    [25, "bytes", functions],
  );
}
