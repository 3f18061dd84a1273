import { afterEach, describe, expect, spyOn, test } from "bun:test";
import { readFileSync } from "node:fs";
import { cpuBackend } from "@sardonyx/backend-cpu";
import * as sardonyx from "sardonyx";
import ort, { env, InferenceSession, listSupportedBackends, Tensor } from "sardonyx/ort";
import { DIGITS } from "./helpers/cli.ts";
import { echoModel, modelProto, tensorProto } from "./helpers/onnx.ts";

const SIGNS = modelProto({
  inputs: [["x", "float32", ["batch", 2]]],
  outputs: [
    ["negated", "float32", ["batch", 2]],
    ["size", "float32", ["batch", 2]],
  ],
  nodes: [
    ["Neg", ["x"], ["negated"]],
    ["Abs", ["x"], ["size"]],
  ],
});
const x = new Tensor("float32", [1, -2], [1, 2]);
const valuesOf = (outputs) =>
  Object.fromEntries(Object.entries(outputs).map(([name, { data }]) => [name, [...data]]));
const BOTH = { negated: [-1, 2], size: [1, 2] };

function padded(before, after) {
  return Uint8Array.from([
    ...new Uint8Array(before).fill(255),
    ...SIGNS,
    ...new Uint8Array(after).fill(255),
  ]).buffer;
}

async function profileOf(options) {
  using log = spyOn(console, "log").mockImplementation(() => {});
  const session = await InferenceSession.create(SIGNS, { ...options, enableProfiling: true });
  await session.run({ x });
  await session.release();
  return log.mock.calls.join("\n");
}

test("the default export has the same members", () => {
  expect(ort).toEqual({ env, InferenceSession, listSupportedBackends, Tensor });
});

describe("create", () => {
  const fixed = { freeDimensionOverrides: { batch: 1 } };

  test.each([
    ["bytes", [SIGNS, fixed]],
    ["a buffer", [padded(0, 0), fixed]],
    ["a buffer and an offset", [padded(3, 0), 3, fixed]],
    ["a buffer, an offset and no length", [padded(3, 0), 3, undefined, fixed]],
    ["a buffer, an offset and a length", [padded(3, 5), 3, SIGNS.length, fixed]],
  ])("takes %s, and the options", async (_, args) => {
    const session = await InferenceSession.create(...args);
    expect(session.inputMetadata[0].shape).toEqual([1, 2]);
    expect(valuesOf(await session.run({ x }))).toEqual(BOTH);
  });

  test("takes a path", async () => {
    expect((await InferenceSession.create(DIGITS)).inputNames).toEqual(["pixels"]);
  });

  test.each([
    [TypeError, [42]],
    [TypeError, [SIGNS, "cpu"]],
    [TypeError, [SIGNS, null]],
    [TypeError, [SIGNS, { executionProviders: "cpu" }]],
    [TypeError, [padded(0, 0), 0, "all"]],
    [RangeError, [padded(0, 0), -1]],
    [RangeError, [padded(0, 0), 0.5]],
    [RangeError, [padded(0, 0), 1, SIGNS.length]],
    [RangeError, [SIGNS, { freeDimensionOverrides: { batch: -1 } }]],
  ])("rejects bad arguments with %p (%#)", async (kind, args) => {
    await expect(InferenceSession.create(...args)).rejects.toBeInstanceOf(kind);
  });

  test("finds external data, and leaves the caller free to overwrite the bytes", async () => {
    const weights = new Float32Array([10, 20]);
    const model = modelProto({
      inputs: [["x", "float32", [1, 2]]],
      outputs: [["y", "float32"]],
      nodes: [["Add", ["x", "w"], ["y"]]],
      initializers: [tensorProto(new sardonyx.Tensor(weights), "w", "w.bin")],
    });
    sardonyx.registerBackend({ ...cpuBackend, name: "plain", priority: -1 });
    const externalData = [{ path: "w.bin", data: new Uint8Array(weights.buffer) }];
    const session = await InferenceSession.create(model, {
      externalData,
      executionProviders: ["plain"],
    });
    weights.fill(0);
    expect(valuesOf(await session.run({ x }))).toEqual({ y: [11, 18] });
  });

  test("describes inputs and outputs as onnxruntime-node does", async () => {
    process.env.ORT_DISABLE_TELEMETRY = "1";
    const runtimes = [ort, await import("onnxruntime-node")];
    const model = echoModel(["a", "int64", [2, 3]], ["b", "bool", []], ["c", "sequence<float32>"]);
    for (const bytes of [model, SIGNS, readFileSync(DIGITS)]) {
      const [own, peer] = await Promise.all(
        runtimes.map((runtime) => runtime.InferenceSession.create(bytes)),
      );
      for (const key of ["inputNames", "outputNames", "inputMetadata", "outputMetadata"]) {
        expect(own[key]).toEqual(peer[key]);
      }
    }
  });
});

