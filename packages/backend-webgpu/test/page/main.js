// What the tests bundle for each host. A scenario returns what it saw, and the tests judge that.
import { cpuBackend } from "@sardonyx/backend-cpu";
import { compareValues } from "@sardonyx/core/diff";
import { runSpec } from "@sardonyx/kernel-spec";
import { compareBackends } from "@sardonyx/kernel-spec/random";
import { createWebgpuBackend, InferenceSession, registerBackend, Tensor } from "sardonyx";
import * as ort from "sardonyx/ort";
import { compareWithCpu, largestError } from "../../../backend-webgl/test/page/accuracy.js";
import { failureOf, floats, graph, ints, noise } from "../../../core/test/graphs.ts";
import { countsDuring, faults, instrument, miscompiling, withFaults } from "./instruments.js";
import { decoder, EDGES, largeTable, network, residual } from "./models.js";

const gpu = () => globalThis.dawn ?? navigator.gpu;
const open = (model, options) =>
  InferenceSession.create(model, { backends: ["webgpu"], ...options });
const picture = (batch, side = 6) => ({ x: noise([batch, 3, side, side]) });
const feature = () => ({ x: noise([2, 4, 6, 6]) });
const lookUp = () =>
  graph({
    inputs: ["picks: int64[?]"],
    constants: { table: noise([5, 3]) },
    nodes: ["y = Gather(table, picks)"],
  });

let backend;
let device;

async function newDevice(features = []) {
  return (await gpu().requestAdapter()).requestDevice({ requiredFeatures: features });
}

/** Does some work with webgpu on another device, or for undefined on the default one. */
async function onDevice(other, work) {
  registerBackend(createWebgpuBackend({ device: other }));
  try {
    return await work();
  } finally {
    registerBackend(backend);
  }
}

function bufferOf({ data }, usage) {
  const buffer = device.createBuffer({
    size: data.byteLength,
    usage: usage | GPUBufferUsage.COPY_DST,
  });
  device.queue.writeBuffer(buffer, 0, data);
  return buffer;
}

async function floatsIn(buffer, count) {
  const staging = device.createBuffer({
    size: 4 * count,
    usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST,
  });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, 4 * count);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  return [...new Float32Array(staging.getMappedRange())];
}

/** Returns a function that feeds a session one more piece of text, and resolves to its outputs. */
function conversation(session, options) {
  const empty = new Tensor("float32", [], [1, 2, 0, 16]);
  let past = { pastKeys: empty, pastValues: empty };
  return async (tokens) => {
    const total = past.pastKeys.dims[2] + tokens.length;
    const feeds = {
      tokens: ints(tokens, [1, tokens.length]),
      mask: ints(new Array(total).fill(1), [1, total]),
      ...past,
    };
    const outputs = await session.run(feeds, options);
    past = { pastKeys: outputs.presentKeys, pastValues: outputs.presentValues };
    return outputs;
  };
}

/** Each of these is what a call of WebGPU does in place of its work. */
const FAILURES = {
  validation: () => ({ dispatchWorkgroups: (proceed) => proceed(2 ** 20) }),
  memory: () => ({
    popErrorScope: (proceed) => proceed().then(() => new GPUOutOfMemoryError("none left")),
  }),
};

