import { describe, expect, test } from "bun:test";
import { InferenceSession, registerOperator, Tensor } from "sardonyx";
import { modelProto } from "./helpers/onnx.ts";

// All test files share one registry, so others may have added backends to it.
const options = { backends: ["wasm", "cpu"] };
const domain = "com.example";
const x = new Tensor("float32", [1, -2, 3]);
const signature = { domain, inputs: [{ name: "x" }], outputs: [{ like: "x" }] };

/** The operator, and then a Neg of its result. */
function modelOf(operator, attributes = {}, { type, dims } = x) {
  return {
    inputs: [{ name: "x", type, dims }],
    outputs: [{ name: "y" }],
    constants: new Map(),
    nodes: [
      { operator, domain, name: "mine", inputs: ["x"], outputs: ["middle"], attributes },
      { operator: "Neg", inputs: ["middle"], outputs: ["y"] },
    ],
  };
}

async function run(operator, attributes, feed = x, backends = options.backends) {
  await using session = await InferenceSession.create(modelOf(operator, attributes, feed), {
    backends,
  });
  return (await session.run({ x: feed })).y;
}

const scaling = { ...signature, attributes: { factor: { type: "float", default: 2 } } };
registerOperator({
  ...scaling,
  name: "Computed",
  compute: ([{ type, data, dims }], { factor }) => [
    new Tensor(
      type,
      data.map((value) => value * factor),
      dims,
    ),
  ],
});
registerOperator({
  ...scaling,
  name: "Expanded",
  expand: (op, [input], { factor }) => [op("Mul", [input, factor])],
});

describe.each(["Computed", "Expanded"])("a custom operator that is %s", (name) => {
  test.each(["wasm", "cpu"])("runs with only %s", async (backend) => {
    expect([...(await run(name, {}, x, [backend])).data]).toEqual([-2, 4, -6]);
    expect([...(await run(name, { factor: 0.5 }, x, [backend])).data]).toEqual([-0.5, 1, -1.5]);
  });

  test("keeps bfloat16", async () => {
    expect(await run(name, {}, new Tensor("bfloat16", [1.5]))).toEqual(
      new Tensor("bfloat16", [-3]),
    );
  });

  test("has its attributes checked", async () => {
    await expect(run(name, { factor: "two" })).rejects.toThrow(
      /attribute "factor" is "two", not a number/,
    );
    await expect(run(name, { size: 1 })).rejects.toMatchObject({ code: "INVALID_MODEL" });
  });
});

test("an expansion runs on the backend", async () => {
  await using session = await InferenceSession.create(modelOf("Expanded"), options);
  expect(session.explain()[0]).toMatchObject({ node: "mine", operator: "Mul", backend: "wasm" });
});

test("serves an ONNX file, with an omitted input, two outputs and an asynchronous function", async () => {
  const file = modelProto({
    inputs: [["x", "float32", [3]]],
    outputs: [
      ["kept", "float32"],
      ["count", "int64"],
    ],
    nodes: [["KeepAbove", ["x"], ["kept", "count"]]],
  });
  await expect(InferenceSession.create(file, options)).rejects.toMatchObject({
    code: "UNSUPPORTED_MODEL",
  });
  registerOperator({
    name: "KeepAbove",
    domain: "ai.onnx",
    inputs: [
      { name: "x", type: ["float32", "float64"] },
      { name: "limit", type: { like: "x" }, optional: true },
    ],
    outputs: [{ like: "x" }, "int64"],
    async compute([input, limit]) {
      const kept = input.data.filter((value) => value > (limit?.data[0] ?? 0));
      return [new Tensor(kept), new Tensor("int64", [kept.length], [])];
    },
  });
  await using session = await InferenceSession.create(file, options);
  expect(await session.run({ x })).toEqual({
    kept: new Tensor("float32", [1, 3]),
    count: new Tensor("int64", [2], []),
  });
});

