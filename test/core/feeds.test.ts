import { describe, expect, test } from "bun:test";
import { InferenceSession, Tensor } from "@sardonyx/core";
import {
  createRemoteBackend,
  failureOf,
  floats,
  graph,
  ints,
  noise,
  open,
  operatorsOf,
  withBackends,
} from "../helpers/sessions.ts";

const ADD = { inputs: ["a: float32[batch, 2]", "b: float32[batch, 2]"], nodes: ["y = Add(a, b)"] };
const a = floats([1, 2], [1, 2]);
const b = floats([10, 20], [1, 2]);
const SUM = { y: floats([11, 22], [1, 2]) };

const TAKES = 'The model takes "a" (float32[batch, 2]), "b" (float32[batch, 2]).';
const mustBe = (given) => `Input "b" must be float32[batch, 2], but is ${given}.`;
const notAnObject = (given) => `as in run({ "a": tensor, "b": tensor }), not ${given}.`;

test.each([
  ["a missing feed", { a }, `Input "b" is missing. ${TAKES}`],
  ["an undefined feed", { a, b: undefined }, `Input "b" is missing. ${TAKES}`],
  ["a misnamed feed", { a, B: b }, `There is no input "B". ${TAKES}`],
  ["a feed too many", { a, b, constructor: b }, `There is no input "constructor". ${TAKES}`],
  ["a mistyped feed", { a, b: ints([1, 2], [1, 2]) }, mustBe("int64[1, 2]")],
  ["a feed of another rank", { a, b: floats([1, 2]) }, mustBe("float32[2]")],
  ["a feed of another size", { a, b: noise([1, 3]) }, mustBe("float32[1, 3]")],
  [
    "a typed array as a feed",
    { a, b: b.data },
    `${mustBe("a Float32Array")} Pass new Tensor("float32", data, dims).`,
  ],
  ["an array as a feed", { a, b: [1, 2] }, mustBe("an Array")],
  ["null as a feed", { a, b: null }, mustBe("null")],
  ["a promise as a feed", { a, b: Promise.resolve(b) }, mustBe("a Promise")],
  [
    "a feed with too little data",
    { a, b: { ...b, dims: [4, 2] } },
    'Input "b" is not a valid tensor',
  ],
  [
    "a feed whose data has another type",
    { a, b: { ...b, data: new Int32Array(2) } },
    'Input "b" is not a valid tensor',
  ],
  [
    "feeds that disagree",
    { a: noise([2, 2]), b: noise([3, 2]) },
    'Input "b" is float32[3, 2], and the model expects float32[batch, 2].',
  ],
  ["a bare tensor", a, notAnObject("a bare tensor")],
  ["an array of tensors", [a, b], notAnObject("an Array")],
  ["a Map of tensors", new Map(Object.entries({ a, b })), notAnObject("a Map")],
  ["a typed array", a.data, notAnObject("a Float32Array")],
  ["undefined", undefined, notAnObject("undefined")],
  ["null", null, notAnObject("null")],
])("%s is explained, and the session stays usable", async (_, feeds, message) => {
  const session = await open(ADD);
  for (const method of ["run", "profile"]) {
    const failure = await failureOf(session[method](feeds));
    expect(failure).toStartWith("INVALID_FEED");
    expect(failure).toContain(message);
  }
  expect(await session.run({ a, b })).toEqual(SUM);
});

test("a feed is read by type, data and dims, whichever library made it", async () => {
  const data = Float32Array.of(0, 10, 20, 0).subarray(1, 3);
  expect(await (await open(ADD)).run({ a, b: { type: "float32", data, dims: [1, 2] } })).toEqual(
    SUM,
  );
});

test("inputs and outputs may have the names of properties", async () => {
  const session = await open({
    inputs: ["type: float32", "dims: float32"],
    nodes: ["__proto__ = Add(type, dims)"],
    outputs: ["__proto__"],
  });
  expect(Object.entries(await session.run({ type: a, dims: b }))).toEqual([["__proto__", SUM.y]]);
});

