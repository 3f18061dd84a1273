import { expect, test } from "bun:test";
import { Tensor } from "@sardonyx/core";
import { loadModel } from "@sardonyx/onnx-loader";
import {
  float,
  floats,
  info,
  model,
  node,
  packed,
  sparse,
  sparseValue,
  subgraph,
  tensor,
  typeProto,
} from "./onnx-writer.ts";
import { expectError, f32, i64, run } from "./support.ts";

const load = (parts) => loadModel(model(parts));
const attributesOf = async (attributes) => {
  return (await load({ nodes: [node("custom::Op", [], ["y"], attributes)] })).nodes[0].attributes;
};

test("metadata, domains and opsets", async () => {
  const opsets = { "ai.onnx": 99, "": 13, custom: 2 };
  const nodes = [node("ai.onnx::Softmax", ["x"], ["t"]), node("custom::Softmax", ["t"], ["y"])];
  const loaded = await load({ opsets, nodes, props: { labels: "a,b" } });
  expect(loaded.metadata).toEqual({
    irVersion: 10,
    opsets: { "": 99, custom: 2 },
    producer: "tests 1.0",
    props: { labels: "a,b" },
  });
  expect(loaded.nodes.map(({ domain, operator, opset }) => [domain, operator, opset])).toEqual([
    ["", "Softmax", 99],
    ["custom", "Softmax", 2],
  ]);
});

test("a model from before opsets is at opset 1", async () => {
  expect(
    (await load({ irVersion: 2, opsets: {}, nodes: [node("Relu", ["x"], ["y"])] })).nodes[0].opset,
  ).toBe(1);
});

test("types and dims", async () => {
  const types = ["sequence<float32>", "optional<sequence<int64>>", "sequence<map<string,float32>>"];
  const tensors = [
    info("a", "uint8", ["batch", 3, -1, undefined, "", 0]),
    info("b", "bool", []),
    info("c", "int4"),
  ];
  const { inputs, outputs } = await load({
    inputs: tensors,
    outputs: [...types.map((type) => info("o", type)), "y"],
  });
  expect(inputs).toEqual([
    { name: "a", type: "uint8", dims: ["batch", 3, "?", "?", "?", 0] },
    { name: "b", type: "bool", dims: [] },
    { name: "c", type: "int4" },
  ]);
  expect(outputs.map(({ type }) => type)).toEqual([...types, undefined]);
});

test("attributes of every kind", async () => {
  const plain = {
    i: -3,
    big: 2n ** 53n + 1n,
    s: "é",
    ints: [1, -(2n ** 63n)],
    strings: ["a", "ü"],
    t: i64([4]),
  };
  const type = { fields: [[14, "bytes", typeProto("sequence<int64>")]] };
  const given = {
    ...plain,
    f: float(0.5),
    list: floats([1, 2]),
    run: { fields: [packed(7, "float", [3, 4])] },
    type,
  };
  expect(await attributesOf(given)).toEqual({
    ...plain,
    f: 0.5,
    list: [1, 2],
    run: [3, 4],
    type: "sequence<int64>",
  });
});

test("an attribute may lack its type, or a value that is zero", async () => {
  const only = (field) => ({ fields: [field] });
  const given = {
    i: only([3, "int64", 0]),
    ints: only([8, "int64", [1]]),
    zero: only([20, "int64", 1]),
  };
  expect(await attributesOf(given)).toEqual({ i: 0, ints: [1], zero: 0 });
});

test.each([
  [{ value: f32([1, 2], [2, 1]) }, f32([1, 2], [2, 1])],
  [{ value_int: 2n ** 60n + 1n }, i64([2n ** 60n + 1n], [])],
  [{ value_ints: [] }, i64([])],
  [{ value_ints: [1, -2] }, i64([1, -2])],
  [{ value_float: float(2) }, f32([2], [])],
  [{ value_floats: floats([0.5]) }, f32([0.5])],
  [{ value_string: "a" }, new Tensor("string", ["a"], [])],
  [{ value_strings: ["a", "b"] }, new Tensor("string", ["a", "b"])],
  [{ sparse_value: sparseValue(sparse("", f32([7]), i64([1]), [3])) }, f32([0, 7, 0])],
])("a Constant node becomes a constant (%#)", async (attributes, expected) => {
  const { nodes, constants } = await load({ nodes: [node("Constant", [], ["y"], attributes)] });
  expect([nodes, constants.get("y")]).toEqual([[], expected]);
});

