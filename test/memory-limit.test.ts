import { describe, expect, test } from "bun:test";
import { InferenceSession } from "sardonyx";
import { branches, failureOf, floats, graph, ints, runOnce, scalar } from "./helpers/files.ts";

const MEBIBYTE = 2 ** 20;
const count = (value) => scalar(value, "int64");
const constants = {
  one: floats([1]),
  zero: count(0),
  step: count(1),
  first: ints([0]),
  second: ints([1]),
};
const modelOf = (inputs, nodes, more = {}) =>
  graph({ inputs, nodes, constants: { ...constants, ...more } });

describe.each(["wasm", "cpu"])("on %s", (backend) => {
  const backends = [backend];
  const create = (model, memoryLimit?) => InferenceSession.create(model, { backends, memoryLimit });

  test("a tensor beyond the limit is named, and the session stays usable", async () => {
    await using session = await create(
      modelOf(["n: int64[1]"], ["y = Expand(one, n)"]),
      16 * MEBIBYTE,
    );
    expect(await failureOf(session.run({ n: ints([8 * MEBIBYTE]) }))).toMatch(
      /^OUT_OF_MEMORY: Expand at node "y": .*float32\[8388608\].* 32 MiB.* 16 MiB.*memoryLimit/,
    );
    expect(await session.run({ n: ints([2]) })).toEqual({ y: floats([1, 1]) });
  });

  describe.each(["ConstantOfShape(n)", "Expand(one, n)", "Tile(one, n)"])("%s of 10^10", (call) => {
    const n = ints([1e10]);

    test("is refused, whether its size is constant or fed", async () => {
      const refusal = /^OUT_OF_MEMORY: .*node "y".*10000000000/;
      expect(
        await failureOf(runOnce(modelOf([], [`y = ${call}`], { n }), {}, { backends })),
      ).toMatch(refusal);
      expect(
        await failureOf(runOnce(modelOf(["n: int64[1]"], [`y = ${call}`]), { n }, { backends })),
      ).toMatch(refusal);
    });

    test("is never made if only its shape is read", async () => {
      const model = modelOf([], [`big = ${call}`, "y = Shape(big)"], { n });
      expect(await runOnce(model, {}, { backends })).toEqual({ y: n });
    });
  });

  test("a Resize of one axis to 2^29 is refused, though its output would fit", async () => {
    await using session = await create(modelOf(["n: int64[1]"], ["y = Resize(one, , , n)"]));
    expect(await failureOf(session.run({ n: ints([2 ** 29]) }))).toMatch(
      /^OUT_OF_MEMORY: .*536870912.*2\^26/,
    );
    expect(await session.run({ n: ints([2]) })).toEqual({ y: floats([1, 1]) });
  });

  test("shape arithmetic never makes a huge tensor, whatever the limit", async () => {
    const nodes = [
      "dims = Shape(x)",
      "n = Gather(dims, step)",
      "all = Range(zero, n, step)",
      "target = Slice(all, first, second)",
      "y = ConstantOfShape(target)",
    ];
    await using session = await create(
      modelOf(["x: float32[0, n]"], nodes),
      Number.POSITIVE_INFINITY,
    );
    expect(await failureOf(session.run({ x: floats([], [0, 1e9]) }))).toMatch(
      /^OUT_OF_MEMORY: Range at node "all"/,
    );
    expect((await session.run({ x: floats([], [0, 5]) })).y.dims).toEqual([0]);
  });

  test("a constant that doubles 40 times is refused", async () => {
    const nodes = Array.from({ length: 40 }, (_, at) => [
      `c${at + 1} = Concat(c${at}, c${at})`,
      { axis: 0 },
    ]);
    const model = modelOf([], [...nodes, "y = Neg(c40)"], { c0: floats([1]) });
    expect(await failureOf(runOnce(model, {}, { backends }))).toMatch(
      /^OUT_OF_MEMORY: Concat at node "c31"/,
    );
  });

  test("a branch that is not taken may be too large", async () => {
    const choice = ["y = If(go)", branches(["a = Expand(one, n)"], ["b = Neg(one)"])];
    await using session = await create(modelOf(["go: bool[]"], [choice], { n: ints([1e10]) }));
    expect(await failureOf(session.run({ go: scalar(1, "bool") }))).toMatch(
      /^OUT_OF_MEMORY: If.*Expand at node "a"/,
    );
    expect(await session.run({ go: scalar(0, "bool") })).toEqual({ y: floats([-1]) });
  });

  const loop = (inputs, nodes, outputs, carried = []) => [
    `y = Loop(${inputs})`,
    { body: graph({ inputs: ["i", "go", ...carried], nodes, outputs: ["go", ...outputs] }) },
  ];

  test.each([
    [/Loop at node "y": the outputs of \d+ steps/, [loop(", ", [], ["x"])]],
    [/Loop at node "y": the outputs of 1000000000 steps/, [loop("billion", [], ["x"])]],
    [/Concat at node "b"/, [loop(", , x", [["b = Concat(a, a)", { axis: 0 }]], ["b"], ["a"])]],
    [
      /SequenceInsert at node "b"/,
      ["none = SequenceEmpty()", loop(", , none", ["b = SequenceInsert(a, x)"], ["b"], ["a"])],
    ],
  ])("what a Loop grows is limited: %p", async (expected, nodes) => {
    await using session = await create(
      modelOf(["x: float32[n]"], nodes, { billion: count(1e9) }),
      4 * MEBIBYTE,
    );
    const failure = await failureOf(session.run({ x: floats(new Float32Array(1000)) }));
    expect(failure).toStartWith("OUT_OF_MEMORY");
    // A backend may run out first, at a tensor of its own.
    if (backend === "cpu" || !expected.source.startsWith("Concat")) {
      expect(failure).toMatch(expected);
    }
  });
});

test("cpu counts the tensors that are alive together, and forgets them after each run", async () => {
  const nodes = ["a = Expand(one, n)", "b = Neg(a)", "c = Add(a, b)", "y = ReduceSum(c)"];
  const options = { backends: ["cpu"], memoryLimit: 10_000 };
  await using session = await InferenceSession.create(modelOf(["n: int64[1]"], nodes), options);
  for (let round = 0; round < 5; round++) {
    expect(await failureOf(session.run({ n: ints([1000]) }))).toMatch(
      /^OUT_OF_MEMORY: Add at node "c".*11.72 KiB/,
    );
    expect(await session.run({ n: ints([800]) })).toEqual({ y: floats([0]) });
  }
});

test.each([0, -1, Number.NaN, "1GB"])("a limit of %p is refused", async (memoryLimit) => {
  const created = InferenceSession.create(modelOf([], ["y = Neg(one)"]), { memoryLimit });
  expect(await failureOf(created)).toMatch(/^INVALID_ARGUMENT: .*memoryLimit/);
});

test("CastMap fills no row beyond the limit", async () => {
  const attributes = { map_form: "SPARSE", max_map: 2 ** 30 };
  const nodes = [
    { operator: "CastMap", domain: "ai.onnx.ml", inputs: ["x"], outputs: ["y"], attributes },
  ];
  const model = { ...graph({ inputs: ["x: map<int64,float32>"] }), nodes };
  expect(await failureOf(runOnce(model, { x: new Map() }))).toMatch(
    /^OUT_OF_MEMORY: .*CastMap.*1073741824 values/,
  );
});
