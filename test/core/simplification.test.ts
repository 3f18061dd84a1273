import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { Tensor } from "@sardonyx/core";
import { cast } from "@sardonyx/core/plugin";
import {
  branches,
  createRemoteBackend,
  failureOf,
  floats,
  ints,
  noise,
  open,
  operatorsOf,
  placementOf,
  scalar,
  testOperator,
  valuesOf,
} from "../helpers/sessions.ts";

const inputs = ["x: float32[batch, 2]"];
const x = floats([1, -2, 3, -4], [2, 2]);

describe("nodes that do nothing", () => {
  const constants = { ratio: scalar(0.5), no: scalar(false, "bool"), yes: scalar(true, "bool") };

  test.each([
    ["Identity", ["y = Identity(x)"]],
    ["a Cast to the same type", [["y = Cast(x)", { to: "float32" }]]],
    ["a Transpose that moves nothing", [["y = Transpose(x)", { perm: [0, 1] }]]],
    ["Dropout", ["y = Dropout(x)"]],
    ["Dropout that is not training", ["y = Dropout(x, ratio, no)"]],
    ["a node that nothing reads", ["y = Identity(x)", "a = Neg(x)", "b = Abs(a)"]],
  ])("%s is dropped", async (_, nodes) => {
    const session = await open({ inputs, constants, nodes });
    expect(operatorsOf(session)).toEqual([]);
    expect((await session.run({ x })).y).toEqual(x);
  });

  test.each([
    ["a Cast to another type", ["y = Cast(x)", { to: "int32" }]],
    ["a Transpose without perm", ["y = Transpose(x)"]],
    ["Dropout that is training", ["y = Dropout(x, ratio, yes)"]],
    ["Dropout that may be training", ["y = Dropout(x, ratio, flag)"]],
  ])("%s stays", async (_, node) => {
    expect(
      operatorsOf(await open({ inputs: [...inputs, "flag: bool[]"], constants, nodes: [node] })),
    ).toHaveLength(1);
  });

  test("the mask of a dropped Dropout is all true", async () => {
    const session = await open({ inputs, nodes: ["y, mask = Dropout(x)"], outputs: ["y", "mask"] });
    expect(await session.run({ x })).toEqual({
      y: x,
      mask: new Tensor("bool", [1, 1, 1, 1], [2, 2]),
    });
  });
});

describe("constant folding", () => {
  test("core folds small arithmetic and known shapes, and the backend never sees them", async () => {
    const remote = createRemoteBackend();
    const nodes = [
      "shape = Shape(x)",
      ["a = Cast(shape)", { to: "float32" }],
      "b = Mul(a, a)",
      "y = Add(x, b)",
    ];
    const session = await open({ inputs: ["x: float32[2, 2]"], nodes }, [remote]);
    expect(remote.log.segments).toEqual([["Add"]]);
    expect(valuesOf((await session.run({ x })).y)).toEqual([5, 2, 7, 0]);
  });

  test("other constants are computed once, each on the first backend that can", async () => {
    const remote = createRemoteBackend({ lacks: ["Softmax"] });
    const nodes = ["a = MatMul(w, w)", "b = Softmax(a)", "y = Add(x, b)"];
    const session = await open({ inputs, constants: { w: floats([1, 1, 2, 2], [2, 2]) }, nodes }, [
      remote,
      cpuBackend,
    ]);
    expect(operatorsOf(session)).toEqual(["Add"]);
    expect(remote.log.buffers.size).toBe(0);
    for (const _ of [1, 2]) {
      expect(valuesOf((await session.run({ x })).y)).toEqual([1.5, -1.5, 3.5, -3.5]);
    }
    expect(remote.log.ran).toEqual(["MatMul", "Add", "Add"]);
  });

  test("a large constant goes to a backend, or to core if none has the operator", async () => {
    const parts = { constants: { w: noise([100, 100]) }, nodes: ["y = Add(w, w)"] };
    for (const [lacks, ran] of [
      [[], ["Add"]],
      [["Add"], []],
    ]) {
      const remote = createRemoteBackend({ lacks });
      const { y } = await (await open(parts, [remote])).run({});
      expect(y.data).toEqual(parts.constants.w.data.map((value) => 2 * value));
      expect(remote.log.ran).toEqual(ran);
    }
  });

  test("a large broadcast is not kept", async () => {
    const session = await open({
      constants: { one: scalar(1), shape: ints([1000, 1000]) },
      nodes: ["y = Expand(one, shape)"],
    });
    expect(operatorsOf(session)).toEqual(["Expand"]);
  });

  test("a random operator runs anew every time, though it reads only a constant", async () => {
    let count = 0;
    const Count = testOperator("Count", { isRandom: true, evaluate: () => [scalar(++count)] });
    const remote = createRemoteBackend({ operators: [Count] });
    const session = await open(
      { constants: { zero: scalar(0) }, nodes: ["y = test.Count(zero)"] },
      [remote],
    );
    expect([await session.run({}), await session.run({})]).toEqual([
      { y: scalar(1) },
      { y: scalar(2) },
    ]);
  });

  test.each([1, 5000])("an invalid constant of %d elements is the model's fault", async (size) => {
    const constants = { table: noise([2, size]), index: ints([2]) };
    const failure = await failureOf(open({ constants, nodes: ["y = Gather(table, index)"] }));
    expect(failure).toStartWith('INVALID_MODEL: Gather at node "y": index 2 is out of range');
  });
});

