import { afterAll, describe, expect, test } from "bun:test";
import {
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { compareValues } from "@sardonyx/core/diff";
import { InferenceSession, loadModel } from "sardonyx";
import * as ort from "sardonyx/ort";
import { missingAddon } from "../packages/backend-native/test/builds.ts";
import { external, failureOf, info, ints, model, node, noise, runOnce } from "./helpers/files.ts";
import { CASES, filesOf } from "./helpers/large-weights.ts";

const FAST = missingAddon ? ["wasm"] : ["wasm", "native"];
const MEBIBYTE = 2 ** 20;
const root = mkdtempSync(join(tmpdir(), "sardonyx-weights-"));
afterAll(() => rmSync(root, { recursive: true }));

function save(bytes, data?) {
  const path = join(mkdtempSync(join(root, "model-")), "model.onnx");
  writeFileSync(path, bytes);
  if (data) writeFileSync(join(dirname(path), "weights.bin"), data);
  return path;
}

function spoil(path) {
  for (const name of readdirSync(dirname(path))) {
    writeFileSync(join(dirname(path), name), "something else");
  }
}

/** Notes the length of each read. */
class WatchedBlob extends Blob {
  reads = [];
  onRead = () => {};

  slice(start, end) {
    this.reads.push(end - start);
    this.onRead();
    return super.slice(start, end);
  }

  get bytesRead() {
    return this.reads.reduce((sum, length) => sum + length, 0);
  }
}

/**
 * The same backend with all of the model in memory runs the same commands, so not a bit may differ.
 */
async function answersOf(source, feeds, backends) {
  await using session = await InferenceSession.create(source, { backends });
  const answers = [];
  for (const given of feeds) answers.push(await session.run(given));
  return answers;
}

describe.each(Object.keys(CASES))("%s", (name) => {
  test("gives the same answers from any source, which is not needed after create", async () => {
    const parts = CASES[name]();
    const { embedded, graph, data } = filesOf(parts);
    const reference = await answersOf(await loadModel(embedded), parts.feeds, ["cpu"]);
    for (const backends of [...FAST, "cpu"].map((backend) => [backend])) {
      const expected = await answersOf(await loadModel(embedded), parts.feeds, backends);
      for (const [index, { y }] of reference.entries()) {
        const largest = y.data.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
        expect(
          compareValues(expected[index].y, y, { rtol: 0, atol: 1e-4 * largest }),
        ).toBeUndefined();
      }
      for (const source of [save(embedded), save(graph, data), new WatchedBlob([embedded])]) {
        await using session = await InferenceSession.create(source, { backends });
        if (source instanceof Blob) {
          source.onRead = () => expect.unreachable("the Blob was read after create");
        } else spoil(source);
        for (const [index, feeds] of parts.feeds.entries()) {
          expect(
            compareValues((await session.run(feeds)).y, expected[index].y, { rtol: 0, atol: 0 }),
          ).toBeUndefined();
        }
      }
    }
  });
});

/** 13 MB in three matrices. */
const CHAIN = {
  nodes: ["x", "a", "b"].map((input, index) =>
    node("MatMul", [input, `w${index}`], [["a", "b", "y"][index]]),
  ),
  weights: Object.fromEntries(
    [0, 1, 2].map((index) => [`w${index}`, noise([1050, 1050], index + 1)]),
  ),
  feeds: [{ x: noise([1, 1050]) }],
};
const chain = filesOf(CHAIN);
const [feeds] = CHAIN.feeds;
const expected = await runOnce(chain.embedded, feeds);

describe("a source", () => {
  test("that is a Blob is read once, in pieces", async () => {
    const blob = new WatchedBlob([chain.embedded]);
    expect(await runOnce(blob, feeds)).toEqual(expected);
    expect(Math.max(...blob.reads)).toBeLessThanOrEqual(2 * MEBIBYTE);
    expect(blob.bytesRead / blob.size).toBeCloseTo(1, 1);
  });

  test("may be a download, with or without a cache", async () => {
    const files = {
      "/embedded.onnx": chain.embedded,
      "/model.onnx": chain.graph,
      "/weights.bin": chain.data,
    };
    using server = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: ({ url }) => new Response(files[new URL(url).pathname]),
    });
    for (const cache of [false, join(root, "cache")]) {
      for (const name of ["embedded.onnx", "model.onnx"]) {
        expect(await runOnce(new URL(name, server.url), feeds, { cache })).toEqual(expected);
      }
    }
    expect(await runOnce(new Response(chain.embedded), feeds)).toEqual(expected);
  });

  test("may be a download where there is no temporary folder", async () => {
    const { TMPDIR } = process.env;
    process.env.TMPDIR = join(root, "absent");
    try {
      expect(await runOnce(new Response(chain.embedded), feeds)).toEqual(expected);
    } finally {
      if (TMPDIR === undefined) delete process.env.TMPDIR;
      else process.env.TMPDIR = TMPDIR;
    }
  });

  test("may be a file's Blob, or a slice of one", async () => {
    expect(await runOnce(Bun.file(save(chain.embedded)), feeds)).toEqual(expected);
    const padded = Bun.file(save(Buffer.concat([new Uint8Array(3), chain.embedded])));
    expect(await runOnce(padded.slice(3), feeds)).toEqual(expected);
  });

  test("serves sardonyx/ort", async () => {
    const session = await ort.InferenceSession.create(save(chain.graph, chain.data));
    const { y } = await session.run({ x: new ort.Tensor("float32", feeds.x.data, feeds.x.dims) });
    expect(y.data).toEqual(expected.y.data);
    await session.release();
  });

  test("reports progress as its weights are read, up to its size", async () => {
    const reports = [];
    await runOnce(save(chain.embedded), feeds, {
      onProgress: (progress) => reports.push(progress),
    });
    const amounts = reports.map(({ loaded }) => loaded);
    expect(amounts).toEqual(amounts.toSorted((a, b) => a - b));
    expect(amounts.some((loaded) => Math.abs(loaded / chain.embedded.length - 0.5) < 0.2)).toBe(
      true,
    );
    expect(reports.at(-1)).toEqual({ loaded: chain.embedded.length, total: chain.embedded.length });
  });

  test("that is cut short gets the message that loadModel gives", async () => {
    for (const path of [
      save(chain.embedded.subarray(0, 5e6)),
      save(chain.graph, chain.data.subarray(0, 5e6)),
    ]) {
      const failure = await failureOf(InferenceSession.create(path));
      expect(failure).toMatch(/^INVALID_MODEL: .*truncated/);
      expect(failure).toBe(await failureOf(loadModel(path)));
    }
  });

  test.skipIf(!existsSync("/proc/self/fd"))(
    "is closed with its session, and when create fails",
    async () => {
      const path = save(chain.embedded);
      const targetOf = (link) => (existsSync(link) ? readlinkSync(link) : undefined);
      const isOpen = () =>
        readdirSync("/proc/self/fd").some((fd) => targetOf(`/proc/self/fd/${fd}`) === path);
      const session = await InferenceSession.create(path);
      expect(isOpen()).toBe(true);
      await session.release();
      expect(isOpen()).toBe(false);
      await failureOf(InferenceSession.create(path, { outputs: ["absent"] }));
      expect(isOpen()).toBe(false);
    },
  );

  test("is not needed by a model from loadModel", async () => {
    const path = save(chain.embedded);
    const loaded = await loadModel(path);
    spoil(path);
    expect(await runOnce(loaded, feeds)).toEqual(expected);
    expect(loaded.constants.get("w0")).toEqual(CHAIN.weights.w0);
  });
});