test("sparse initializers become dense", async () => {
  const sparseInitializers = [
    sparse("flat", f32([1, 2]), i64([0, 5]), [2, 3]),
    sparse("rows", f32([1, 2]), i64([0, 0, 1, 2], [2, 2]), [2, 3]),
    sparse("none", f32([]), i64([]), [2]),
  ];
  const dense = f32([1, 0, 0, 0, 0, 2], [2, 3]);
  expect([...(await load({ sparseInitializers })).constants.values()]).toEqual([
    dense,
    dense,
    f32([0, 0]),
  ]);
});

test("an initializer stays an input of the model, but not of a subgraph", async () => {
  const parts = { inputs: ["w", "x"], initializers: [tensor("w", f32([1]))] };
  const body = subgraph({ ...parts, nodes: [node("Constant", [], ["y"], { value_int: 1 })] });
  const { inputs, constants, nodes } = await load({
    ...parts,
    nodes: [node("Loop", [], ["y"], { body })],
  });
  expect([inputs.length, [...constants.keys()]]).toEqual([2, ["w"]]);
  const inner = nodes[0].attributes.body;
  expect([inner.inputs, [...inner.constants.keys()], inner.nodes]).toEqual([
    [{ name: "x" }],
    ["w", "y"],
    [],
  ]);
});

test("names that objects inherit are names like any other", async () => {
  const awkward = JSON.parse('{ "__proto__": 7 }');
  expect(Object.entries(await attributesOf(awkward))).toEqual([["__proto__", 7]]);
  const nodes = [node("constructor", [], ["a"]), node("__proto__::toString", [], ["y"])];
  const loaded = await load({ opsets: { "": 1, ...awkward }, nodes });
  expect(loaded.nodes.map(({ opset }) => opset)).toEqual([1, 7]);
  const sum = {
    nodes: [node("Add", ["__proto__", "constructor"], ["y"])],
    initializers: [tensor("__proto__", f32([1]))],
  };
  expect((await run(sum, { constructor: f32([2]) })).y).toEqual(f32([3]));
});

test("fresh names avoid the model's, in subgraphs too", async () => {
  const squeeze = node("Squeeze", ["x"], ["y"], { axes: [0] });
  const [firstChoice] = (await load({ opset: 11, nodes: [squeeze] })).constants.keys();
  const body = subgraph({ nodes: [node("Relu", ["x"], [firstChoice])] });
  const { constants } = await load({
    opset: 11,
    nodes: [squeeze, node("Loop", [], ["z"], { body })],
  });
  expect([constants.size, constants.has(firstChoice)]).toEqual([1, false]);
});

test("a chain of 50,000 nodes loads", async () => {
  const nodes = Array.from({ length: 50_000 }, (_, n) =>
    node("Unsqueeze", [`v${n}`], [`v${n + 1}`], { axes: [0] }),
  );
  const loaded = await load({ opset: 11, nodes });
  expect([loaded.nodes.length, loaded.constants.size]).toEqual([50_000, 50_000]);
}, 60_000);

function nested(depth) {
  let nodes = [];
  for (let level = 0; level < depth; level++) {
    nodes = [node("Loop", [], ["y"], { body: subgraph({ nodes }) })];
  }
  return { nodes };
}

test("subgraphs nest 64 deep", async () => {
  expect((await load(nested(64))).nodes).toHaveLength(1);
});

const constant = (attributes) => node("Constant", [], ["y"], attributes);
const sparseOnly = (indices, dims) => ({
  sparseInitializers: [sparse("w", f32([1]), indices, dims)],
});

test.each([
  ["nested more than 64 deep", "UNSUPPORTED_MODEL", nested(65)],
  ["nested more than 64 deep", "UNSUPPORTED_MODEL", nested(1000)],
  ["1 GiB", "UNSUPPORTED_MODEL", sparseOnly(i64([0]), [2 ** 20, 2 ** 20])],
  ["index 3 is out of range", "INVALID_MODEL", sparseOnly(i64([0, 3], [1, 2]), [2, 3])],
  ["an integer index for each", "INVALID_MODEL", sparseOnly(i64([0, 1]), [2, 3])],
  ["complex128", "UNSUPPORTED_MODEL", { inputs: [info("x", 15)] }],
  ["no opset", "INVALID_MODEL", { opsets: { custom: 1 }, nodes: [node("Relu", ["x"], ["y"])] }],
  ["no operator", "INVALID_MODEL", { nodes: [node("", ["x"], ["y"])] }],
  ["one attribute, not 0", "INVALID_MODEL", { nodes: [constant({})] }],
  ["wrong type", "INVALID_MODEL", { nodes: [constant({ value_ints: floats([0.5]) })] }],
  ["defined twice", "INVALID_MODEL", { inputs: ["y"], nodes: [constant({ value_int: 1 })] }],
])("a bad graph is refused: %s", (text, code, parts) => expectError(load(parts), code, text));
