import { afterAll, describe, expect, mock, test } from "bun:test";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InferenceSession, Tensor } from "sardonyx";
import {
  external,
  failureOf,
  floats,
  info,
  ints,
  localFunction,
  model,
  node,
  runOnce,
  scalar,
  subgraph,
  tensor,
  tensorWith,
} from "./helpers/files.ts";

const x = floats([1, -2, 3]);
const fileOf = (nodes, parts = {}) =>
  model({ inputs: [info("x", "float32", [3])], nodes, ...parts });
const withWeight = (weight) => fileOf([node("Add", ["x", "w"], ["y"])], { initializers: [weight] });
const storedAt = (location) => withWeight(external("w", "float32", [3], { location }));
const relu = fileOf([node("Relu", ["x"], ["y"])]);

const folder = mkdtempSync(join(tmpdir(), "sardonyx-"));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

/** A Neg within that many Ifs, whose conditions are known only in a run. */
function nestedIfs(depth) {
  let nodes = [node("Neg", ["x"], [`y${depth}`])];
  for (let level = depth; level > 0; level--) {
    const then_branch = subgraph({ nodes, outputs: [`y${level}`] });
    const else_branch = subgraph({ nodes: [node("Abs", ["x"], ["other"])], outputs: ["other"] });
    nodes = [node("If", ["go"], [`y${level - 1}`], { then_branch, else_branch })];
  }
  return model({
    inputs: [info("x", "float32", [3]), info("go", "bool", [])],
    nodes,
    outputs: ["y0"],
  });
}

/** A Neg within that many calls. */
function nestedCalls(depth) {
  const functions = Array.from({ length: depth }, (_, level) => {
    const callee = level + 1 < depth ? `local::F${level + 1}` : "Neg";
    return localFunction(`local::F${level}`, ["a"], ["b"], [node(callee, ["a"], ["b"])]);
  });
  return fileOf([node("local::F0", ["x"], ["y"])], { functions });
}

