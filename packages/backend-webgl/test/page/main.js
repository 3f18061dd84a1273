// What the tests bundle for the page. Each scenario returns what it saw, and the tests judge that.
import { cpuBackend } from "@sardonyx/backend-cpu";
import { webglBackend } from "@sardonyx/backend-webgl";
import { runSpec } from "@sardonyx/kernel-spec";
import { compareBackends } from "@sardonyx/kernel-spec/random";
import { diffBackends, InferenceSession, registerBackend, Tensor } from "sardonyx";
import { failureOf, graph, ints, noise } from "../../../core/test/graphs.ts";
import { compareWithCpu, largestError } from "./accuracy.js";
import { counts, gpu } from "./instruments.js";
import { EDGES, LONG_LOOPS, network, residual } from "./models.js";

const open = (model, options) =>
  InferenceSession.create(model, { backends: ["webgl"], ...options });
const placementOf = (session) =>
  session.explain().map(({ operator, backend }) => `${operator} ${backend}`);
const picture = (batch, side = 6) => ({ x: noise([batch, 3, side, side]) });
const held = () => ({
  textures: counts.textures,
  framebuffers: counts.framebuffers,
  buffers: counts.buffers,
});

/** How much each count grows during some work. */
async function growthDuring(work) {
  const before = { ...counts };
  await work();
  return Object.fromEntries(Object.keys(counts).map((name) => [name, counts[name] - before[name]]));
}

function loseContext() {
  gpu.beforeDraw = undefined;
  gpu.context.getExtension("WEBGL_lose_context").loseContext();
}

