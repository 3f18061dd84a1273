import { expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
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
} from "../helpers/sessions.ts";

const [yes, no] = [true, false].map((value) => scalar(value, "bool"));
const x = floats([1, -2]);
const NEGATE_OR_DOUBLE = branches(["a = Neg(x)"], ["b = Add(x, x)"]);

test.each([
  [true, "Neg", [-1, 2]],
  [false, "Add", [2, -4]],
])("a constant condition of %p leaves only its branch", async (value, operator, expected) => {
  const constants = { flag: scalar(value, "bool") };
  const session = await open({
    inputs: ["x: float32"],
    constants,
    nodes: [["y = If(flag)", NEGATE_OR_DOUBLE]],
  });
  expect(operatorsOf(session)).toEqual([operator]);
  expect((await session.run({ x })).y).toEqual(floats(expected));
});

test("a fed condition is run by core, and a branch is prepared when it is first taken", async () => {
  const remote = createRemoteBackend();
  const session = await open(
    { inputs: ["x: float32", "flag: bool"], nodes: [["y = If(flag)", NEGATE_OR_DOUBLE]] },
    [remote],
  );
  expect(placementOf(session)).toEqual(["If core", "Neg remote", "Add remote"]);
  expect((await session.run({ x, flag: yes })).y).toEqual(floats([-1, 2]));
  expect(remote.log.segments).toEqual([["Neg"]]);
  expect((await session.run({ x, flag: no })).y).toEqual(floats([2, -4]));
  expect((await session.run({ x, flag: yes })).y).toEqual(floats([-1, 2]));
  expect(remote.log).toMatchObject({ segments: [["Neg"], ["Add"]], planned: 2 });
  expect(await failureOf(session.run({ x, flag: ints([1]) }))).toStartWith("INVALID_FEED");
  expect(
    await failureOf(session.run({ x, flag: { type: "bool", data: [1, 1], dims: [2] } })),
  ).toStartWith('INVALID_FEED: If at node "y": the condition must have one element');
});

test("a condition that shapes decide is inlined, so that the branch joins the segment around it", async () => {
  const remote = createRemoteBackend();
  const nodes = [
    ...["x = Abs(given)", "size = Size(x)", "flag = Equal(size, two)"],
    ...[["chosen = If(flag)", NEGATE_OR_DOUBLE], "y = Floor(chosen)"],
  ];
  const session = await open(
    { inputs: ["given: float32[n]"], constants: { two: ints([2], []) }, nodes },
    [remote],
  );
  for (const [given, expected] of [
    [
      [1, -2],
      [-1, -2],
    ],
    [[3], [6]],
    [
      [1, 2, 3],
      [2, 4, 6],
    ],
    [
      [5, 6],
      [-5, -6],
    ],
  ]) {
    expect((await session.run({ given: floats(given) })).y).toEqual(floats(expected));
  }
  expect(remote.log.segments).toEqual([
    ["Abs", "Neg", "Floor"],
    ["Abs", "Add", "Floor"],
  ]);
  expect(remote.log).toMatchObject({ planned: 3, downloads: 4 });
});

test("branches may give different ranks, and each may be invalid for the shapes that lead to the other", async () => {
  const constants = { one: ints([1]), last: ints([-1]) };
  const nodes = [
    ...[["width = Shape(x)", { start: -1 }], "flag = Equal(width, one)"],
    ...[["a = If(flag)", branches(["b = Squeeze(x, last)"], ["c = Identity(x)"])], "y = Shape(a)"],
  ];
  for (const [declared, shapes] of [
    [
      "[2, n]",
      [
        [2, 1],
        [2, 3],
      ],
    ],
    ["[2, 3]", [[2, 3]]],
    ["", [[3], [4, 1]]],
  ]) {
    const session = await open({ inputs: [`x: float32${declared}`], constants, nodes });
    for (const dims of shapes) {
      expect((await session.run({ x: noise(dims) })).y).toEqual(
        ints(dims.filter((size) => size !== 1)),
      );
    }
  }
});

