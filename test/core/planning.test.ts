import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { Tensor } from "@sardonyx/core";
import {
  createRemoteBackend,
  failureOf,
  floats,
  ints,
  noise,
  open,
  operatorsOf,
  testOperator,
  valuesOf,
} from "../helpers/sessions.ts";

describe("the plan cache", () => {
  // Two segments for the remote backend, around one for cpu. The Reshape target is computed from
  // the batch size.
  const parts = {
    inputs: ["x: float32[batch, 2, 3]"],
    constants: { rest: ints([-1]) },
    nodes: [
      ...["a = Neg(x)", "b = Abs(a)", ["batch = Shape(b)", { end: 1 }]],
      ...[["target = Concat(batch, rest)", { axis: 0 }], "y = Reshape(b, target)"],
    ],
  };

  async function start() {
    const remote = createRemoteBackend({ lacks: ["Abs"] });
    const session = await open(parts, [remote, cpuBackend]);
    async function run(...batches) {
      for (const batch of batches) {
        const x = noise([batch, 2, 3], batch);
        expect((await session.run({ x })).y).toEqual(floats(x.data.map(Math.abs), [batch, 6]));
      }
    }
    return { log: remote.log, session, run };
  }

  test("takes any sequence of shapes, prepares each segment once, and plans each shape once", async () => {
    const { log, session, run } = await start();
    expect(operatorsOf(session)).toEqual(["Neg", "Abs", "Reshape"]);
    expect(log).toMatchObject({ segments: [["Neg"], ["Reshape"]], planned: 0 });
    await run(1000, 10, 110, 1, 0, 1, 1000, 110, 10);
    expect(log).toMatchObject({ segments: [["Neg"], ["Reshape"]], planned: 2 * 5 });
  });

  test("disposes the plans that were used least recently", async () => {
    const { log, run } = await start();
    for (let batch = 2; batch <= 50; batch++) await run(1, batch);
    expect(log).toMatchObject({ planned: 2 * 50, livePlans: 2 * 16 });
    await run(2);
    expect(log).toMatchObject({ planned: 2 * 51, livePlans: 2 * 16 });
    expect(log.segments).toHaveLength(2);
  });

  test("tells apart shapes of the same size and digits", async () => {
    const session = await open({ inputs: ["x: float32"], nodes: ["y = Transpose(x)"] });
    for (const dims of [[1, 11], [11, 1], [11], [1], [], [1, 1]]) {
      expect((await session.run({ x: noise(dims) })).y.dims).toEqual(dims.toReversed());
    }
  });
});

describe("shapes that depend on values", () => {
  const inputs = ["x: float32[6]", "target: int64[rank]"];
  const x = floats([1, 2, 3, 4, 5, 6]);

  test("a fed Reshape target has a plan for each of its values, and is never uploaded", async () => {
    const remote = createRemoteBackend();
    const session = await open({ inputs, nodes: ["a = Reshape(x, target)", "y = Shape(a)"] }, [
      remote,
    ]);
    const target = ints([0, 0]);
    for (const dims of [
      [2n, 3n],
      [3n, 2n],
      [2n, 3n],
    ]) {
      target.data.set(dims);
      expect(valuesOf((await session.run({ x, target })).y)).toEqual(dims);
    }
    expect(remote.log).toMatchObject({ planned: 2, uploads: 3 });
  });

  test("a target that a backend computes ends the segment", async () => {
    const remote = createRemoteBackend();
    const nodes = ["sizes = Abs(target)", "a = Neg(x)", "b = Reshape(a, sizes)", "y = Neg(b)"];
    const session = await open({ inputs, nodes }, [remote]);
    expect((await session.run({ x, target: ints([-3, 2]) })).y).toEqual(x.reshape([3, 2]));
    expect((await session.run({ x, target: ints([1, -6]) })).y).toEqual(x.reshape([1, 6]));
    expect(remote.log.segments).toEqual([
      ["Abs", "Neg"],
      ["Reshape", "Neg"],
    ]);
    // The target and the output of each run: the data between the segments stays on the device.
    expect(remote.log.downloads).toBe(4);
    expect(remote.log.buffers.size).toBe(0);
  });

  test("a target that does not fit is the feed's fault", async () => {
    const session = await open({ inputs, nodes: ["y = Reshape(x, target)"] });
    expect(await failureOf(session.run({ x, target: ints([4, 2]) }))).toStartWith(
      'INVALID_FEED: Reshape at node "y": [6] cannot be reshaped to [4, 2]',
    );
    expect((await session.run({ x, target: ints([-1, 2]) })).y.dims).toEqual([3, 2]);
  });

  test("what follows an output of dynamic size is planned once that is known", async () => {
    const evaluate = ([{ data }]) => [floats(data.filter((value) => value > 0))];
    const Kept = testOperator("Kept", { isDynamic: true, shapes: () => [[NaN]], evaluate });
    const nodes = ["a = test.Kept(x)", "count = Size(a)", "y = Neg(a)"];
    const session = await open({ inputs: ["x: float32[3]"], nodes, outputs: ["y", "count"] }, [
      createRemoteBackend({ operators: [Kept] }),
    ]);
    for (const [given, kept] of [
      [
        [1, -2, 3],
        [-1, -3],
      ],
      [[-1, -2, -3], []],
      [[-1, 5, -3], [-5]],
    ]) {
      expect(await session.run({ x: floats(given) })).toEqual({
        y: floats(kept),
        count: ints([kept.length], []),
      });
    }
  });

  test("shape arithmetic can be read as data, and a large result of it is left to a backend", async () => {
    const constants = { zero: ints([0], []), one: ints([1], []) };
    const nodes = [
      "size = Size(x)",
      "positions = Range(zero, size, one)",
      "y = Add(positions, size)",
    ];
    const session = await open({ inputs: ["x: bool"], constants, nodes });
    expect(operatorsOf(session)).toEqual(["Range", "Add"]);
    expect((await session.run({ x: new Tensor([true, true, true]) })).y).toEqual(ints([3, 4, 5]));
  });
});

test.each([
  [1000, 100],
  [2 ** 19, 1],
])("of 100 plans of %d bytes, %d are kept", async (footprint, kept) => {
  const remote = createRemoteBackend();
  async function start() {
    const device = await remote.start();
    const measured = ({ plan }) => ({ plan: (operandOf) => ({ ...plan(operandOf), footprint }) });
    return { ...device, prepare: (segment) => measured(device.prepare(segment)) };
  }
  const session = await open({ inputs: ["x: float32[n]"], nodes: ["y = Neg(x)"] }, [
    { ...remote, start },
  ]);
  for (let size = 1; size <= 100; size++) await session.run({ x: floats(new Float32Array(size)) });
  expect(remote.log.livePlans).toBe(kept);
});