describe("execution providers", () => {
  afterEach(() => delete env.wasm.numThreads);

  test.each([
    [["cpu"], /Neg on (native|wasm)/],
    [["wasm"], /Neg on wasm/],
    [[{ name: "cuda", deviceId: 0 }, "webgpu", "wasm"], /Neg on wasm/],
    [["coreml"], /Neg on (native|wasm)/],
  ])("%j", async (executionProviders, expected) => {
    expect(await profileOf({ executionProviders })).toMatch(expected);
  });

  test("one that cannot start is skipped, and is offered the threads", async () => {
    const offered = [];
    const start = ({ threads }) => {
      offered.push(threads);
      throw new Error("there is no adapter");
    };
    sardonyx.registerBackend({
      name: "absent",
      priority: -1,
      supports: () => "it has no kernels",
      start,
    });
    const executionProviders = ["absent", "wasm"];
    for (const [numThreads, intraOpNumThreads] of [[0], [1], [1, 2], [2.5], [0.5], [Number.NaN]]) {
      env.wasm.numThreads = numThreads;
      expect(await profileOf({ executionProviders, intraOpNumThreads })).toMatch(/Neg on wasm/);
    }
    expect(offered).toEqual([undefined, 1, 2, 2, 1, undefined]);
  });

  test("those that are listed as supported run", async () => {
    const listed = listSupportedBackends();
    expect(listed).toContainEqual({ name: "cpu", bundled: true });
    for (const { name } of listed) {
      expect(await profileOf({ executionProviders: [name] })).toContain("Neg on");
    }
  });
});

describe("run", async () => {
  const session = await InferenceSession.create(SIGNS);

  test.each([
    [[], BOTH],
    [[{ tag: "options" }], BOTH],
    [[{ size: "not a fetch" }], BOTH],
    [[["size"]], { size: BOTH.size }],
    [[{ negated: null }, { tag: "options" }], { negated: BOTH.negated }],
  ])("with %j", async (args, expected) => {
    expect(valuesOf(await session.run({ x }, ...args))).toEqual(expected);
  });

  test("passes over a feed that the model does not take", async () => {
    expect(valuesOf(await session.run({ x, token_type_ids: x }))).toEqual(BOTH);
    await expect(session.run({ X: x })).rejects.toThrow('Input "x" is missing');
  });

  test("fills a tensor in the fetches, if it fits", async () => {
    const size = new Tensor("float32", [0, 0], [1, 2]);
    expect((await session.run({ x }, { size })).size).toBe(size);
    expect([...size.data]).toEqual(BOTH.size);
    await expect(session.run({ x }, { size: size.reshape([2]) })).rejects.toThrow(
      'Output "size" is float32[1, 2]',
    );
  });

  test.each([
    [TypeError, [x]],
    [TypeError, [[x]]],
    [TypeError, [{ x }, []]],
    [TypeError, [{ x }, [0]]],
    [TypeError, [{ x }, x]],
    [TypeError, [{ x }, null]],
    [TypeError, [{ x }, ["size"], 1]],
    [RangeError, [{ x }, ["colour"]]],
    [sardonyx.SardonyxError, [{}]],
    [sardonyx.SardonyxError, [{ x }, { terminate: true }]],
    [sardonyx.SardonyxError, [{ x }, { activeLoraAdapters: [{}] }]],
  ])("rejects bad arguments with %p (%#)", async (kind, args) => {
    await expect(session.run(...args)).rejects.toBeInstanceOf(kind);
  });

  test("takes onnxruntime-common's tensors, and returns what Transformers.js needs", async () => {
    const common = await import("onnxruntime-common");
    const { size } = await session.run({ x: new common.Tensor("float32", [1, -2], [1, 2]) });
    expect(size).toBeInstanceOf(Tensor);
    expect(size).toMatchObject({ type: "float32", size: 2, location: "cpu" });
    size.dims = [2, 1];
    await expect(session.run({ x: size })).rejects.toThrow("float32[2, 1]");
    expect(env.versions.web).toBeUndefined();
  });

  test("sums a profile between its start and its end, and prints it once", async () => {
    using log = spyOn(console, "log").mockImplementation(() => {});
    await session.run({ x });
    session.startProfiling();
    for (const _ of [1, 2]) expect(valuesOf(await session.run({ x }))).toEqual(BOTH);
    session.endProfiling();
    session.endProfiling();
    expect(log.mock.calls).toEqual([
      [expect.stringMatching(/^Profile of 2 runs(\n +[\d.]+ ms {2}(Neg|Abs) on .*){2}$/)],
    ]);
  });
});