describe.each(["wasm", "cpu"])("on %s", (backend) => {
  const options = { backends: [backend] };
  const run = (source, feeds = { x }) => runOnce(source, feeds, options);

  test.each([
    [/^INVALID_MODEL: .*empty/, () => new Uint8Array()],
    [/^INVALID_MODEL: .*truncated/, () => relu.subarray(0, 30)],
    [
      /^INVALID_MODEL: .*Git LFS/,
      () => saved("lfs.onnx", "version https://git-lfs.github.com/spec/v1\n"),
    ],
    [/^INVALID_MODEL: .*HTML/, () => new Response("<!DOCTYPE html><title>Sign in</title>")],
    [/^LOAD_FAILED: .*404/, () => new Response("Not Found", { status: 404 })],
    [/^INVALID_MODEL: .*zip archive/, () => new Blob(["PK\x03\x04\x14\0\0\0model.onnx"])],
    [/^INVALID_MODEL: .*PyTorch/, () => new Blob(["PK\x03\x04\0\0\x08\x08archive/data.pkl"])],
    [/^INVALID_MODEL: .*safetensors/, () => new Blob(['\x40\0\0\0\0\0\0\0{"w":{"dtype":"F32"'])],
    [/^INVALID_MODEL: .*GGUF/, () => new Blob(["GGUF\x03\0\0\0"])],
    [/^INVALID_MODEL: .*TFLite/, () => new Blob(["\x1c\0\0\0TFL3\x14\0"])],
    [/^INVALID_MODEL: .*\.ort file/, () => new Blob(["\x14\0\0\0ORTM\0\0"])],
    [
      /^INVALID_MODEL: .*cycle/,
      () => fileOf([node("Add", ["x", "z"], ["y"]), node("Neg", ["y"], ["z"])]),
    ],
    [/^INVALID_MODEL: .*"ghost", which no/, () => fileOf([node("Add", ["x", "ghost"], ["y"])])],
    [/^INVALID_MODEL: Relu.*"slope"/, () => fileOf([node("Relu", ["x"], ["y"], { slope: 1 })])],
    [
      /^INVALID_MODEL: Gelu.*"rough"/,
      () => fileOf([node("Gelu", ["x"], ["y"], { approximate: "rough" })]),
    ],
    [
      /^UNSUPPORTED_MODEL: .*Mine.*registerOperator/s,
      () => fileOf([node("com.example::Mine", ["x"], ["y"])]),
    ],
    [
      /^INVALID_MODEL: .*"w".*but it has 4/,
      () => withWeight(tensorWith("w", "float32", [2 ** 40], [9, "bytes", new Uint8Array(4)])),
    ],
    [/^LOAD_FAILED: .*missing\.bin/, () => saved("missing.onnx", storedAt("missing.bin"))],
    [/^INVALID_MODEL: .*\.\.\/w\.bin/, () => saved("above.onnx", storedAt("../w.bin"))],
    [
      /^INVALID_MODEL: .*w\.bin/,
      () => saved("absolute.onnx", storedAt(saved("w.bin", new Uint8Array(12)))),
    ],
    [/^UNSUPPORTED_MODEL: .*nested more than 64/, () => nestedIfs(65)],
    [/^UNSUPPORTED_MODEL: .*nested more than 64/, () => nestedCalls(65)],
    [
      /^UNSUPPORTED_MODEL: .*"w" has rank 33/,
      () => withWeight(tensor("w", floats([1], Array(33).fill(1)))),
    ],
  ])("the cause is named: %p", async (expected, source) => {
    expect(await failureOf(run(source()))).toMatch(expected);
  });

  test("external data may not leave the model's origin", async () => {
    const fetchWeights = mock(() => new Response(new Uint8Array(12)));
    const serve = (fetch) => Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
    await using other = serve(fetchWeights);
    await using home = serve(() => new Response(storedAt(`${other.url}w.bin`)));
    expect(await failureOf(run(`${home.url}model.onnx`))).toMatch(/^INVALID_MODEL: .*w\.bin/);
    expect(fetchWeights).not.toHaveBeenCalled();
  });

  test("what is at the limits runs", async () => {
    const negated = floats([-1, 2, -3]);
    expect(await run(nestedIfs(64), { x, go: scalar(1, "bool") })).toEqual({ y0: negated });
    expect(await run(nestedCalls(64))).toEqual({ y: negated });
    const ones = Array(31).fill(1);
    const { y } = await run(withWeight(tensor("w", floats([1], [...ones, 1]))));
    expect(y).toEqual(floats([2, -1, 4], [...ones, 3]));
  });

  test("a feed's rank is limited too", async () => {
    const file = model({ inputs: [info("x", "float32")], nodes: [node("Neg", ["x"], ["y"])] });
    expect(await failureOf(run(file, { x: floats([1], Array(33).fill(1)) }))).toMatch(
      /^INVALID_FEED: .*rank 33/,
    );
  });

  test.each([3n, -4n, 2n ** 31n, 2n ** 32n + 1n, -(2n ** 63n)])(
    "index %p is out of range",
    async (index) => {
      const inputs = [info("x", "float32", [3]), info("i", "int64", [1])];
      await using session = await InferenceSession.create(
        model({ inputs, nodes: [node("Gather", ["x", "i"], ["y"])] }),
        options,
      );
      expect(await failureOf(session.run({ x, i: ints([index]) }))).toMatch(
        /^INVALID_FEED: Gather.*out of range/,
      );
      expect(await session.run({ x, i: ints([-1]) })).toEqual({ y: floats([3]) });
    },
  );

  test("a signal stops an endless Loop", async () => {
    const body = subgraph({
      inputs: ["i", "go", "a"],
      nodes: [node("Neg", ["a"], ["b"])],
      outputs: ["go", "b"],
    });
    await using session = await InferenceSession.create(
      fileOf([node("Loop", ["", "", "x"], ["y"], { body })]),
      options,
    );
    const controller = new AbortController();
    setTimeout(() => controller.abort());
    expect(await failureOf(session.run({ x }, { signal: controller.signal }))).toStartWith(
      "ABORTED",
    );
  });

  test.each([
    ["__proto__", "constructor", "toString", "hasOwnProperty"],
    ["constructor", "__proto__", "hasOwnProperty", "toString"],
    ["toString", "hasOwnProperty", "__proto__", "constructor"],
    ["hasOwnProperty", "toString", "constructor", "__proto__"],
  ])(
    "%s is an input, %s a weight, %s a node and %s an output",
    async (input, weight, middle, output) => {
      const file = model({
        inputs: [info(input, "float32", [3]), info(weight, "float32", [3])],
        initializers: [tensor(weight, x)],
        nodes: [
          node("Mul", [input, weight], [middle]),
          node("Softmax", [middle], ["z"]),
          node("Sub", [middle, "z"], ["d"]),
          node("Ceil", ["d"], [output]),
        ],
        outputs: [output],
      });
      await using session = await InferenceSession.create(file, options);
      expect(await failureOf(session.run({}))).toContain(`"${input}" is missing`);
      expect(Object.entries(await session.run({ [input]: x }))).toEqual([
        [output, floats([1, 4, 9])],
      ]);
      expect(session.explain()[0].node).toBe(middle);
      expect((await session.profile({ [input]: x }))[0].node).toBe(middle);
      const fed = await session.run(
        { [input]: x, [weight]: floats([2, -2, 2]) },
        { outputs: [output] },
      );
      expect(Object.entries(fed)).toEqual([[output, floats([2, 4, 6])]]);
    },
  );

  test("unsorted nodes and an empty name for an optional input are ordinary", async () => {
    const nodes = [node("Neg", ["clipped"], ["y"]), node("Clip", ["x", "", "most"], ["clipped"])];
    expect(await run(fileOf(nodes, { initializers: [tensor("most", scalar(2))] }))).toEqual({
      y: floats([-1, 2, -2]),
    });
  });
});

test.each([
  ["GatherElements", []],
  ["GatherND", []],
  ["ScatterElements", ["u"]],
  ["ScatterND", ["u"]],
])("%s refuses an index out of range", async (operator, updates) => {
  const i = ints([2n ** 32n], operator.endsWith("ND") ? [1, 1] : [1]);
  const inputs = [info("x", "float32", [3]), info("i", "int64", i.dims), info("u", "float32", [1])];
  const file = model({ inputs, nodes: [node(operator, ["x", "i", ...updates], ["y"])] });
  const run = runOnce(file, { x, i, u: new Tensor("float32", [0]) }, { backends: ["wasm", "cpu"] });
  expect(await failureOf(run)).toMatch(/^INVALID_FEED: .*out of range/);
});
