import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import {
  branches,
  createRemoteBackend,
  failureOf,
  floats,
  ints,
  open,
  scalar,
  testOperator,
} from "../helpers/sessions.ts";

const TWO_OUTPUTS = {
  inputs: ["x: float32[batch]"],
  nodes: ["a = Neg(x)", "b = Abs(x)"],
  outputs: ["a", "b: float32[batch]"],
};
const x = floats([-1, 2]);
const OUTPUTS = { a: floats([1, -2]), b: floats([1, 2]) };

test("inputs and outputs are described, with what is inferred where the model is silent", async () => {
  const session = await open(TWO_OUTPUTS);
  expect(session.inputs).toEqual([{ name: "x", type: "float32", dims: ["batch"] }]);
  expect(session.outputs).toEqual([
    { name: "a", type: "float32", dims: ["?"] },
    { name: "b", type: "float32", dims: ["batch"] },
  ]);
});

test("a caller cannot reorder the lists of inputs and outputs", async () => {
  const session = await open(TWO_OUTPUTS);
  expect(() => session.outputs.reverse()).toThrow(TypeError);
  expect(() => session.inputs.pop()).toThrow(TypeError);
  expect(await session.run({ x })).toEqual(OUTPUTS);
});

test("option outputs picks among the model's", async () => {
  const session = await open(TWO_OUTPUTS);
  expect(await session.run({ x }, { outputs: ["b"] })).toEqual({ b: OUTPUTS.b });
  expect(Object.entries(await session.run({ x }, { outputs: ["b", "a"] }))).toEqual(
    Object.entries(OUTPUTS).reverse(),
  );
});

test.each([
  [`There is no output "c". The model's outputs are "a", "b".`, { outputs: ["a", "c"] }],
  ['Option "outputs" must be a list of one or more names.', { outputs: "a" }],
  ['Option "outputs" must be a list of one or more names.', { outputs: [] }],
  ['Option "signal" must be an AbortSignal', { signal: new AbortController() }],
  ["Options must be an object, such as { outputs: [name] }.", ["a"]],
  ["Options must be an object", null],
])("a bad option of run is explained: %s", async (message, options) => {
  expect(await failureOf((await open(TWO_OUTPUTS)).run({ x }, options))).toStartWith(
    `INVALID_ARGUMENT: ${message}`,
  );
});

test("overlapping runs queue, and one that fails or is cancelled does not disturb the others", async () => {
  const remote = createRemoteBackend();
  const session = await open(
    { inputs: ["i: int64"], constants: { table: floats([5, 6]) }, nodes: ["y = Gather(table, i)"] },
    [remote],
  );
  const controller = new AbortController();
  const run = (indices, signal?) => session.run({ i: ints(indices) }, { signal });
  const runs = [run([0]), run([9]), run([1, 0]), run([1], controller.signal), run([1])];
  controller.abort();
  const results = await Promise.allSettled(runs);
  expect(results.map(({ value, reason }) => value?.y ?? reason.code)).toEqual([
    floats([5]),
    "INVALID_FEED",
    floats([6, 5]),
    "ABORTED",
    floats([6]),
  ]);
  expect(remote.log.ran).toHaveLength(4);
});

