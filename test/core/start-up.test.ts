import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { InferenceSession } from "sardonyx";
import { info, model, node } from "../helpers/files.ts";
import {
  createRemoteBackend,
  failureOf,
  floats,
  graph,
  noise,
  open,
  operatorsOf,
  placementOf,
  withBackends,
} from "../helpers/sessions.ts";

const inputs = ["x: float32[2]"];

describe("a backend that starts on demand", () => {
  const best = () => createRemoteBackend({ name: "best", priority: 1002, lacks: ["Abs"] });
  const second = (more = {}) => ({
    ...createRemoteBackend({ name: "second", priority: 1001 }),
    startsOnDemand: true,
    ...more,
  });
  const create = (call, backends) =>
    withBackends(backends, () =>
      InferenceSession.create(graph({ inputs, nodes: [`y = ${call}`] })),
    );

  test.each([
    ["Neg(x)", "Neg best", 0],
    ["Abs(x)", "Abs second", 1],
  ])("starts only if it gets a node: %s", async (call, placement, devices) => {
    const waiting = second();
    await using session = await create(call, [best(), waiting]);
    expect([placementOf(session), waiting.log.devices]).toEqual([[placement], devices]);
  });

  test("leaves its nodes to the next if it then cannot start, and explain says why", async () => {
    const broken = second({ start: () => Promise.reject(new Error("there is no adapter")) });
    await using session = await create("Abs(x)", [best(), broken]);
    expect(session.explain()[0].declined).toContainEqual({
      backend: "second",
      reason: "it cannot start: there is no adapter",
    });
    expect(await session.run({ x: floats([-1, 2]) })).toEqual({ y: floats([1, 2]) });
  });

  test("starts at once if it is named, since it must", async () => {
    const broken = second({ start: () => Promise.reject(new Error("there is no adapter")) });
    const opening = open({ inputs, nodes: ["y = Neg(x)"] }, [best(), broken]);
    expect(await failureOf(opening)).toStartWith(
      'BACKEND_UNAVAILABLE: Backend "second" cannot start',
    );
  });
});

test("a backend starts while the model loads, and is released if that fails", async () => {
  const remote = createRemoteBackend();
  const bytes = model({ inputs: [info("x", "float32", [2])], nodes: [node("Neg", ["x"], ["y"])] });
  const seen = [];
  const create = (body) => {
    const fetch = async () => {
      await new Promise(setImmediate);
      seen.push(remote.log.devices);
      return new Response(body);
    };
    return InferenceSession.create("http://127.0.0.1/model.onnx", { backends: ["remote"], fetch });
  };
  await withBackends([remote], async () => {
    await (await create(bytes)).release();
    expect(await failureOf(create("no model"))).toStartWith("INVALID_MODEL");
  });
  expect([seen, remote.log.devices]).toEqual([[1, 1], 0]);
});

test("a constant subgraph is folded in one run, and only its result leaves the backend", async () => {
  const remote = createRemoteBackend();
  const parts = {
    inputs: ["x: float32[100, 100]"],
    constants: { w: noise([100, 100]) },
    nodes: ["a = Neg(w)", "b = Abs(a)", "c = Mul(a, b)", "y = Add(x, c)"],
  };
  await using session = await open(parts, [remote]);
  expect(operatorsOf(session)).toEqual(["Add"]);
  expect(remote.log).toMatchObject({ planned: 1, uploads: 1, downloads: 1 });
  const { y } = await session.run({ x: floats(new Float32Array(10000), [100, 100]) });
  expect(y.data).toEqual(parts.constants.w.data.map((value) => 0 - value * Math.abs(value)));
});

test("create lets the event loop turn while a device loads its weights, and is cancelled there", async () => {
  const controller = new AbortController();
  const loadWeights = async ({ pause }) => {
    setTimeout(() => controller.abort());
    for (;;) await pause();
  };
  const backend = {
    ...createRemoteBackend(),
    start: () => ({ ...cpuBackend.start({}), loadWeights }),
  };
  const opening = open({ inputs, nodes: ["y = Neg(x)"] }, [backend], { signal: controller.signal });
  expect(await failureOf(opening)).toStartWith("ABORTED");
});