describe("feeding an initializer, which needs the other weights again,", () => {
  const { embedded } = filesOf({ ...CHAIN, feedable: ["w1"] });
  const overriding = { ...feeds, w1: CHAIN.weights.w0 };
  const expectRightAnswers = async (session) => {
    await using inMemory = await InferenceSession.create(embedded);
    for (const given of [overriding, feeds]) {
      expect(await session.run(given)).toEqual(await inMemory.run(given));
    }
  };
  const replace = (path) => renameSync(save(chain.graph), path);

  test.each([
    ["was deleted", rmSync],
    ["was replaced", replace],
  ])("works after the file %s", async (_, change) => {
    const path = save(embedded);
    await using session = await InferenceSession.create(path);
    change(path);
    await expectRightAnswers(session);
  });

  test("works from a Blob", async () => {
    await using session = await InferenceSession.create(new Blob([embedded]));
    await expectRightAnswers(session);
  });

  test.each([
    ["path", (path) => path],
    ["Blob", (path) => Bun.file(path)],
  ])(
    "is an error after a write into the file of a %s, and other runs go on",
    async (_, sourceOf) => {
      const path = save(embedded);
      await using session = await InferenceSession.create(sourceOf(path));
      writeFileSync(path, new Uint8Array(embedded.length));
      expect(await failureOf(session.run(overriding))).toMatch(
        /^LOAD_FAILED: Cannot read the model.*it has changed/,
      );
      expect(await session.run(feeds)).toEqual(expected);
    },
  );
});

