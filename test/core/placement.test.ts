import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { InferenceSession } from "@sardonyx/core";
import { BUN, runScript } from "../helpers/hosts.ts";
import {
  branches,
  createRemoteBackend,
  failureOf,
  floats,
  graph,
  open,
  placementOf,
  testOperator,
  withBackends,
} from "../helpers/sessions.ts";

const inputs = ["x: float32[batch]", "ids: int64[batch, 77]", "flag: bool[]"];
const NEGATE = { inputs: ["x: float32"], nodes: ["y = Neg(x)"] };

// Priorities from 1000 up put a backend before any that another test file has registered.
const broken = (priority) => ({
  ...createRemoteBackend({ name: "broken", priority }),
  start: () => Promise.reject(new Error("there is no adapter")),
});

const create = (registered, parts, options?) =>
  withBackends(registered, () => InferenceSession.create(graph(parts), options));

test("each node goes to the first backend that supports it, and explain says why the better ones declined", async () => {
  const backends = [
    createRemoteBackend({ name: "first", lacks: ["Abs", "Sqrt"] }),
    createRemoteBackend({ name: "second", lacks: ["Sqrt"] }),
    cpuBackend,
  ];
  const nodes = ["a = Neg(x)", "b = Abs(a)", "c = Sqrt(b)", "y = Add(a, c)"];
  const session = await open({ inputs: ["x: float32"], nodes }, backends);
  const [first, second] = ["first", "second"].map((backend) => ({
    backend,
    reason: `${backend} has no kernel for it`,
  }));
  expect(session.explain()).toEqual([
    { node: "a", operator: "Neg", backend: "first", declined: [] },
    { node: "b", operator: "Abs", backend: "second", declined: [first] },
    { node: "c", operator: "Sqrt", backend: "cpu", declined: [first, second] },
    { node: "y", operator: "Add", backend: "first", declined: [] },
  ]);
  expect((await session.run({ x: floats([4, 9]) })).y).toEqual(floats([-2, -6]));
});

describe("the choice of backends", () => {
  const ranked = () =>
    [1001, 1003, 1002].map((priority) => createRemoteBackend({ name: `p${priority}`, priority }));

  test("follows priority when none are named", async () => {
    expect(placementOf(await create(ranked(), NEGATE))).toEqual(["Neg p1003"]);
  });

  test("follows a priority that only starting reveals", async () => {
    const backends = ranked();
    const { start } = backends[1];
    backends[1].start = async () => ({ ...(await start()), priority: 1 });
    expect(placementOf(await create(backends, NEGATE))).toEqual(["Neg p1002"]);
  });

  test("follows the order of the names, and starts no other", async () => {
    const backends = ranked();
    expect(
      placementOf(await create(backends, NEGATE, { backends: ["p1001", "p1003", "p1001"] })),
    ).toEqual(["Neg p1001"]);
    expect(backends.map(({ log }) => log.devices)).toEqual([1, 1, 0]);
  });

  test("passes on the number of threads and the memory limit", async () => {
    const seen = [];
    const start = (options) => seen.push(options) && cpuBackend.start(options);
    await open(NEGATE, [{ ...createRemoteBackend(), start }], { threads: 3 });
    await open(NEGATE, [{ ...createRemoteBackend(), start }], { memoryLimit: 1000 });
    expect(seen).toEqual([
      { threads: 3, memoryLimit: 2 ** 32, exemptsWeights: true },
      { memoryLimit: 1000, exemptsWeights: false },
    ]);
  });

  test("skips an unnamed backend that cannot start, and explain says why", async () => {
    const [{ backend, declined }] = (await create([broken(2000), ...ranked()], NEGATE)).explain();
    expect(backend).toBe("p1003");
    expect(declined).toEqual([
      { backend: "broken", reason: "it cannot start: there is no adapter" },
    ]);
  });

  test("fails on a named backend that cannot start, and releases the others", async () => {
    const remote = createRemoteBackend();
    expect(await failureOf(open(NEGATE, [remote, broken(0)]))).toBe(
      'BACKEND_UNAVAILABLE: Backend "broken" cannot start: there is no adapter',
    );
    expect(remote.log.devices).toBe(0);
  });

  test("skips optional backends that are not registered or cannot start, and no others", async () => {
    const options = { backends: ["cuda", "broken", "cpu"], optionalBackends: ["cuda", "broken"] };
    const [{ backend, declined }] = (await create([broken(2000)], NEGATE, options)).explain();
    expect(backend).toBe("cpu");
    expect(declined).toEqual([
      { backend: "broken", reason: "it cannot start: there is no adapter" },
    ]);
    const failure = await failureOf(create([], NEGATE, { ...options, optionalBackends: ["cuda"] }));
    expect(failure).toStartWith('BACKEND_UNAVAILABLE: Backend "broken" cannot start');
  });

  test("fails on a name that is not registered", async () => {
    const failure = await failureOf(create([], NEGATE, { backends: ["cuda"] }));
    expect(failure).toMatch(
      /^BACKEND_UNAVAILABLE: Backend "cuda" is not registered.*choose from: .*"cpu"/,
    );
  });

  test("fails with advice when none is registered", async () => {
    const script = `
      import { InferenceSession } from "@sardonyx/core";
      const empty = { inputs: [], outputs: [], nodes: [], constants: new Map() };
      await InferenceSession.create(empty).catch(({ code, message }) => console.log(code, message));`;
    expect(await runScript(BUN, "--eval", script)).toStartWith(
      "BACKEND_UNAVAILABLE No backend is available. Call registerBackend",
    );
  });
});