test.each([
  ["shapes", "a = Add(x, triple)", "Add"],
  ["constants", "a = Gather(triple, outside)", "Gather"],
])("a branch with invalid %s fails only when it is taken", async (_, node, operator) => {
  const constants = { triple: floats([1, 2, 3]), outside: ints([3]) };
  const nodes = [["y = If(flag)", branches([node], ["b = Neg(x)"])]];
  const session = await open({ inputs: ["x: float32[2]", "flag: bool[]"], constants, nodes });
  expect(await failureOf(session.run({ x, flag: yes }))).toStartWith(
    `INVALID_FEED: ${operator} at node "a"`,
  );
  expect((await session.run({ x, flag: no })).y).toEqual(floats([-1, 2]));
});

const CONDITIONS = {
  constant: (name, value) => ({ constants: { [name]: scalar(value, "bool") } }),
  fed: (name, value) => ({ inputs: [`${name}: bool[]`], feeds: { [name]: scalar(value, "bool") } }),
  measured: (name, value) => ({
    inputs: [`${name}Source: float32[n]`],
    nodes: [`${name}Size = Size(${name}Source)`, [`${name} = Cast(${name}Size)`, { to: "bool" }]],
    feeds: { [`${name}Source`]: floats(value ? [0] : []) },
  }),
};
const KINDS = Object.keys(CONDITIONS);

test.each(KINDS.flatMap((outer) => KINDS.map((inner) => [inner, outer])))(
  "a %s If within a %s If reads values from every scope around it",
  async (innerKind, outerKind) => {
    const innermost = branches(["a = Add(local, x)"], ["b = Mul(local, ten)"]);
    const body = branches(
      ["local = Add(negated, ten)", ["c = If(inner)", innermost]],
      ["d = Abs(negated)"],
    );
    for (const [outer, inner, expected] of [
      [true, true, [10, 10]],
      [true, false, [90, 120]],
      [false, true, [1, 2]],
    ]) {
      const both = [CONDITIONS[outerKind]("outer", outer), CONDITIONS[innerKind]("inner", inner)];
      const all = (key) => both.flatMap((condition) => condition[key] ?? []);
      const parts = {
        inputs: ["x: float32[2]", ...all("inputs")],
        constants: Object.assign({ ten: scalar(10) }, ...all("constants")),
        nodes: [...all("nodes"), "negated = Neg(x)", ["y = If(outer)", body]],
      };
      const remote = createRemoteBackend({ lacks: ["Mul"] });
      const session = await open(parts, [remote, cpuBackend]);
      expect((await session.run(Object.assign({ x }, ...all("feeds")))).y).toEqual(
        floats(expected),
      );
      expect(remote.log.buffers.size).toBe(0);
    }
  },
);

test("a branch may return outer values and constants, and its own names hide outer ones", async () => {
  const body = branches(
    { outputs: ["x", "x", "c"] },
    { constants: { x: floats([7]) }, nodes: ["c = Neg(x)"], outputs: ["x", "c", "c"] },
  );
  const session = await open({
    inputs: ["x: float32", "flag: bool[]"],
    constants: { c: floats([5]) },
    nodes: [["p, q, r = If(flag)", body]],
    outputs: ["p", "q", "r"],
  });
  const taken = await session.run({ x, flag: yes });
  expect(taken).toEqual({ p: x, q: x, r: floats([5]) });
  expect(new Set([x, taken.p, taken.q].map(({ data }) => data.buffer)).size).toBe(3);
  expect(await session.run({ x, flag: no })).toEqual({
    p: floats([7]),
    q: floats([-7]),
    r: floats([-7]),
  });
});

test("a value that a branch reads is not fused away", async () => {
  const nodes = [
    "gate = Sigmoid(x)",
    "silu = Mul(x, gate)",
    ["y = If(flag)", branches({ outputs: ["gate"] }, { outputs: ["silu"] })],
  ];
  const session = await open({ inputs: ["x: float32", "flag: bool[]"], nodes });
  expect((await session.run({ x: floats([0]), flag: yes })).y).toEqual(floats([0.5]));
});
