// Who owns which memory, on every kind of backend and for every way that a value can take through a
// run.
import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { createWasmBackend } from "@sardonyx/backend-wasm";
import { branches, createRemoteBackend, floats, ints, open, scalar } from "../helpers/sessions.ts";

const LINEUPS = {
  cpu: () => [cpuBackend],
  wasm: () => [createWasmBackend({ name: "own-wasm" })],
  remote: () => [createRemoteBackend()],
  "remote and cpu": () => [createRemoteBackend({ lacks: ["Neg"] }), cpuBackend],
};

const constants = { zero: floats([0, 0]), flat: ints([-1]) };
const inputs = ["x: float32[n]", "flag: bool[]", "target: int64[1]"];
const feedsOf = (...values) => ({
  x: floats(values),
  flag: scalar(true, "bool"),
  target: ints([-1]),
});

/** Each computes y = x, for positive x. */
const ROUTES = {
  "no node": ["y = Identity(x)"],
  "a reshape": ["y = Reshape(x, flat)"],
  "a fed reshape": ["y = Reshape(x, target)"],
  "a late reader": ["a = Abs(x)", "b = Neg(a)", "y = Max(b, x)"],
  "a later stage": ["sizes = Reshape(target, flat)", "y = Reshape(x, sizes)"],
  "a branch": [["y = If(flag)", branches(["a = Abs(x)"], ["b = Neg(x)"])]],
};

describe.each(Object.entries(LINEUPS))("on %s", (_, backends) => {
  test.each(Object.entries(ROUTES))(
    "feeds can be refilled as soon as run is called, with %s",
    async (_, nodes) => {
      const session = await open({ inputs, constants, nodes }, backends());
      const feeds = feedsOf(0, 0);
      const runs = [1, 2, 3].map((value) => {
        feeds.x.data.fill(value);
        return session.run(feeds);
      });
      feeds.x.data.fill(-9);
      feeds.flag.data.fill(0);
      feeds.target.data.fill(7n);
      expect(await Promise.all(runs)).toEqual(
        [1, 2, 3].map((value) => ({ y: floats([value, value]) })),
      );
    },
  );

  test("outputs share no memory with feeds, constants, plans or each other, and never change", async () => {
    const nodes = [
      ...[
        "a = Neg(x)",
        "same = Identity(a)",
        "view = Reshape(a, flat)",
        "fedView = Reshape(x, flat)",
      ],
      ...["folded = Reshape(zero, flat)", "shape = Shape(x)", "sum = Add(x, zero)"],
    ];
    const outputs = ["x", "zero", "a", "same", "view", "fedView", "folded", "shape", "sum"];
    const session = await open({ inputs, constants, nodes, outputs }, backends());
    const feeds = feedsOf(1, 2);
    const kept = await session.run(feeds);
    const snapshot = structuredClone(kept);
    const spoiled = await session.run(feeds);

    const tensors = [feeds, constants, kept, spoiled].flatMap(Object.values);
    expect(new Set(tensors.map(({ data }) => data.buffer)).size).toBe(tensors.length);
    for (const { data } of Object.values(spoiled)) new Uint8Array(data.buffer).fill(0x55);
    expect(await session.run(feeds)).toEqual(snapshot);
    await session.run(feedsOf(5));
    await session.release();
    expect(kept).toEqual(snapshot);
    expect(feeds).toEqual(feedsOf(1, 2));
  });
});