test("a sequence is an array, a map is a Map, and an empty optional is null", async () => {
  const inputs = [
    "list: sequence<float32>",
    "table: map<int64,float32>",
    "maybe: optional<float32>",
  ];
  const session = await open({ inputs, outputs: ["list", "table", "maybe"] });
  const feeds = { list: [a, b], table: new Map([[1, 0.5]]) };
  const outputs = await session.run(feeds);
  expect(outputs).toEqual({ list: [a, b], table: new Map([[1n, 0.5]]), maybe: null });
  expect(outputs.list[0].data.buffer).not.toBe(a.data.buffer);
  expect((await session.run({ ...feeds, maybe: a })).maybe).toEqual(a);

  const refusalOf = (changes) => failureOf(session.run({ ...feeds, ...changes }));
  expect(await refusalOf({ list: a })).toContain(
    '"list" is a sequence<float32>, so it must be an array',
  );
  expect(await refusalOf({ list: [ints([1])] })).toContain(
    '"list" must be sequence<float32>, but is int64[1]',
  );
  expect(await refusalOf({ table: { 1: 2 } })).toContain("so it must be a Map");
  expect(await refusalOf({ table: new Map([["one", 1]]) })).toContain("but holds a string");
  expect(await refusalOf({ maybe: new Tensor(["text"]) })).toContain(
    '"maybe" must be optional<float32>',
  );
});

describe("an initializer that is listed as an input", () => {
  const model = graph({
    inputs: ["x: float32[n]", "scale: float32[n]", "shift: float32[1]"],
    constants: { scale: floats([-2]), shift: floats([100]), hidden: floats([1]) },
    nodes: ["a = Abs(scale)", "b = Mul(x, a)", "c = Add(b, shift)", "y = Mul(c, hidden)"],
  });
  const x = floats([1, 2]);

  function withSession(work) {
    const remote = createRemoteBackend();
    return withBackends([remote], async () =>
      work(await InferenceSession.create(model, { backends: ["remote"] }), remote),
    );
  }

  test("is a constant, and is not shown", () =>
    withSession(async (session) => {
      expect(session.inputs.map(({ name }) => name)).toEqual(["x"]);
      expect(operatorsOf(session)).not.toContain("Abs");
      expect((await session.run({ x })).y).toEqual(floats([102, 104]));
      expect(await failureOf(session.run({ x, hidden: x }))).toContain(
        'There is no input "hidden"',
      );
      expect(await failureOf(session.run({ x, shift: x }))).toContain(
        'Input "shift" must be float32[1]',
      );
    }));

  test("can be fed, which prepares the session again, once, and keeps the default", () =>
    withSession(async (session, { log }) => {
      const scale = floats([-3, 4]);
      const first = session.run({ x, scale });
      scale.data.fill(1);
      expect((await first).y).toEqual(floats([103, 108]));
      const prepared = log.segments.length;
      expect((await session.run({ x })).y).toEqual(floats([102, 104]));
      expect((await session.run({ x, scale })).y).toEqual(floats([101, 102]));
      expect(log.segments).toHaveLength(prepared);
      expect((await session.run({ x, shift: floats([0]) })).y).toEqual(floats([2, 4]));
      expect(log.devices).toBe(1);
      await session.release();
      expect(log.devices).toBe(0);
    }));

  test("leaves the session as it was if preparing again fails", () =>
    withSession(async (session, { log, hooks }) => {
      hooks.prepare = () => {
        throw new Error("no room");
      };
      expect(await failureOf(session.run({ x, scale: x }))).toStartWith("BACKEND_FAILED");
      expect((await session.run({ x })).y).toEqual(floats([102, 104]));
      expect(log.devices).toBe(1);
    }));
});

test.each([
  ["a scalar, fed as a list of one", "x: int64[]", [1], []],
  ["a list of one, fed as a scalar", "x: int64[1]", [], [1]],
])("%s takes the declared form", async (_, input, fed, declared) => {
  await using session = await open({ inputs: [input], nodes: ["y = Neg(x)"] });
  expect(await session.run({ x: ints([16000], fed) })).toEqual({ y: ints([-16000], declared) });
  expect(await failureOf(session.run({ x: ints([1, 2]) }))).toStartWith("INVALID_FEED");
});