const SCENARIOS = {
  hasAdapter: async () => !!(await gpu()?.requestAdapter()),

  async connect({ isDefault, features, lacksPackedDots }) {
    instrument();
    if (lacksPackedDots) Object.assign(faults, miscompiling("dot4I8Packed", "unknownFunction"));
    device = isDefault ? undefined : await newDevice(features);
    backend = createWebgpuBackend({ device });
    registerBackend(backend);
  },

  spec: () => runSpec(backend, { fallback: cpuBackend }),
  random: (family, options) => compareBackends(backend, cpuBackend, family, options),
  accuracy: (...args) => largestError("webgpu", ...args),

  async edge(name) {
    const { parts, feeds } = EDGES[name]();
    await using session = await open(graph(parts));
    return await compareWithCpu(session, graph(parts), feeds);
  },

  async newShapes() {
    await using session = await open(network());
    const first = await countsDuring(() => session.run(picture(1, 2)));
    const outcomes = [];
    const later = await countsDuring(async () => {
      for (const [batch, side] of [
        [7, 2],
        [2, 9],
        [40, 4],
        [1, 17],
      ]) {
        outcomes.push(await compareWithCpu(session, network(), picture(batch, side)));
      }
    });
    return { first: first.pipelines, later: later.pipelines, outcomes };
  },

  async steadyRun() {
    await using session = await open(residual());
    await session.run(feature());
    return await countsDuring(() => session.run(feature()));
  },

  /** The past comes from the host, so it is copied into a cache and out again. */
  async steadyPrompt() {
    await using session = await open(decoder());
    const run = () => conversation(session)([3, 1, 4]);
    await run();
    await run();
    return await countsDuring(run);
  },

  async manyShapes(runs) {
    let peak = 0;
    let held = 0;
    const count = async (work) => {
      const { buffers, destroyed } = await countsDuring(work);
      held += buffers - destroyed;
      peak = Math.max(peak, held);
    };
    const model = graph({
      inputs: ["x: float32[?]"],
      constants: { pads: ints([1, 2]) },
      nodes: ["y = Pad(x, pads)"],
    });
    const session = await open(model);
    for (let index = 1; index <= runs; index++) {
      await count(() => session.run({ x: noise([index * 37]) }));
    }
    await count(() => session.release());
    return { peak, held };
  },

  async decoding(steps) {
    await using session = await open(decoder());
    await using reference = await open(decoder(), { backends: ["cpu"] });
    const [own, expected] = [
      conversation(session, { keep: ["presentKeys", "presentValues"] }),
      conversation(reference),
    ];
    const counts = [];
    let outputs;
    for (const tokens of [
      [3, 1, 4, 1, 5, 9],
      ...Array.from({ length: steps }, (_, step) => [step % 50]),
    ]) {
      counts.push(await countsDuring(async () => (outputs = await own(tokens))));
      const { logits, presentKeys } = await expected(tokens);
      const keys = counts.length > steps ? await outputs.presentKeys.download() : presentKeys;
      const mismatch = compareValues([outputs.logits, keys], [logits, presentKeys], {
        scale: 1e-4,
      });
      if (mismatch) throw new Error(mismatch.message);
    }
    return counts.slice(1);
  },

  async splitWeight() {
    const model = largeTable();
    await using session = await open(model);
    return await compareWithCpu(session, model, { tokens: ints([35_999, 2]) });
  },

  async longProduct() {
    await using session = await open(
      graph({ inputs: ["a: float32[?, ?]", "b: float32[?, ?]"], nodes: ["y = MatMul(a, b)"] }),
    );
    await session.run({ a: noise([8, 8]), b: noise([8, 8]) });
    const square = new Tensor("float32", new Float32Array(2048 * 2048), [2048, 2048]);
    return await withFaults({ dispatchWorkgroups() {} }, () =>
      countsDuring(() => session.run({ a: square, b: square })),
    );
  },

  async profile(features) {
    return onDevice(await newDevice(features), async () => {
      await using session = await open(residual());
      let times;
      const { querySets } = await countsDuring(
        async () => (times = await session.profile(feature())),
      );
      return { times, querySets };
    });
  },

  async badIndex(options) {
    await using session = await open(lookUp());
    const failure = await failureOf(session.run({ picks: ints([1, 2n ** 32n + 1n, 0]) }, options));
    return { failure, next: await compareWithCpu(session, lookUp(), { picks: ints([4, -5]) }) };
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

  /** The cancelled run has met a bad index too. */
  async cancelled() {
    await using session = await open(lookUp());
    const controller = new AbortController();
    const submit = (proceed, buffers) => {
      controller.abort();
      proceed(buffers);
    };
    const failure = await withFaults({ submit }, () =>
      failureOf(session.run({ picks: ints([9]) }, { signal: controller.signal })),
    );
    return { failure, next: await compareWithCpu(session, lookUp(), { picks: ints([1]) }) };
  },

  async overlapping() {
    await using first = await open(network());
    await using second = await open(network());
    return await Promise.all(
      [1, 2, 3, 4].map((batch) =>
        compareWithCpu(batch % 2 ? first : second, network(), picture(batch)),
      ),
    );
  },

  async failing(kind, options) {
    await using session = await open(residual());
    await session.run({ x: noise([1, 4, 6, 6]) });
    const failure = await withFaults(FAILURES[kind](), () =>
      failureOf(session.run(feature(), options)),
    );
    return { failure, next: await compareWithCpu(session, residual(), feature()) };
  },

  /**
   * The run that fails must first give the cache a larger buffer, by a dispatch. With 0 spared,
   * that fails too.
   */
  async failingCache(spared) {
    const inputs = ["past: float32[?]", "fresh: float32[?]"];
    await using session = await open(
      graph({ inputs, nodes: [["y = Concat(past, fresh)", { axis: 0 }]] }),
    );
    const extend = async (past, fresh) => (await session.run({ past, fresh }, { keep: ["y"] })).y;
    const cache = await extend(await extend(floats([1]), floats([2])), floats([3]));
    let count = 0;
    const dispatchWorkgroups = (proceed, ...grid) =>
      count++ < spared ? proceed(...grid) : proceed(2 ** 20);
    // It leaves a stale buffer of that size in the pool.
    if (spared === 0) (await extend(noise([500]), floats([0]))).dispose();
    const failure = await withFaults({ dispatchWorkgroups }, () =>
      failureOf(extend(cache, noise([500]))),
    );
    const retry = extend(cache, floats([4])).then(async (y) => [...(await y.download()).data]);
    return { failure, retry: await retry.catch(({ code }) => code) };
  },

  lostDevice: () =>
    onDevice(undefined, async () => {
      await using session = await open(residual());
      let own;
      const createBuffer = GPUDevice.prototype.createBuffer;
      GPUDevice.prototype.createBuffer = function (descriptor) {
        own = this;
        return createBuffer.call(this, descriptor);
      };
      await session.run(feature());
      GPUDevice.prototype.createBuffer = createBuffer;
      own.destroy();
      const failure = await failureOf(session.run(feature()));
      await using next = await open(residual());
      return { failure, next: await compareWithCpu(next, residual(), feature()) };
    }),

  async start(fault, isHardware) {
    const other = await newDevice();
    if (isHardware) {
      Object.defineProperty(other, "adapterInfo", { value: { description: "A GPU" } });
    }
    const given = {
      none: {},
      infinities: miscompiling(
        "f32 { return a + b; }",
        "f32 { return select(a + b, a, b < -1e38); }",
      ),
      dispatches: { dispatchWorkgroups() {} },
    }[fault];
    return onDevice(other, () =>
      withFaults(given, () => failureOf(open(residual()).then((session) => session.release()))),
    );
  },

  async ranks() {
    await using session = await InferenceSession.create(residual());
    return session.explain()[0].backend;
  },

  /**
   * The app refills its buffer as soon as the call is made, and keeps the result over many runs.
   */
  async appBuffers(usage) {
    await using session = await open(graph({ inputs: ["x: float32[?]"], nodes: ["y = Neg(x)"] }));
    const gpuBuffer = bufferOf(floats([1, 2, 3]), GPUBufferUsage[usage]);
    const run = () =>
      session.run({ x: { type: "float32", dims: [3], gpuBuffer } }, { keep: ["y"] });
    (await run()).y.dispose();
    let result;
    const { maps, buffers } = await countsDuring(async () => {
      const running = run();
      device.queue.writeBuffer(gpuBuffer, 0, Float32Array.of(7, 8, 9));
      result = (await running).y;
    });
    const exposed = result.gpuBuffer;
    for (let index = 0; index < 300; index++) await run();
    return {
      maps,
      buffers,
      values: await floatsIn(exposed, 3),
      isSame: exposed === result.gpuBuffer,
    };
  },

  /** So many tensors are held that the session moves the old ones to the host. */
  async heldBuffer(isTakenDuringMove) {
    const nodes = ["y = Neg(x)", "twin = Identity(y)"];
    await using session = await open(
      graph({ inputs: ["x: float32[?]"], nodes, outputs: ["y", "twin"] }),
    );
    const run = (values) => session.run({ x: floats(values) }, { keep: ["y", "twin"] });
    const held = [await run([1, 2, 3])];
    let exposed = isTakenDuringMove ? undefined : held[0].y.gpuBuffer;
    const mapAsync = (proceed, ...range) => {
      exposed ??= held[0].y.gpuBuffer;
      return proceed(...range);
    };
    await withFaults({ mapAsync }, async () => {
      while (held.length < 400) held.push(await run([7, 8, 9]));
    });
    return await floatsIn(exposed, 3);
  },

  /** Three runs overlap, and the second is fed a buffer that the GPU refuses. */
  async refusedBuffer(fault) {
    await using session = await open(graph({ inputs: ["x: float32[?]"], nodes: ["y = Neg(x)"] }));
    const run = (gpuBuffer) => session.run({ x: { type: "float32", dims: [1], gpuBuffer } });
    const [first, last] = [1, 3].map((value) => bufferOf(floats([value]), GPUBufferUsage.COPY_SRC));
    const owner = fault === "foreign" ? await newDevice() : device;
    const refused = owner.createBuffer({ size: 4, usage: GPUBufferUsage.COPY_SRC });
    if (fault === "destroyed") refused.destroy();
    await Promise.all([first, first, first].map(run));
    const outcomeOf = (running) =>
      running.then(({ y }) => y.data[0]).catch(() => failureOf(running));
    return await Promise.all([first, refused, last].map(run).map(outcomeOf));
  },

  /** One session's output is fed to the next, and disposed as soon as that call is made. */
  async chained(sharesDevice) {
    const model = graph({ inputs: ["x: float32[?]"], nodes: ["y = Neg(x)"] });
    await using first = await open(model);
    await using second = await onDevice(sharesDevice ? device : await newDevice(), () =>
      open(model),
    );
    const { y: x } = await first.run({ x: floats([1, 2]) }, { keep: ["y"] });
    let running;
    const { maps } = await countsDuring(() => {
      running = second.run({ x }, { keep: ["y"] });
      x.dispose();
      return Promise.all([running, first.run({ x: floats([7, 8]) }, { keep: ["y"] })]);
    });
    return { maps, values: [...(await (await running).y.download()).data] };
  },

  async storageOfSize(size) {
    await using session = await open(graph({ inputs: ["x: float32[?]"], nodes: ["y = Neg(x)"] }));
    const gpuBuffer = device.createBuffer({
      size,
      usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST,
    });
    device.queue.writeBuffer(gpuBuffer, 0, Float32Array.of(1, 2));
    const { y } = await session.run({ x: { type: "float32", dims: [2], gpuBuffer } });
    gpuBuffer.destroy();
    return [...y.data];
  },

  async badBuffers() {
    const model = graph({ inputs: ["x: float32[?]"], nodes: ["y = Neg(x)"] });
    await using session = await open(model);
    await using onCpu = await open(model, { backends: ["cpu"] });
    const feed = (usage, dims) => ({
      x: { type: "float32", dims, gpuBuffer: bufferOf(floats([1, 2]), usage) },
    });
    const { y } = await onCpu.run({ x: floats([1]) }, { keep: ["y"] });
    return [
      await failureOf(session.run(feed(GPUBufferUsage.STORAGE, [3]))),
      await failureOf(session.run(feed(GPUBufferUsage.VERTEX, [2]))),
      await failureOf(onCpu.run(feed(GPUBufferUsage.STORAGE, [2]))),
      await failureOf((async () => y.gpuBuffer)()),
    ];
  },

  /** `bytes` is a model in which y is -x. */
  async ort(bytes) {
    ort.env.webgpu.device = device;
    const options = {
      executionProviders: ["webgpu"],
      preferredOutputLocation: { y: "gpu-buffer" },
    };
    const session = await ort.InferenceSession.create(Uint8Array.from(bytes), options);
    const onGpu = (values) =>
      ort.Tensor.fromGpuBuffer(bufferOf(floats(values), GPUBufferUsage.COPY_SRC), { dims: [2] });
    const target = onGpu([0, 0]);
    let y;
    const { maps } = await countsDuring(async () => {
      ({ y } = await session.run({ x: onGpu([1, 2]) }));
      await session.run({ x: y }, { y: target });
    });
    const before = {
      location: y.location,
      buffer: await floatsIn(y.gpuBuffer, 2),
      data: await failureOf((async () => y.data)()),
    };
    const reshaped = y.reshape([2, 1]).reshape([2]);
    const again = await (await session.run({ x: reshaped })).y.getData(true);
    const destroyed = onGpu([0, 0]);
    destroyed.gpuBuffer.destroy();
    const failure = await failureOf(session.run({ x: y }, { y: destroyed }));
    const after = { data: [...(await y.getData(true))], location: y.location };
    await session.release();
    return {
      maps,
      before,
      again: [...again],
      failure,
      after,
      target: await floatsIn(target.gpuBuffer, 2),
    };
  },

  /** Two sessions are created at once, each on its own device, and each is fed a buffer of that. */
  async ortDevices(bytes) {
    const runOn = async (own) => {
      const options = { executionProviders: [{ name: "webgpu", device: own }] };
      const session = await ort.InferenceSession.create(Uint8Array.from(bytes), options);
      const zeros = own.createBuffer({ size: 8, usage: GPUBufferUsage.COPY_SRC });
      const { y } = await session.run({ x: ort.Tensor.fromGpuBuffer(zeros, { dims: [2] }) });
      await session.release();
      return y.dims;
    };
    const devices = [await newDevice(), await newDevice()];
    return await onDevice(device, () => Promise.all(devices.map(runOn)));
  },
};

globalThis.play = async (name, args) => SCENARIOS[name](...args);
