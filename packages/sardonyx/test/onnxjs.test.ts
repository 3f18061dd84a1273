import { afterEach, describe, expect, spyOn, test } from "bun:test";
import onnx, { backend, InferenceSession, Tensor } from "sardonyx/onnxjs";
import { DIGITS } from "./helpers/cli.ts";
import { echoModel, modelProto } from "./helpers/onnx.ts";

function modelOf(operator, type, inputs, outputType = type) {
  return modelProto({
    inputs: inputs.map((name) => [name, type, ["n"]]),
    outputs: [["y", outputType]],
    nodes: [[operator, inputs, ["y"]]],
  });
}

const SUBTRACT = modelOf("Sub", "float32", ["a", "b"]);
const [a, b] = [new Tensor([5, 7], "float32"), new Tensor([1, 2], "float32")];
const DIFFERENCE = new Map([["y", new Tensor([4, 5], "float32")]]);

async function load(model, config) {
  const session = new InferenceSession(config);
  await session.loadModel(...[model].flat());
  return session;
}

test("importing it sets the global", () => {
  expect(globalThis.onnx).toBe(onnx);
  expect(Object.keys(onnx).sort()).toEqual(["ENV", "InferenceSession", "Tensor", "backend"]);
});

describe("loadModel", () => {
  const bufferOf = (...bytes) => Uint8Array.from(bytes).buffer;

  test.each([
    ["bytes", [SUBTRACT]],
    ["a Blob", [new Blob([SUBTRACT])]],
    ["a buffer", [bufferOf(...SUBTRACT)]],
    ["a buffer and an offset", [bufferOf(255, ...SUBTRACT), 1]],
    ["a buffer, an offset and a length", [bufferOf(255, ...SUBTRACT, 255), 1, SUBTRACT.length]],
  ])("takes %s", async (_, args) => {
    expect(await (await load(args)).run([a, b])).toEqual(DIFFERENCE);
  });

  test("takes a path, and one model only, but may be tried again after a failure", async () => {
    const session = new InferenceSession();
    await expect(session.run([a])).rejects.toThrow("loadModel first");
    await expect(session.loadModel(42)).rejects.toBeInstanceOf(TypeError);
    await expect(session.loadModel("missing.onnx")).rejects.toMatchObject({ code: "LOAD_FAILED" });
    const [first, second] = await Promise.allSettled([
      session.loadModel(DIGITS),
      session.loadModel(DIGITS),
    ]);
    expect([first.status, second.status]).toEqual(["fulfilled", "rejected"]);
    await expect(session.loadModel(DIGITS)).rejects.toThrow("already has a model");
  });
});

describe("run", () => {
  test.each([
    ["an array", [a, b]],
    ["a Map", new Map(Object.entries({ b, a }))],
    ["an object", { b, a }],
  ])("takes %s", async (_, inputs) => {
    const outputs = await (await load(SUBTRACT)).run(inputs);
    expect(outputs).toEqual(DIFFERENCE);
    expect(outputs.get("y").get(1)).toBe(5);
  });

  test("takes a bare tensor for one input, and a new shape at each run", async () => {
    const session = await load(modelOf("Neg", "float32", ["x"]));
    expect([...(await session.run(a)).get("y").data]).toEqual([-5, -7]);
    expect([...(await session.run(new Tensor([3], "float32"))).get("y").data]).toEqual([-3]);
  });

  test("checks the count, types and shapes", async () => {
    const session = await load(SUBTRACT);
    for (const inputs of [
      a,
      [a],
      { a },
      [a, new Tensor([1, 2], "int32")],
      [a, new Tensor([1], "float32", [1, 1])],
    ]) {
      await expect(session.run(inputs)).rejects.toMatchObject({ code: "INVALID_FEED" });
    }
    expect(await session.run([a, b])).toEqual(DIFFERENCE);
  });

  test("returns only outputNames", async () => {
    const session = await load(echoModel(["a", "float32"], ["b", "float32"]));
    expect(await session.run([a, b], { outputNames: ["b_out"] })).toEqual(new Map([["b_out", b]]));
  });

  test.each([
    ["int64", new Tensor([-3, 2 ** 31 - 1], "int32")],
    ["uint8", new Tensor([0, 255], "int32")],
    ["float64", new Tensor([0.1], "float32")],
    ["float16", new Tensor([1.5], "float32")],
    ["bool", new Tensor([true, false], "bool")],
    ["string", new Tensor(["a"], "string")],
  ])("feeds and returns %s in one of the four types", async (type, tensor) => {
    expect((await (await load(echoModel(["x", type]))).run(tensor)).get("x_out")).toEqual(tensor);
  });

  test("refuses to wrap an integer", async () => {
    const large = new Tensor([2 ** 20], "int32");
    const product = await load(modelOf("Mul", "int64", ["a", "b"]));
    await expect(product.run([large, large])).rejects.toThrow(
      `Output "y" holds ${2 ** 40}, which is no int32`,
    );
    await expect((await load(echoModel(["x", "uint8"]))).run(large)).rejects.toBeInstanceOf(
      RangeError,
    );
  });

  test("returns an empty output", async () => {
    const session = await load(modelOf("NonZero", "float32", ["x"], "int64"));
    const y = (await session.run(new Tensor([0], "float32"))).get("y");
    expect(y).toBeInstanceOf(Tensor);
    expect(y).toMatchObject({ type: "int32", dims: [1, 0], size: 0 });
  });
});