describe("an unsupported model", () => {
  function refusalOf(
    nodes,
    outputs = ["y"],
    others = [createRemoteBackend({ name: "wide", priority: 1000 })],
  ) {
    const narrow = createRemoteBackend({
      name: "narrow",
      types: ["float32", "int32"],
      lacks: ["Sqrt"],
    });
    return failureOf(
      create([narrow, ...others], { inputs, nodes, outputs }, { backends: ["narrow"] }),
    ).then((failure) => {
      expect(narrow.log.devices).toBe(0);
      return failure.split("\n");
    });
  }

  test("lists all its nodes at once, with the types that are supported and the backends that have them", async () => {
    const nodes = ["a = Sqrt(x)", "b = Sqrt(a)", "y = Neg(b)", "top = ArgMax(ids)"];
    expect(await refusalOf(nodes, ["y", "top"])).toEqual([
      'UNSUPPORTED_MODEL: Model needs 2 operators that backend "narrow" lacks:',
      '  Sqrt at node "a" and 1 more: narrow has no kernel for it.',
      '  ArgMax at node "top": input "data" is int64[?, 77]; narrow has float32, int32.',
      expect.stringMatching(
        /^Backends "wide" and .*"cpu".* support them: pass backends: \["narrow", "wide"\]\.$/,
      ),
    ]);
  });

  test("lists unknown operators beside the others, and still says who has those", async () => {
    const nodes = ["a = acme.Warp(x)", "b = Neg(a)", "y = Melt(b)", "root = Sqrt(x)"];
    expect((await refusalOf(nodes, ["y", "root"])).slice(1)).toEqual([
      '  acme.Warp at node "a": no registered backend knows this operator.',
      '  Melt at node "y": no registered backend knows this operator.',
      expect.stringMatching(
        /^ {2}Sqrt at node "root": narrow has no kernel for it\. Backends "wide" .* support it\.$/,
      ),
      "An operator of your own can be added with registerOperator.",
    ]);
  });

  test("lists nodes within branches", async () => {
    const lines = await refusalOf([["y = If(flag)", branches(["a = Sqrt(x)"], ["b = Neg(x)"])]]);
    expect(lines[1]).toStartWith('  Sqrt at node "a"');
  });

  test("names a backend that has an operator only through its expansion", async () => {
    const wide = createRemoteBackend({ name: "wide", priority: 1000, lacks: ["Swish"] });
    const lines = await refusalOf(
      [["a = Cast(x)", { to: "float64" }], "y = Swish(a)"],
      ["y"],
      [wide],
    );
    expect(lines.at(-1)).toEndWith('pass backends: ["narrow", "wide"].');
  });

  test("says why the backend that has an operator is absent, and does not advise it", async () => {
    const supports = (node) => node.operator.name === "Rare" || "broken has no kernel for it";
    const only = { ...broken(0), operators: [testOperator("Rare")], supports };
    const failure = await failureOf(create([only], { inputs, nodes: ["y = test.Rare(x)"] }));
    expect(failure).toEndWith("broken has it, but it cannot start: there is no adapter.");
  });
});

describe("segments", () => {
  test("two independent chains on two backends are two segments", async () => {
    const [first, second] = [
      createRemoteBackend({ name: "first", lacks: ["Abs"] }),
      createRemoteBackend(),
    ];
    const nodes = [0, 1, 2, 3].flatMap((link) => [
      `a${link + 1} = Neg(a${link})`,
      `b${link + 1} = Abs(b${link})`,
    ]);
    await open({ inputs: ["a0: float32", "b0: float32"], nodes, outputs: ["a4", "b4"] }, [
      first,
      second,
    ]);
    expect([...first.log.segments, ...second.log.segments].map(({ length }) => length)).toEqual([
      4, 4,
    ]);
  });

  test.each([
    [4, "cpu"],
    [4000, "remote"],
  ])("an island of %d elements runs on %s", async (size, backend) => {
    const island = {
      inputs: [`x: float32[${size}]`],
      nodes: ["a = Abs(x)", "b = Neg(a)", "y = Abs(b)"],
    };
    const session = await open(island, [createRemoteBackend({ lacks: ["Abs"] }), cpuBackend]);
    expect(placementOf(session)).toEqual(["Abs cpu", `Neg ${backend}`, "Abs cpu"]);
  });

  test("a device may decline what its backend supports", async () => {
    const remote = createRemoteBackend();
    const start = async () => ({
      ...(await remote.start()),
      supports: () => "this adapter cannot",
    });
    const [{ backend, declined }] = (
      await open(NEGATE, [{ ...remote, start }, cpuBackend])
    ).explain();
    expect({ backend, declined }).toEqual({
      backend: "cpu",
      declined: [{ backend: "remote", reason: "this adapter cannot" }],
    });
  });
});