test("env refuses an unknown log level", () => {
  expect(() => Object.assign(env, { logLevel: "loud" })).toThrow("verbose, info");
  expect(env.logLevel).toBe("warning");
});

describe("Tensor", () => {
  test("infers its type, and converts plain numbers", () => {
    expect([
      new Tensor(["a"]).type,
      new Tensor([true]).type,
      new Tensor(new Int8Array(1)).type,
    ]).toEqual(["string", "bool", "int8"]);
    expect(new Tensor("int64", [1], []).data).toEqual(BigInt64Array.of(1n));
    expect(() => new Tensor([1])).toThrow(TypeError);
    expect(() => new Tensor("float32", new Int32Array(1))).toThrow(TypeError);
  });

  test("shares its data with a reshaped one, until it is disposed", async () => {
    const data = new Float32Array(4);
    const tensor = Tensor.fromPinnedBuffer("float32", data);
    expect(tensor.location).toBe("cpu-pinned");
    expect(await tensor.reshape([2, 2]).getData()).toBe(data);
    tensor.dispose();
    expect(tensor.location).toBe("none");
    expect(() => tensor.data).toThrow("disposed");
  });

  const picture = {
    width: 2,
    height: 1,
    data: Uint8ClampedArray.of(10, 20, 30, 40, 50, 60, 70, 80),
  };
  const norm = { mean: 1 };

  test.each([
    [{ norm }, [1, 3, 1, 2], [10, 50, 20, 60, 30, 70]],
    [{ norm, tensorFormat: "BGR" }, [1, 3, 1, 2], [30, 70, 20, 60, 10, 50]],
    [
      { dataType: "uint8", tensorFormat: "RGBA", tensorLayout: "NHWC" },
      [1, 1, 2, 4],
      [...picture.data],
    ],
    [{ norm: { mean: [10, 20, 10], bias: [-10, 0, 10] } }, [1, 3, 1, 2], [0, 4, 1, 3, 4, 8]],
    [
      { norm, tensorFormat: "RGBA", resizedWidth: 1, resizedHeight: 1 },
      [1, 4, 1, 1],
      [30, 40, 50, 60],
    ],
  ])("fromImage with %j", async (options, dims, values) => {
    const tensor = await Tensor.fromImage(picture, options);
    expect([tensor.dims, [...tensor.data]]).toEqual([dims, values]);
  });

  test.each(["NCHW", "NHWC"])("toImageData undoes fromImage in %s", async (tensorLayout) => {
    const convert = async (format) =>
      (await Tensor.fromImage(picture, { tensorLayout, tensorFormat: format })).toImageData({
        tensorLayout,
        format,
      });
    expect(await convert("RGBA")).toMatchObject(picture);
    expect([...(await convert("BGR")).data]).toEqual([10, 20, 30, 255, 50, 60, 70, 255]);
  });

  test("says what is wrong with an image", async () => {
    await expect(Tensor.fromImage({ ...picture, width: 3 })).rejects.toThrow(
      "A 3x1 picture needs 4 bytes",
    );
    await expect(Tensor.fromImage(picture, { tensorFormat: "CMYK" })).rejects.toThrow("RGB, RGBA");
    await expect(Tensor.fromImage("cat.png")).rejects.toThrow("sardonyx/image");
    expect(() => x.toImageData()).toThrow("float32[1, 2] is no RGB image");
  });
});