describe("signal", () => {
  test("that is aborted already stops a run before it starts, with its reason as the cause", async () => {
    const remote = createRemoteBackend();
    const session = await open(TWO_OUTPUTS, [remote]);
    await expect(session.run({ x }, { signal: AbortSignal.abort("enough") })).rejects.toMatchObject(
      {
        code: "ABORTED",
        cause: "enough",
      },
    );
    expect(remote.log.uploads).toBe(0);
  });

  test("cancels a creation, and releases its devices", async () => {
    const remote = createRemoteBackend();
    const controller = new AbortController();
    remote.hooks.prepare = () => controller.abort();
    expect(await failureOf(open(TWO_OUTPUTS, [remote], { signal: controller.signal }))).toStartWith(
      "ABORTED",
    );
    expect(remote.log.devices).toBe(0);
  });

  test("can come from the event loop during a long run, though no backend pauses", async () => {
    const Slow = testOperator("Slow", { evaluate: (inputs) => Bun.sleepSync(5) ?? inputs });
    const device = cpuBackend.start({});
    const withoutPauses = (plan) => ({ run: (inputs) => plan.run(inputs, { pause() {} }) });
    const prepare = (segment) => ({
      plan: (operandOf) => withoutPauses(device.prepare(segment).plan(operandOf)),
    });
    const backends = [["Neg"], []].map((lacks, index) => ({
      ...createRemoteBackend({ name: `blocking${index}`, lacks, operators: [Slow] }),
      start: () => ({ ...device, prepare }),
    }));
    const nodes = Array.from(
      { length: 100 },
      (_, index) => `v${index + 1} = ${index % 2 ? "Neg" : "test.Slow"}(v${index})`,
    );
    const session = await open({ inputs: ["v0: float32"], nodes, outputs: ["v100"] }, backends);
    const controller = new AbortController();
    setTimeout(() => controller.abort());
    expect(await failureOf(session.run({ v0: x }, { signal: controller.signal }))).toStartWith(
      "ABORTED",
    );
  });
});

describe("release", () => {
  test("waits for the runs before it, refuses those after it, and may be repeated", async () => {
    const remote = createRemoteBackend();
    const session = await open(TWO_OUTPUTS, [remote]);
    const runs = [session.run({ x }), session.run({ x })];
    const releases = [session.release(), session.release()];
    expect(await failureOf(session.run({ x }))).toStartWith("SESSION_RELEASED");
    expect(await failureOf(session.profile({ x }))).toStartWith("SESSION_RELEASED");
    expect(() => session.explain()).toThrow("The session was released");
    expect(await Promise.all(runs)).toEqual([OUTPUTS, OUTPUTS]);
    await Promise.all(releases);
    expect(remote.log.devices).toBe(0);
  });

  test("happens at the end of await using", async () => {
    const remote = createRemoteBackend();
    {
      await using session = await open(TWO_OUTPUTS, [remote]);
      expect(await session.run({ x })).toEqual(OUTPUTS);
      expect(remote.log.devices).toBe(1);
    }
    expect(remote.log.devices).toBe(0);
  });
});

describe("profile", () => {
  test("has the nodes that ran, in order, with their backends", async () => {
    const nodes = ["a = Neg(x)", ["y = If(flag)", branches(["b = Abs(a)"], ["c = Sqrt(a)"])]];
    const session = await open({ inputs: ["x: float32", "flag: bool"], nodes }, [
      createRemoteBackend({ lacks: ["Abs"] }),
      cpuBackend,
    ]);
    const milliseconds = expect.any(Number);
    expect(await session.profile({ x, flag: scalar(true, "bool") })).toEqual([
      { node: "a", operator: "Neg", backend: "remote", fused: [], milliseconds },
      { node: "b", operator: "Abs", backend: "cpu", fused: [], milliseconds },
    ]);
  });

  test("of an ordinary run goes to onProfile, and the run has its outputs", async () => {
    const session = await open(TWO_OUTPUTS, [cpuBackend]);
    const profiles = [];
    expect(await session.run({ x }, { onProfile: (times) => profiles.push(times) })).toEqual(
      OUTPUTS,
    );
    expect(profiles).toMatchObject([[{ operator: "Neg" }, { operator: "Abs" }]]);
    expect(await failureOf(session.run({ x }, { onProfile: true }))).toStartWith(
      "INVALID_ARGUMENT",
    );
  });

  test("reports fused nodes as one, and sums their times", async () => {
    const device = cpuBackend.start({});
    const run = (nodes, [input], { onTime }) => {
      for (const milliseconds of [1, 2]) onTime(nodes, milliseconds);
      return [input, input];
    };
    const prepare = ({ nodes }) => ({ plan: () => ({ run: (...args) => run(nodes, ...args) }) });
    const session = await open(TWO_OUTPUTS, [
      { ...createRemoteBackend(), start: () => ({ ...device, prepare }) },
    ]);
    expect(await session.profile({ x })).toEqual([
      { node: "a", operator: "Neg", backend: "remote", fused: ["Abs"], milliseconds: 3 },
    ]);
  });
});
