// Shorthand for models as plain data. The tests that need a backend, in the workspace's test/core,
// use it too.
import { Tensor } from "@sardonyx/core";

export const floats = (values, dims?) => new Tensor("float32", values, dims);
export const scalar = (value, type = "float32") => new Tensor(type, [value], []);
export const ints = (values, dims?) => new Tensor("int64", values, dims);
export const valuesOf = (tensor) => [...tensor.data];

/** Values between -2 and 2 with no pattern, which are the same in every run. */
export function noise(dims, seed = 1) {
  const size = dims.reduce((product, length) => product * length, 1);
  const data = Float32Array.from(
    { length: size },
    (_, index) => 2 * Math.sin(seed + index * index),
  );
  return floats(data, dims);
}

/**
 * Reads "y = Add(a, b)", and names the node after its first output. Attributes may follow in a
 * list: [text, {...}].
 */
function nodeOf(line) {
  const [text, attributes] = [line].flat();
  const [, outputs, domain, operator, inputs] = /^(.*) = (?:([\w.]+)\.)?(\w+)\((.*)\)$/.exec(text);
  const names = (list) => (list ? list.split(", ") : []);
  return { operator, domain, inputs: names(inputs), outputs: names(outputs), attributes };
}

/** Reads "x: float32[batch, 3]", "x: float32" or "x". */
function valueInfoOf(text) {
  const [, name, type, dims] = /^([^:]+)(?:: ([^[]+)(?:\[(.*)\])?)?$/.exec(text);
  const sizes = dims === "" ? [] : dims?.split(", ");
  return { name, type, dims: sizes?.map((size) => (/^\d+$/.test(size) ? Number(size) : size)) };
}

export function graph({ inputs = [], constants = {}, nodes = [], outputs = ["y"] }) {
  return {
    inputs: inputs.map(valueInfoOf),
    outputs: outputs.map(valueInfoOf),
    constants: new Map(Object.entries(constants)),
    nodes: nodes.map(nodeOf),
  };
}

/**
 * The attributes of an If. Each branch is a list of nodes whose last gives its output, or else what
 * `graph` takes.
 */
export function branches(...bodies) {
  const [then_branch, else_branch] = bodies.map((body) =>
    graph(Array.isArray(body) ? { nodes: body, outputs: nodeOf(body.at(-1)).outputs } : body),
  );
  return { then_branch, else_branch };
}

/** The code and the message of the error that a promise rejects with. */
export async function failureOf(promise) {
  const error = await promise.then(
    () => new Error("It did not fail."),
    (reason) => reason,
  );
  return `${error.code}: ${error.message}`;
}