test("a function may change its inputs and reuse its outputs", async () => {
  const scratch = new Tensor("float32", [0]);
  const compute = ([input]) => {
    scratch.data[0] += ++input.data[0];
    return [scratch];
  };
  registerOperator({ ...signature, name: "Careless", compute });
  const nodes = ["a", "b"].map((name) => ({
    operator: "Careless",
    domain,
    inputs: ["one"],
    outputs: [name],
  }));
  const constants = new Map([["one", new Tensor("float32", [1])]]);
  await using session = await InferenceSession.create(
    {
      inputs: [],
      outputs: [{ name: "a" }, { name: "b" }],
      constants,
      nodes,
    },
    options,
  );
  const { a, b } = await session.run({});
  expect([...a.data, ...b.data]).toEqual([2, 4]);
});

test("a shape rule tells later nodes their dims, and refuses inputs", async () => {
  const shapes = ([dims]) => {
    if (dims.length !== 1) throw new Error("x must be a vector");
    return [[1, ...dims]];
  };
  registerOperator({
    ...signature,
    name: "Row",
    shapes,
    compute: ([input]) => [input.reshape([1, input.size])],
  });
  await using session = await InferenceSession.create(
    modelOf("Row", {}, { type: "float32", dims: ["n"] }),
    options,
  );
  expect(session.outputs[0].dims).toEqual([1, "?"]);
  expect((await session.run({ x })).y.dims).toEqual([1, 3]);
  await expect(run("Row", {}, x.reshape([3, 1]))).rejects.toMatchObject({
    code: "INVALID_MODEL",
    message: expect.stringContaining('com.example.Row at node "mine": x must be a vector'),
  });
});

const compute = (inputs) => inputs;

test.each([
  [{ compute: ([input]) => input }, /"compute" must return a list of 1/],
  [{ compute: ([input]) => [input.data] }, /must return a Tensor as output 0/],
  [
    { compute: () => [new Tensor("int32", [1])] },
    /returned int32\[1\] as output 0, which must be float32/,
  ],
  [{ compute, shapes: () => [[2]] }, /returned float32\[3\] as output 0, but "shapes" says \[2\]/],
  [{ compute, shapes: ([dims]) => dims }, /"shapes" must give output 0 a list of whole numbers/],
  [{ compute: () => Promise.reject(new Error("no licence")) }, /"compute" threw: no licence/],
  [{ expand: () => [x] }, /must return a placeholder/],
  [
    { expand: (op, inputs) => [op("Shape", inputs)] },
    /made int64 of output 0, which must be float32/,
  ],
  [{ expand: (op, inputs) => [op("Nope", inputs)] }, /"Nope" is no operator of ai.onnx/],
  [{ expand: (op, [input]) => [op("Add", [input, "1"])] }, /no placeholder or Tensor/],
])("names the node whose function goes wrong: %#", async (rules, message) => {
  registerOperator({ ...signature, name: "Wrong", ...rules });
  const error = await run("Wrong").catch((thrown) => thrown);
  expect(error.name).toBe("SardonyxError");
  expect(error.message).toMatch(message);
  expect(error.message).toContain('com.example.Wrong at node "mine"');
});

test.each([
  [{ name: "" }, /"name" must be/],
  [{ domain: undefined }, /"domain" must be/],
  [{ name: "Relu", domain: "" }, /"Relu" is built in/],
  [{ run: compute }, /unknown key "run"/],
  [{ compute: undefined }, /one of "compute" and "expand"/],
  [{ expand: compute }, /one of "compute" and "expand"/],
  [{ shapes: [[1]] }, /"shapes" must be a function/],
  [{ attributes: { alpha: 1 } }, /attribute "alpha" must be an object/],
  [{ attributes: { alpha: { type: "number" } } }, /must be one of int, ints, float/],
  [
    { attributes: { axis: { type: "int", default: 0.5 } } },
    /default of attribute "axis" must be an integer/,
  ],
  [{ inputs: ["x"] }, /input 0 must be an object/],
  [{ inputs: [{ name: "x", type: "float" }] }, /type of input "x"/],
  [{ inputs: [{ name: "x" }, { name: "x" }] }, /input 1 needs a name of its own/],
  [{ outputs: [] }, /"outputs" must be a list/],
  [{ outputs: [{ like: "y" }] }, /type of output 0/],
])("refuses a bad definition: %#", (change, message) => {
  const register = () => registerOperator({ ...signature, name: "Bad", compute, ...change });
  expect(register).toThrow(
    expect.objectContaining({ code: "INVALID_ARGUMENT", message: expect.stringMatching(message) }),
  );
});