const SCENARIOS = {
  spec: () => runSpec(webglBackend, { fallback: cpuBackend }),
  random: (family, options) => compareBackends(webglBackend, cpuBackend, family, options),

  async edge(name) {
    const { parts, feeds } = EDGES[name]();
    await using session = await open(graph(parts));
    return await compareWithCpu(session, graph(parts), feeds);
  },

  accuracy: (...args) => largestError("webgl", ...args),

  async newShapes() {
    await using session = await open(network());
    const first = await growthDuring(() => session.run(picture(1, 2)));
    const outcomes = [];
    const later = await growthDuring(async () => {
      for (const [batch, side] of [
        [7, 2],
        [2, 9],
        [110, 4],
        [1, 17],
      ]) {
        outcomes.push(await compareWithCpu(session, network(), picture(batch, side)));
      }
    });
    return { first, later, outcomes };
  },

  async secondRun() {
    await using session = await open(residual());
    const feeds = { x: noise([1, 4, 6, 6]) };
    await session.run(feeds);
    const { draws, reads, uploads } = await growthDuring(() => session.run(feeds));
    return { draws, reads, uploads };
  },

  async profile() {
    await using session = await open(residual());
    return await session.profile({ x: noise([1, 4, 6, 6]) });
  },

  async manyRuns(runs) {
    const session = await open(residual());
    const run = (index) => session.run({ x: noise([1 + (index % 3), 4, 6, 6]) });
    for (let index = 0; index < 3; index++) await run(index);
    const warm = held();
    const { texturesMade } = await growthDuring(async () => {
      for (let index = 0; index < runs; index++) await run(index);
    });
    const end = held();
    await session.release();
    return { warm, end, texturesMade, released: held() };
  },

  /**
   * The most textures that are held while every run has a new shape, and needs a table of its own.
   */
  async changingShapes(runs) {
    const model = graph({
      inputs: ["x: float32[?]"],
      constants: { pads: ints([1, 2]) },
      nodes: ["y = Pad(x, pads)"],
    });
    await using session = await open(model);
    let most = 0;
    for (let index = 1; index <= runs; index++) {
      await session.run({ x: noise([index * 37]) });
      most = Math.max(most, counts.textures);
    }
    return most;
  },

  async badIndex() {
    const model = graph({
      inputs: ["picks: int64[?]"],
      constants: { table: noise([5, 3]) },
      nodes: ["y = Gather(table, picks)"],
    });
    await using session = await open(model);
    const fail = () => failureOf(session.run({ picks: ints([1, 2n ** 32n + 1n, 0]) }));
    const failure = await fail();
    const { textures } = await growthDuring(fail);
    return {
      failure,
      textures,
      next: await compareWithCpu(session, model, { picks: ints([4, -5]) }),
    };
  },

  async tooLarge(length, memoryLimit) {
    const model = graph({
      inputs: ["a: float32[?, 1]", "b: float32[?]"],
      nodes: ["y = Add(a, b)"],
    });
    await using session = await open(model, { memoryLimit });
    const feedsOf = (size) => ({ a: noise([size, 1]), b: noise([size]) });
    return {
      failure: await failureOf(session.run(feedsOf(length))),
      next: await compareWithCpu(session, model, feedsOf(3)),
    };
  },

  async cancelled() {
    await using session = await open(residual());
    const feeds = { x: noise([1, 4, 6, 6]) };
    const controller = new AbortController();
    gpu.beforeDraw = () => controller.abort();
    const failure = await failureOf(session.run(feeds, { signal: controller.signal }));
    gpu.beforeDraw = undefined;
    return { failure, next: await compareWithCpu(session, residual(), feeds) };
  },

  async overlapping() {
    await using first = await open(network());
    await using second = await open(network());
    const outcomes = [1, 2, 3, 4].map((batch) =>
      compareWithCpu(batch % 2 ? first : second, network(), picture(batch)),
    );
    return await Promise.all(outcomes);
  },

  async fallback() {
    const model = graph({
      inputs: ["x: float32[2, 9]"],
      constants: { k: ints([3]) },
      nodes: ["a = Neg(x)", "b, places = TopK(a, k)", "y = Abs(b)"],
    });
    await using session = await open(model, { backends: ["webgl", "cpu"] });
    const outcome = await compareWithCpu(session, model, { x: noise([2, 9]) });
    return {
      placement: placementOf(session),
      explanation: JSON.stringify(session.explain()[1]),
      outcome,
    };
  },

  async diff() {
    const compare = (backend) =>
      diffBackends(residual(), { x: noise([2, 4, 6, 6]) }, { backends: [backend] });
    const start = async (options) => {
      const device = await webglBackend.start(options);
      const upload = device.upload.bind(device);
      return Object.assign(device, {
        upload: ({ type, data, dims }) => upload(new Tensor(type, data.with(5, 9), dims)),
      });
    };
    registerBackend({ ...webglBackend, name: "faulty", priority: -9, start });
    return { right: await compare("webgl"), wrong: await compare("faulty") };
  },

  async lostContext(moment) {
    await using session = await open(residual());
    const feeds = { x: noise([2, 4, 6, 6]) };
    await session.run(feeds);
    if (moment === "between runs") loseContext();
    if (moment === "in a run") gpu.beforeDraw = loseContext;
    if (moment === "after an error") gpu.beforeDraw = () => gpu.context.enable(0);
    const failure = moment === "between runs" ? undefined : await failureOf(session.run(feeds));
    gpu.beforeDraw = undefined;
    return { failure, next: await compareWithCpu(session, residual(), feeds) };
  },

  /** On a page of its own, before a context is opened. */
  async choice(traits) {
    Object.assign(gpu, traits);
    await using session = await InferenceSession.create(residual());
    const named = await failureOf(open(residual()).then((other) => other.release()));
    const backends = ["webgl", "wasm"];
    await using inOrder = await InferenceSession.create(residual(), {
      backends,
      optionalBackends: backends,
    });
    return {
      backend: session.explain()[0].backend,
      preferred: inOrder.explain()[0].backend,
      named,
    };
  },

  async sources() {
    await using session = await open(network());
    await session.run(picture(1, 16));
    return gpu.fragmentSources;
  },

  /** On a page of its own, too. */
  async longLoops(renderer, side) {
    gpu.renderer = renderer;
    const failures = [];
    for (const make of Object.values(LONG_LOOPS)) {
      const { parts, feeds } = make(side);
      await using session = await open(graph(parts));
      failures.push(await failureOf(session.run(feeds)));
    }
    return failures;
  },

  inWorker(name, ...args) {
    const worker = new Worker(import.meta.url, { type: "module" });
    worker.postMessage([name, args]);
    return new Promise((resolve, reject) => {
      Object.assign(worker, { onmessage: ({ data }) => resolve(data), onerror: reject });
    }).finally(() => worker.terminate());
  },
};

globalThis.play = (name, args) => SCENARIOS[name](...args);
if (!globalThis.document) {
  globalThis.onmessage = async ({ data }) => postMessage(await play(...data));
}
