// A model is analysed before any backend starts, so these need none.
import { expect, test } from "bun:test";
import { InferenceSession, registerBackend } from "@sardonyx/core";
import { branches, failureOf, floats, graph, ints } from "./graphs.ts";

const inputs = ["x: float32[batch, 3]", "flag: bool[]"];
const constants = { pair: floats([1, 2]), index: ints([1]) };
const create = (parts) =>
  failureOf(InferenceSession.create(graph({ inputs, constants, ...parts })));

test.each([
  ['Neg at node "y" reads "z", which no input, initializer or node defines', ["y = Neg(z)"]],
  ['output list reads "y"', ["z = Neg(x)"]],
  ['The value "y" is defined twice', ["y = Neg(x)", "y = Abs(x)"]],
  ['The value "x" is defined twice', ["x = Neg(pair)"]],
  ['a cycle: node "y" needs its own output', ["y = Neg(z)", "z = Neg(y)"]],
  ['Add at node "y": input "B" is missing', ["y = Add(x)"]],
  ["it has 2 inputs, but takes 1", ["y = Neg(x, x)"]],
  ["it has 2 outputs, but can have 1 at most", ["y, z = Neg(x)"]],
  [
    'input "B" must have the type of input "A" (input "A" is float32[?, 3], input "B" is int64[1])',
    ["y = Add(x, index)"],
  ],
  ["must be float32, float64, float16 or bfloat16", ["y = Softmax(index)"]],
  ['(input "A" is float32[?, 3], input "B" is float32[2])', ["y = Add(x, pair)"]],
  ["axis 2 is out of range for rank 2", [["y = Softmax(x)", { axis: 2 }]]],
  ['attribute "axes" is unknown; the operator has axis', [["y = Softmax(x)", { axes: [1] }]]],
  ['attribute "axis" is "last", not an integer', [["y = Softmax(x)", { axis: "last" }]]],
  ['attribute "to" is missing', ["y = Cast(x)"]],
  ['If at node "y" reads "z"', [["y = If(flag)", branches(["a = Neg(z)"], ["b = Neg(x)"])]]],
  [
    "one branch gives (float32), the other (int64)",
    [["y = If(flag)", branches(["a = Neg(x)"], ["b = Shape(x)"])]],
  ],
  ["a cycle", [["y = If(flag)", branches(["a = Neg(y)"], ["b = Neg(x)"])]]],
])("an invalid model is explained: %s", async (message, nodes) => {
  const failure = await create({ nodes });
  expect(failure).toStartWith("INVALID_MODEL");
  expect(failure).toContain(message);
});

test("an input needs a type, and an output must have the one that it declares", async () => {
  const nodes = ["y = Neg(x)"];
  expect(await create({ nodes, inputs: ["x"] })).toBe('INVALID_MODEL: Input "x" has no type.');
  expect(await create({ nodes, outputs: ["y: int32"] })).toBe(
    'INVALID_MODEL: Output "y" is declared as int32, but the graph computes float32.',
  );
});

test("a message has the node's name and opset, with control characters as text", async () => {
  const model = graph({ inputs, nodes: ["y = Add(x)"] });
  Object.assign(model.nodes[0], { name: "a\u001b[2Jb", opset: 12 });
  expect(await failureOf(InferenceSession.create(model))).toContain(
    'Add (opset 12) at node "a\\u001b[2Jb"',
  );
});

test("subgraphs cannot nest without limit", async () => {
  let nodes = ["y = Neg(x)"];
  for (let depth = 0; depth < 100; depth++) {
    nodes = [["y = If(flag)", branches(nodes, ["y = Abs(x)"])]];
  }
  expect(await create({ nodes })).toStartWith(
    "UNSUPPORTED_MODEL: Subgraphs are nested more than 64 deep",
  );
});

test.each([["model.onnx"], [new Uint8Array(4)], [undefined], [Promise.resolve()]])(
  "create takes only a loaded model, case %#",
  async (model) => {
    expect(await failureOf(InferenceSession.create(model))).toMatch(/^INVALID_ARGUMENT.*loadModel/);
  },
);

test.each([
  ['"backends" must be a list of names', { backends: "wasm" }],
  ['"backends" must be a list of names', { backends: [] }],
  ['"threads" must be a whole number from 1 up, not 0', { threads: 0 }],
  ['"signal" must be an AbortSignal', { signal: new AbortController() }],
  ["Options must be an object", null],
  ["Options must be an object", ["wasm"]],
])("a bad option is explained: %s", async (message, options) => {
  const failure = await failureOf(
    InferenceSession.create(graph({ inputs, outputs: ["x"] }), options),
  );
  expect(failure).toStartWith("INVALID_ARGUMENT");
  expect(failure).toContain(message);
});

test("registerBackend takes only a backend", () => {
  for (const mistake of ["wasm", undefined, { name: "half", start() {} }]) {
    expect(() => registerBackend(mistake)).toThrow("registerBackend takes a backend");
  }
});
