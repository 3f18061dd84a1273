// Only what is asked for runs.
import { expect, test } from "bun:test";
import { createRemoteBackend, failureOf, floats, open } from "../helpers/sessions.ts";

const MODEL = {
  inputs: ["x: float32[n]", "other: float32[n]"],
  nodes: ["hidden = Neg(x)", "head = Abs(hidden)", "side = Add(hidden, other)"],
  outputs: ["head", "side"],
};
const FEEDS = { x: floats([2]), other: floats([5]) };

test("a run computes only what its outputs need", async () => {
  const remote = createRemoteBackend();
  const session = await open(MODEL, [remote]);
  expect(await session.run(FEEDS, { outputs: ["side"] })).toEqual({ side: floats([3]) });
  expect(remote.log.ran).toEqual(["Neg", "Add"]);
  expect(await session.run(FEEDS)).toEqual({ head: floats([2]), side: floats([3]) });
});

test("a session may end at an inner value, and then needs only the inputs of that", async () => {
  const session = await open(MODEL, undefined, { outputs: ["hidden"] });
  expect(session.inputs.map(({ name }) => name)).toEqual(["x"]);
  expect(session.outputs).toEqual([{ name: "hidden", type: "float32", dims: ["?"] }]);
  for (const feeds of [FEEDS, { x: FEEDS.x }]) {
    expect(await session.run(feeds)).toEqual({ hidden: floats([-2]) });
  }
});

test("a value inside a pattern that would be fused can be asked for", async () => {
  const swish = { inputs: ["x: float32"], nodes: ["gate = Sigmoid(x)", "y = Mul(x, gate)"] };
  const session = await open(swish, undefined, { outputs: ["y", "gate"] });
  expect(await session.run({ x: floats([0]) })).toEqual({ y: floats([0]), gate: floats([0.5]) });
});

test("a head that no backend runs can be cut off", async () => {
  const model = { inputs: ["x: float32"], nodes: ["body = Neg(x)", "y = custom.Head(body)"] };
  const session = await open(model, undefined, { outputs: ["body"] });
  expect(await session.run({ x: floats([1]) })).toEqual({ body: floats([-1]) });
});

test("an unknown name is refused, with those like it", async () => {
  expect(await failureOf(open(MODEL, undefined, { outputs: ["hid"] }))).toBe(
    'INVALID_ARGUMENT: There is no output "hid", nor a value of that name. Did you mean "hidden"?',
  );
});