describe("backendHint", () => {
  afterEach(() => {
    Object.assign(backend.wasm, { disabled: undefined, cpuFallback: true });
    backend.hint = undefined;
  });

  async function backendFor(backendHint) {
    using log = spyOn(console, "log").mockImplementation(() => {});
    const session = await load(SUBTRACT, { backendHint });
    session.startProfiling();
    expect(await session.run([a, b])).toEqual(DIFFERENCE);
    session.endProfiling();
    return /Sub on (\w+)/.exec(log.mock.calls[0][0])[1];
  }

  test.each([
    ["cpu", /cpu/],
    ["wasm", /wasm/],
    ["onnxruntime", /native|wasm/],
    [["webgl", "cpu", "wasm"], /cpu/],
  ])("%j", async (hint, expected) => {
    expect(await backendFor(hint)).toMatch(expected);
  });

  test("is an error if its backend cannot start", async () => {
    await expect(backendFor("webgl")).rejects.toMatchObject({ code: "BACKEND_UNAVAILABLE" });
  });

  test("follows the settings", async () => {
    backend.hint = "cpu";
    expect(await backendFor()).toBe("cpu");
    backend.hint = undefined;
    backend.wasm.cpuFallback = false;
    const strings = modelOf("Equal", "string", ["a", "b"], "bool");
    await expect(load(strings, { backendHint: "wasm" })).rejects.toMatchObject({
      code: "UNSUPPORTED_MODEL",
    });
    backend.wasm.disabled = true;
    expect(await backendFor()).toMatch(/native|cpu/);
    expect(await backendFor(["wasm", "cpu"])).toBe("cpu");
    await expect(backendFor("wasm")).rejects.toThrow("disabled");
  });
});

describe("Tensor", () => {
  test("keeps a typed array, and gets and sets by either form of index", () => {
    const data = new Float32Array(6);
    const tensor = new Tensor(data, "float32", [2, 3]);
    tensor.set(4, 0, 1);
    tensor.set(0.5, [1, 2]);
    expect([...data]).toEqual([0, 4, 0, 0, 0, 0.5]);
    expect([tensor.get([0, 1]), tensor.get(1, 2), tensor.size]).toEqual([4, 0.5, 6]);
    expect(new Tensor([false, true], "bool").get(1)).toBe(true);
    expect(new Tensor(["a"], "string", []).get()).toBe("a");
  });

  test.each([
    [RangeError, () => new Tensor([], "float32")],
    [RangeError, () => new Tensor([1], "float32", [2])],
    [TypeError, () => new Tensor("float32", [1])],
    [TypeError, () => new Tensor(new Int32Array(1), "float32")],
    [TypeError, () => new Tensor(["1"], "float32")],
    [TypeError, () => new Tensor([1], "float32", [1, 1, 1, 1, 1, 1, 1])],
    [RangeError, () => a.get(0, 0)],
    [RangeError, () => a.get(2)],
    [TypeError, () => a.get(-1)],
    [TypeError, () => a.get(0.5)],
    [TypeError, () => a.set("1", 0)],
    [TypeError, () => new Tensor([1], "int32").set(0.5, 0)],
  ])("throws %p (%#)", (kind, act) => {
    expect(act).toThrow(kind);
  });
});
