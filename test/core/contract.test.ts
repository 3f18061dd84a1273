// The backend contract, from the side of an asynchronous backend that has no linear memory.
import { expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import {
  branches,
  createRemoteBackend,
  failureOf,
  floats,
  ints,
  open,
  scalar,
} from "../helpers/sessions.ts";

// Values cross between the backends in both directions, skip a segment, and enter a branch.
const MIXED = {
  inputs: ["x: float32[n]", "index: int64[m]", "flag: bool[]"],
  nodes: [
    ...["a = Neg(x)", "b = Abs(a)", "c = Add(a, b)", "d = Gather(c, index)"],
    ...[
      ["e = If(flag)", branches(["f = Mul(d, d)", "g = Abs(f)"], ["h = Neg(d)"])],
      "y = Sub(e, d)",
    ],
  ],
  outputs: ["y", "a"],
};
const FEEDS = { x: floats([1, -2]), index: ints([1, 0]), flag: scalar(true, "bool") };
const EXPECTED = { y: floats([12, 0]), a: floats([-1, 2]) };

async function start(lacks = ["Abs"]) {
  const remote = createRemoteBackend({ lacks });
  return { ...remote, session: await open(MIXED, [remote, cpuBackend]) };
}

test("any split between it and cpu gives the same answer, and leaves no buffer", async () => {
  const operators = ["Neg", "Abs", "Add", "Gather", "Mul", "Sub"];
  for (let subset = 0; subset < 2 ** operators.length; subset++) {
    const { session, log } = await start(operators.filter((_, bit) => subset & (1 << bit)));
    expect(await session.run(FEEDS)).toEqual(EXPECTED);
    expect(log.buffers.size).toBe(0);
  }
});

test("values within a segment stay there, and one that two segments read is uploaded once", async () => {
  const remote = createRemoteBackend({ lacks: ["Abs"] });
  const nodes = ["a = Neg(x)", "b = Add(a, a)", "c = Abs(b)", "d = Add(c, x)", "y = Add(d, a)"];
  const session = await open({ inputs: ["x: float32"], nodes }, [remote, cpuBackend]);
  expect((await session.run({ x: floats([3]) })).y).toEqual(floats([6]));
  // Up go x and c, and down come b and y.
  expect(remote.log).toMatchObject({ uploads: 2, downloads: 2 });
});

test("a buffer is disposed as soon as nothing needs it", async () => {
  const remote = createRemoteBackend({ lacks: ["Abs"] });
  const nodes = Array.from(
    { length: 21 },
    (_, index) => `v${index + 1} = ${index % 2 ? "Abs" : "Neg"}(v${index})`,
  );
  const session = await open({ inputs: ["v0: float32"], nodes, outputs: ["v21"] }, [
    remote,
    cpuBackend,
  ]);
  const counts = [];
  remote.hooks.run = () => counts.push(remote.log.buffers.size);
  await session.run({ v0: floats([1]) });
  // The feed may stay to the end.
  expect(Math.max(...counts)).toBeLessThanOrEqual(2);
});

test("a segment says what enters, leaves and expires, and what may be fused", async () => {
  const segments = [];
  const device = cpuBackend.start({});
  const prepare = (segment) => segments.push(segment) && device.prepare(segment);
  const nodes = [
    "a = Add(x, one)",
    "b = Neg(a)",
    "shape = Shape(a)",
    "c = Abs(b)",
    "d = Add(b, c)",
    "y = Reshape(d, shape)",
  ];
  await open(
    { inputs: ["x: float32[n]"], constants: { one: scalar(1) }, nodes, outputs: ["y", "d"] },
    [{ ...createRemoteBackend(), start: () => ({ ...device, prepare }) }],
  );
  const [{ inputs, outputs, expiring, nodes: members, soleReader }] = segments;
  const names = (values) => values.map((value) => value?.name);
  expect(names(inputs)).toEqual(["x"]);
  expect(names(outputs)).toEqual(["d", "y"]);
  expect(expiring.map(names)).toEqual([[], ["a"], [], ["b", "c"], []]);
  expect(names(members.map((node) => soleReader(node.outputs[0])))).toEqual([
    "b",
    undefined,
    "d",
    undefined,
    undefined,
  ]);
});

/**
 * Calls `interrupt` at the first call of an operation, in another session at the second, and so on
 * through a run.
 */
async function atEveryCall(operation, interrupt, expected) {
  for (let position = 1; ; position++) {
    const { session, log, hooks } = await start();
    const controller = new AbortController();
    let calls = 0;
    hooks[operation] = () => ++calls === position && interrupt(controller);
    const failure = await failureOf(session.run(FEEDS, { signal: controller.signal }));
    if (calls < position) return expect(position).toBeGreaterThan(1);
    expect(failure).toBe(expected);
    expect(log.buffers.size).toBe(0);
    expect(await session.run(FEEDS)).toEqual(EXPECTED);
    expect(log.livePlans).toBe(log.segments.length);
  }
}

function loseDevice() {
  throw new Error("the device was lost");
}

test.each(["prepare", "plan", "upload", "run", "download"])(
  "a failure of any %s leaves no buffer or stray plan, and a usable session",
  (operation) =>
    atEveryCall(operation, loseDevice, "BACKEND_FAILED: The run failed: the device was lost"),
);

test.each(["upload", "run", "download"])(
  "an abort during any %s leaves no buffer, and a usable session",
  (operation) =>
    atEveryCall(
      operation,
      (controller) => controller.abort(),
      "ABORTED: The operation was cancelled.",
    ),
);

test("a feed that a kernel refuses leaves no buffer", async () => {
  const { session, log } = await start();
  expect(await failureOf(session.run({ ...FEEDS, index: ints([2]) }))).toStartWith(
    'INVALID_FEED: Gather at node "d"',
  );
  expect(log.buffers.size).toBe(0);
});

test("a failure while the session is created has a code and a cause, and releases the device", async () => {
  const remote = createRemoteBackend();
  remote.hooks.prepare = loseDevice;
  await expect(
    open({ inputs: ["x: float32"], nodes: ["y = Neg(x)"] }, [remote]),
  ).rejects.toMatchObject({
    code: "BACKEND_FAILED",
    cause: { message: "the device was lost" },
  });
  expect(remote.log.devices).toBe(0);
});

test("only the outputs that are asked for are downloaded", async () => {
  const remote = createRemoteBackend();
  const session = await open(
    { inputs: ["x: float32"], nodes: ["a = Neg(x)", "y = Abs(x)"], outputs: ["a", "y"] },
    [remote],
  );
  expect(await session.run({ x: floats([-1]) }, { outputs: ["y"] })).toEqual({ y: floats([1]) });
  expect([remote.log.downloads, remote.log.buffers.size]).toEqual([1, 0]);
});
