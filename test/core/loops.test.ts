// What a loop carries stays in its backend, and simd replays one plan for all its turns.
import { expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { createWasmBackend } from "@sardonyx/backend-wasm";
import {
  createRemoteBackend,
  failureOf,
  floats,
  graph,
  noise,
  open,
  scalar,
} from "../helpers/sessions.ts";

const wasm = () => [createWasmBackend({ name: "own-wasm" })];

function loop(nodes, outputs, results) {
  const inputs = ["turn: int64[]", "go: bool[]", "a: float32", "b: float32"];
  return {
    inputs: ["count: int64[]", "x: float32[n]", "w: float32[n]"],
    constants: { yes: scalar(true, "bool"), limit: scalar(1000), one: scalar(1) },
    nodes: [
      [
        `${results.join(", ")} = Loop(count, yes, x, w)`,
        { body: graph({ inputs, nodes, outputs }) },
      ],
    ],
    outputs: results,
  };
}

const BODIES = {
  "states that swap": loop(["sum = Add(a, b)"], ["go", "b", "sum"], ["p", "q"]),
  "states that cross": loop(["c = Sub(b, a)", "d = Sin(a)"], ["go", "d", "c"], ["p", "q"]),
  "one result for two states": loop(
    ["c = Max(a, b)", "d = Add(c, one)"],
    ["go", "d", "d"],
    ["p", "q"],
  ),
  "a state that is also stacked": loop(["c = Add(a, w)"], ["go", "c", "b", "c"], ["p", "q", "all"]),
  "the turn's number": loop(
    [["t = Cast(turn)", { to: 1 }], "c = Add(a, t)"],
    ["go", "c", "b", "t"],
    ["p", "q", "all"],
  ),
  "a condition": loop(
    ["c = Add(a, one)", ["s = ReduceSum(c)", { keepdims: 0 }], "more = Less(s, limit)"],
    ["more", "c", "b", "s"],
    ["p", "q", "all"],
  ),
  "a state that grows": loop([["c = Concat(a, b)", { axis: 0 }]], ["go", "c", "b"], ["p", "q"]),
};

test.each(Object.entries(BODIES))("wasm agrees with cpu on %s", async (_, model) => {
  const [own, reference] = [await open(model, wasm()), await open(model, [cpuBackend])];
  for (const count of [0, 1, 2, 3, 4, 19, 40, 600]) {
    const feeds = { count: scalar(count, "int64"), x: floats([1, 2, 3]), w: noise([3]) };
    const [actual, expected] = [await own.run(feeds), await reference.run(feeds)];
    for (const [name, { dims, data }] of Object.entries(expected)) {
      expect(actual[name].dims).toEqual(dims);
      const isFar = (value, index) =>
        Math.abs(value - data[index]) > 1e-4 * (1 + Math.abs(data[index]));
      expect(actual[name].data.filter(isFar)).toBeEmpty();
    }
  }
});

test("a body that gives its condition as a list of one still takes it as a scalar", async () => {
  const nodes = [["t = Cast(turn)", { to: 1 }], "more = Less(t, w)", "picked = Where(go, t, one)"];
  const model = loop(nodes, ["more", "a", "b", "picked"], ["p", "q", "all"]);
  for (const backends of [[cpuBackend], wasm()]) {
    const session = await open(model, backends);
    const { all } = await session.run({
      count: scalar(9, "int64"),
      x: floats([1]),
      w: floats([4]),
    });
    expect(all).toEqual(floats([0, 1, 2, 3, 4]));
  }
});

test("the state of a loop never visits the host", async () => {
  const remote = createRemoteBackend();
  const session = await open(BODIES["states that cross"], [remote]);
  await session.run({ count: scalar(20, "int64"), x: floats([1]), w: floats([2]) });
  expect(remote.log).toMatchObject({ uploads: 2, downloads: 2, buffers: { size: 0 } });
});

test("an endless replay can be cancelled", async () => {
  const session = await open(BODIES["states that cross"], wasm());
  const feeds = { count: scalar(2 ** 50, "int64"), x: floats([1]), w: floats([2]) };
  expect(await failureOf(session.run(feeds, { signal: AbortSignal.timeout(20) }))).toMatch(
    /^ABORTED/,
  );
});