describe("expansion", () => {
  const parts = { inputs, nodes: ["y = Swish(x)"] };

  test("gives a composite operator to a better backend that has its parts", async () => {
    const session = await open(parts, [createRemoteBackend({ lacks: ["Swish"] }), cpuBackend]);
    expect(placementOf(session)).toEqual(["Sigmoid remote", "Mul remote"]);
    expect((await session.run({ x })).y.data[1]).toBeCloseTo(-2 / (1 + Math.exp(2)), 6);
  });

  test("is left out where that backend lacks a part", async () => {
    const session = await open(parts, [
      createRemoteBackend({ lacks: ["Swish", "Sigmoid"] }),
      cpuBackend,
    ]);
    expect(placementOf(session)).toEqual(["Swish cpu"]);
  });
});

// At `edge`, the type's values are 2 apart.
describe.each([
  ["float16", 2048],
  ["bfloat16", 256],
])("%s", (type, edge) => {
  const constants = { one: scalar(1, type), yes: scalar(true, "bool") };
  async function compute(nodes, outputs = ["y"]) {
    const session = await open({ inputs: [`x: ${type}`], constants, nodes, outputs });
    const results = Object.values(await session.run({ x: scalar(edge, type) }));
    expect(results.map((result) => result.type)).toEqual(outputs.map(() => type));
    return results.map((result) => cast(result, "float32").data[0] - edge);
  }

  test("is computed in float32, and rounded at the outputs", async () => {
    const nodes = ["a = Add(x, one)", "y = Add(a, one)"];
    expect(await compute(nodes)).toEqual([2]);
    expect(await compute(nodes, ["y", "a", "x"])).toEqual([2, 0, 0]);
  });

  test("is rounded where the model casts", async () => {
    expect(
      await compute(["a = Add(x, one)", ["b = Cast(a)", { to: type }], "y = Add(b, one)"]),
    ).toEqual([0]);
  });

  test("is computed in float32 within a branch", async () => {
    expect(
      await compute([
        ["y = If(yes)", branches(["a = Add(x, one)", "b = Add(a, one)"], ["c = Neg(x)"])],
      ]),
    ).toEqual([2]);
  });

  test("leaves only the casts to a backend that has the type", async () => {
    const backends = [createRemoteBackend({ types: ["float32"] }), cpuBackend];
    const session = await open(
      { inputs: [`x: ${type}`], constants, nodes: ["y = Add(x, one)"] },
      backends,
    );
    expect(placementOf(session)).toEqual(["Cast cpu", "Add remote", "Cast remote"]);
  });
});

test("nodes may come in any order, and a chain may be long", async () => {
  const chain = Array.from({ length: 20_000 }, (_, index) => `v${index + 1} = Neg(v${index})`);
  const session = await open({
    inputs: ["v0: float32"],
    nodes: chain.reverse(),
    outputs: ["v20000"],
  });
  expect(await session.run({ v0: x })).toEqual({ v20000: x });
});
