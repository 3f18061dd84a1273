import { expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { InferenceSession, registerBackend, Tensor } from "@sardonyx/core";

function open(nodes, constants = {}, { type = "float32", backend = cpuBackend } = {}) {
  registerBackend(backend);
  const graph = {
    inputs: [{ name: "x", type }],
    outputs: nodes.at(-1).outputs.map((name) => ({ name })),
    constants: new Map(Object.entries(constants)),
    nodes,
  };
  return InferenceSession.create(graph, { backends: [backend.name] });
}

const node = (operator, inputs, outputs, attributes?) => ({
  operator,
  name: outputs[0],
  inputs,
  outputs,
  attributes,
});
const floats = (values, dims?) => new Tensor("float32", values, dims);
const twoNodes = [node("Neg", ["x"], ["negated"]), node("Relu", ["negated"], ["y"])];

test("upload and download copy", async () => {
  const device = await cpuBackend.start({ threads: 1 });
  const tensor = floats([1, 2]);
  const buffer = device.upload(tensor);
  tensor.data.fill(0);
  (await device.download(buffer)).data.fill(0);
  expect([...(await device.download(buffer)).data]).toEqual([1, 2]);
});

test("a profile has each node", async () => {
  const session = await open(twoNodes);
  const times = await session.profile({ x: floats([1]) });
  expect(times.map(({ operator, backend }) => `${operator} ${backend}`)).toEqual([
    "Neg cpu",
    "Relu cpu",
  ]);
});

test("a run can be cancelled between nodes", async () => {
  const controller = new AbortController();
  const Abort = {
    name: "Abort",
    domain: "test",
    attributes: {},
    inputs: [{ name: "X", accepts: ["float32"], arity: "required", isParameter: false }],
    shapes: ([x]) => [x.dims],
    evaluate([x]) {
      controller.abort();
      return [x];
    },
  };
  const nodes = [{ ...node("Abort", ["x"], ["negated"]), domain: "test" }, twoNodes[1]];
  const session = await open(
    nodes,
    {},
    { backend: { ...cpuBackend, name: "aborting", operators: [Abort] } },
  );
  await expect(
    session.run({ x: floats([1]) }, { signal: controller.signal }),
  ).rejects.toMatchObject({
    code: "ABORTED",
  });
});

test("the output of a dynamic operator carries its dims to later nodes", async () => {
  const Positives = {
    name: "Positives",
    domain: "test",
    attributes: {},
    inputs: [{ name: "X", accepts: ["float32"], arity: "required", isParameter: false }],
    isDynamic: true,
    shapes: () => [[Number.NaN]],
    evaluate: ([x]) => [floats(x.data.filter((value) => value > 0))],
  };
  const nodes = [
    { ...node("Positives", ["x"], ["kept"]), domain: "test" },
    node("Softmax", ["kept"], ["y"]),
  ];
  const session = await open(
    nodes,
    {},
    { backend: { ...cpuBackend, name: "dynamic", operators: [Positives] } },
  );
  expect((await session.run({ x: floats([1, -1, 1]) })).y).toEqual(floats([0.5, 0.5]));
  expect((await session.run({ x: floats([-1, -1, 1]) })).y).toEqual(floats([1]));
});

test("a kernel's complaint names the node, and leaves the session usable", async () => {
  const session = await open(
    [node("Gather", ["table", "x"], ["row"])],
    { table: floats([5, 6]) },
    { type: "int64" },
  );
  await expect(session.run({ x: new Tensor("int64", [2]) })).rejects.toMatchObject({
    code: "INVALID_FEED",
    message: expect.stringContaining('Gather at node "row": index 2 is out of range'),
  });
  expect((await session.run({ x: new Tensor("int64", [1]) })).row).toEqual(floats([6]));
});

test("Resize declines to blend strings", async () => {
  const nodes = [node("Resize", ["x", "", "scales"], ["y"], { mode: "linear" })];
  await expect(open(nodes, { scales: floats([2]) }, { type: "string" })).rejects.toThrow(
    /only mode "nearest"/,
  );
});

test("Conv and ConvTranspose are right across their blocks of outputs", async () => {
  const size = 100_000;
  const x = floats(
    Float32Array.from({ length: size }, (_, index) => index),
    [1, 1, size],
  );
  const weights = { w: floats([1, 1], [1, 1, 2]) };
  const conv = await open([node("Conv", ["x", "w"], ["y"])], weights);
  const transposed = await open(
    [node("ConvTranspose", ["x", "w"], ["y"], { pads: [1, 1] })],
    weights,
  );
  const sums = Float32Array.from({ length: size - 1 }, (_, index) => 2 * index + 1);
  expect((await conv.run({ x })).y.data).toEqual(sums);
  expect((await transposed.run({ x })).y.data).toEqual(sums);
});

test("Dropout in training drops its ratio, scales the rest, and follows its seed", async () => {
  const constants = { ratio: floats([0.75], []), training: new Tensor("bool", [true], []) };
  const drop = async (seed) => {
    const session = await open(
      [node("Dropout", ["x", "ratio", "training"], ["y", "mask"], { seed })],
      constants,
    );
    return session.run({ x: floats(new Float32Array(10_000).fill(1)) });
  };
  const { y, mask } = await drop(7);
  expect(y.data).toEqual(Float32Array.from(mask.data, (isKept) => 4 * isKept));
  expect(mask.data.filter(Boolean).length / mask.size).toBeCloseTo(0.25, 1);
  expect((await drop(7)).mask).toEqual(mask);
  expect((await drop(8)).mask).not.toEqual(mask);
});