describe.each(FAST)("on %s", (backend) => {
  const backends = [backend];

  test("create stops reading when it is cancelled", async () => {
    const controller = new AbortController();
    const blob = new WatchedBlob([chain.embedded]);
    blob.onRead = () => blob.bytesRead > MEBIBYTE && controller.abort();
    const failure = await failureOf(
      InferenceSession.create(blob, { backends, signal: controller.signal }),
    );
    expect(failure).toStartWith("ABORTED");
    expect(blob.bytesRead).toBeLessThan(blob.size / 2);
  });

  test("a limit refuses the weights before they are read, and gives both sizes", async () => {
    const blob = new WatchedBlob([chain.embedded]);
    expect(
      await failureOf(InferenceSession.create(blob, { backends, memoryLimit: 10 * MEBIBYTE })),
    ).toMatch(
      /^OUT_OF_MEMORY: The weights need 12\.\d+ MiB\. Option "memoryLimit" allows 10 MiB\.$/,
    );
    expect(blob.bytesRead).toBeLessThan(MEBIBYTE / 4);
  });

  test("a limit also refuses a filter that is kept for a second form before it is read", async () => {
    const blob = new WatchedBlob([
      filesOf(CASES["few filters, which wide images need as they are"]()).embedded,
    ]);
    const creating = InferenceSession.create(blob, { backends, memoryLimit: MEBIBYTE / 2 });
    expect(await failureOf(creating)).toStartWith("OUT_OF_MEMORY: The weights need");
    expect(blob.bytesRead).toBeLessThan(MEBIBYTE / 4);
  });

  test("a limit refuses external data before it is downloaded", async () => {
    const asked = [];
    const fetch = async (url) => asked.push(url) && new Response(chain.graph);
    const creating = InferenceSession.create("http://127.0.0.1/model.onnx", {
      backends,
      fetch,
      memoryLimit: MEBIBYTE,
    });
    expect(await failureOf(creating)).toMatch(
      /^OUT_OF_MEMORY: The weights need 12\.\d+ MiB.* 1 MiB/,
    );
    expect(asked).toEqual(["http://127.0.0.1/model.onnx"]);
  });

  test("a run for fewer outputs shares the packed weights", async () => {
    const path = save(filesOf({ ...CHAIN, outputs: ["a", "y"] }).embedded);
    await using session = await InferenceSession.create(path, { backends });
    spoil(path);
    const { a } = await session.run(feeds, { outputs: ["a"] });
    expect(a).toEqual((await session.run(feeds)).a);
  });
});

/**
 * A model that looks up one row in each of some tables, which are zeros but for their last element.
 */
function saveTables(count, rows) {
  const tableBytes = 4 * rows * 1024;
  const names = Array.from({ length: count }, (_, index) => `w${index}`);
  const path = save(
    model({
      inputs: [info("x", "int64", [1])],
      nodes: [
        ...names.map((name) => node("Gather", [name, "x"], [`${name}row`])),
        node(
          "Concat",
          names.map((name) => `${name}row`),
          ["y"],
          { axis: 0 },
        ),
      ],
      initializers: names.map((name, index) =>
        external(name, "float32", [rows, 1024], {
          location: "weights.bin",
          offset: String(index * tableBytes),
        }),
      ),
    }),
  );
  const file = openSync(join(dirname(path), "weights.bin"), "w");
  for (const index of names.keys()) {
    writeSync(file, Float32Array.of(index + 1), 0, 4, (index + 1) * tableBytes - 4);
  }
  closeSync(file);
  return path;
}

// The files have holes, which Windows would fill.
describe.skipIf(process.platform === "win32")("large weights", () => {
  test("beyond 4 GB are refused by wasm, with both sizes", async () => {
    const creating = InferenceSession.create(saveTables(5, 2 ** 18), { backends: ["wasm"] });
    expect(await failureOf(creating)).toMatch(
      /^OUT_OF_MEMORY: The weights need 5 GiB\. .* ends at 4 GiB/,
    );
  });

  test.skipIf(missingAddon)("lie in banks on native, which go with their session", async () => {
    const path = saveTables(3, 2 ** 15);
    for (let round = 0; round < 2; round++) {
      const session = await InferenceSession.create(path, { backends: ["native"] });
      const { y } = await session.run({ x: ints([-1]) });
      expect([...y.data].filter(Boolean)).toEqual([1, 2, 3]);
      const held = process.memoryUsage.rss();
      await session.release();
      expect(held - process.memoryUsage.rss()).toBeGreaterThan(300 * MEBIBYTE);
    }
  });
});
