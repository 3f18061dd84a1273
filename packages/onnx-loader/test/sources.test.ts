import { afterAll, describe, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { bytesOf } from "@sardonyx/core/plugin";
import { loadModel } from "@sardonyx/onnx-loader";
import {
  external,
  localFunction,
  model,
  node,
  packed,
  subgraph,
  tensor,
  tensorWith,
} from "./onnx-writer.ts";
import { expectError, f32 } from "./support.ts";

const weights = f32(Array.from({ length: 5000 }, (_, index) => index + 0.5));
const bytes = model({ initializers: [tensor("w", weights)] });

const root = mkdtempSync(join(tmpdir(), "onnx-loader-"));
function save(name, content) {
  const path = join(root, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}
const path = save("a 100%#.onnx", bytes);

/** A body that sends the model in two chunks, or only the first of them and then nothing. */
function chunked(isStalled = false) {
  return new ReadableStream({
    start(controller) {
      controller.enqueue(bytes.slice(0, 100));
      if (isStalled) return;
      controller.enqueue(bytes.slice(100));
      controller.close();
    },
  });
}

const requests = [];
const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  async fetch(request) {
    const name = decodeURIComponent(new URL(request.url).pathname);
    requests.push(name);
    if (name === "/stalled") return new Response(chunked(true));
    if (name === "/zipped") {
      return new Response(Bun.gzipSync(bytes), { headers: { "content-encoding": "gzip" } });
    }
    if (name === "/moved/model.onnx") return Response.redirect("/split/model.onnx");
    const file = Bun.file(join(root, name.replace("/moved/", "/split/")));
    return (await file.exists()) ? new Response(file) : new Response("Not found", { status: 404 });
  },
});
const served = (name) => new URL(name, server.url);
const url = served(encodeURIComponent("a 100%#.onnx"));

afterAll(() => {
  server.stop(true);
  rmSync(root, { recursive: true });
});

describe("sources", () => {
  const padded = Uint8Array.of(9, ...bytes, 9);
  const withLength = (length) =>
    new Response(chunked(), { headers: { "content-length": String(length) } });
  test.each([
    ["a Uint8Array", () => bytes],
    ["a Buffer", () => Buffer.from(bytes)],
    ["an ArrayBuffer", () => bytes.buffer],
    ["a DataView of part of a buffer", () => new DataView(padded.buffer, 1, bytes.length)],
    ["a Blob", () => new Blob([bytes])],
    ["a Response of unknown length", () => new Response(chunked())],
    ["a Response that is longer than it says", () => withLength(150)],
    ["a Response that is shorter than it says", () => withLength(2 ** 50)],
    ["a path", () => path],
    ["a relative path", () => relative(".", path)],
    ["a file URL", () => pathToFileURL(path)],
    ["an http URL", () => url],
    ["a URL in a string", () => url.href],
    ["a compressed download", () => served("zipped")],
    [
      "a data URL",
      () => `data:application/octet-stream;base64,${Buffer.from(bytes).toString("base64")}`,
    ],
    ["a blob URL", () => URL.createObjectURL(new Blob([bytes]))],
  ])("%s", async (_, source) => {
    expect((await loadModel(source())).constants.get("w")).toEqual(weights);
  });

  test.each([
    ["no such file", "LOAD_FAILED", join(root, "missing.onnx")],
    ["it is a directory", "LOAD_FAILED", root],
    ["HTTP 404", "LOAD_FAILED", served("missing.onnx")],
    ["HTTP 500", "LOAD_FAILED", new Response(null, { status: 500 })],
    [
      "cut off",
      "LOAD_FAILED",
      new Response(new ReadableStream({ pull: (body) => body.error(new Error("cut off")) })),
    ],
    ['not "s3"', "INVALID_ARGUMENT", "s3://bucket/model.onnx"],
    ["not a valid URL", "INVALID_ARGUMENT", "http://"],
    ["is empty", "INVALID_ARGUMENT", ""],
    ["not Promise", "INVALID_ARGUMENT", Promise.resolve(bytes)],
    ["not Undefined", "INVALID_ARGUMENT", undefined],
  ])("a failure says why: %s", (text, code, source) => expectError(loadModel(source), code, text));

  test("a message leaves out the query of a URL", async () => {
    const error = await loadModel(served("missing.onnx?token=secret")).catch((thrown) => thrown);
    expect(error.message).toMatch(/missing\.onnx": /);
  });

  test.each(["externalData", "onProgress", "signal"])("a wrong option %s is refused", (name) => {
    return expectError(loadModel(bytes, { [name]: { wrong: 1 } }), "INVALID_ARGUMENT", name);
  });
});

describe("memory", () => {
  const names = ["a", "bb", "ccc", "dddd"];
  const raw = (name) => tensor(name, weights);
  const listed = (name) =>
    tensorWith(name, "float32", weights.dims, packed(4, "float", weights.data));

  test.each([raw, listed])(
    "the large weights of a file are views of it, whatever their alignment",
    async (write) => {
      const content = model({
        initializers: [...names, ...names.map((name) => `${name}x`)].map(write),
      });
      const loaded = [...(await loadModel(save("views.onnx", content))).constants.values()];
      expect(loaded).toEqual(new Array(8).fill(weights));
      expect(new Set(loaded.map(({ data }) => data.buffer)).size).toBe(1);
    },
  );

  test("the caller's bytes never change, and are shared where they are aligned", async () => {
    let shared = 0;
    for (const name of names) {
      const given = model({ initializers: [raw(name)] });
      const before = given.slice();
      if ((await loadModel(given)).constants.get(name).data.buffer === given.buffer) shared++;
      expect(given).toEqual(before);
    }
    expect(shared).toBe(1);
  });
});

describe("progress and cancelling", () => {
  test.each([path, url, served("zipped")])(
    "progress rises to the size of the model (%#)",
    async (source) => {
      const reports = [];
      await loadModel(source, { onProgress: (report) => reports.push(report) });
      const counts = reports.map(({ loaded }) => loaded);
      expect(counts).toEqual(counts.toSorted((a, b) => a - b));
      expect([counts[0], reports.at(-1)]).toEqual([
        0,
        { loaded: bytes.length, total: bytes.length },
      ]);
    },
  );

  test("a signal that has fired stops the load", () => {
    return expectError(loadModel(bytes, { signal: AbortSignal.abort() }), "ABORTED", "cancelled");
  });

  test.each([() => served("stalled"), () => new Response(chunked(true))])(
    "a signal ends a stalled download",
    (source) => {
      const controller = new AbortController();
      const onProgress = ({ loaded }) => loaded > 0 && setTimeout(() => controller.abort());
      return expectError(
        loadModel(source(), { signal: controller.signal, onProgress }),
        "ABORTED",
        "cancelled",
      );
    },
  );
});

describe("external data", () => {
  const data = Uint8Array.of(0, ...bytesOf(f32([1, 2, 3])));
  const pointingAt = (location, more = {}) => {
    return model({
      initializers: [external("w", "float32", [2], { location, offset: "1", ...more })],
    });
  };
  const location = "data/w #1%.bin";
  const split = model({
    initializers: [
      external("a", "float32", [2], { location, offset: "1", length: "8" }),
      external("b", "float32", [], { location: "./data\\w #1%.bin", offset: "9" }),
    ],
  });
  const splitPath = save("split/model.onnx", split);
  const dataPath = save(`split/${location}`, data);
  const expectSplit = async (loading) =>
    expect([...(await loading).constants.values()]).toEqual([f32([1, 2]), f32([3], [])]);

  test("is found beside a path, a URL or a Response", async () => {
    await expectSplit(loadModel(splitPath));
    await expectSplit(loadModel(await fetch(served("split/model.onnx"))));
  });

  test("is fetched once, beside the URL that was given, and counts in the progress", async () => {
    let last: unknown;
    requests.length = 0;
    await expectSplit(
      loadModel(served("moved/model.onnx"), { onProgress: (report) => (last = report) }),
    );
    expect(requests.slice(2)).toEqual([`/moved/${location}`]);
    expect(last).toEqual({ loaded: split.length + data.length, total: split.length + data.length });
  });

  test.each([data, new Blob([data]), dataPath, pathToFileURL(dataPath)])(
    "can be given (%#)",
    (given) => {
      return expectSplit(
        loadModel(split, { externalData: [{ path: `./${location}`, data: given }] }),
      );
    },
  );

  test("is found in attributes, subgraphs and functions", async () => {
    const value = { fields: [[5, "bytes", external("", "uint8", [1], { location, offset: "4" })]] };
    const body = subgraph({ nodes: [node("Constant", [], ["y"], { value })] });
    const functions = [localFunction("local::F", [], ["b"], [node("Loop", [], ["b"], { body })])];
    const { nodes } = await loadModel(
      save("split/deep.onnx", model({ functions, nodes: [node("local::F", [], ["y"])] })),
    );
    expect([...nodes[0].attributes.body.constants.values()][0].data).toEqual(data.slice(4, 5));
  });

  const outside = save("outside.bin", data);
  test.each([
    "../outside.bin",
    "data/../../outside.bin",
    "..\\outside.bin",
    "%2e%2e/outside.bin",
    "%252E%252E%252Foutside.bin",
    "C:\\outside.bin",
    outside,
    pathToFileURL(outside).href,
    served("outside.bin").href,
    `//${server.url.host}/outside.bin`,
  ])("may not leave the model's folder (%#)", async (route) => {
    await expectError(
      loadModel(save("split/escape.onnx", pointingAt(route))),
      "INVALID_MODEL",
      "leaves",
    );
    requests.length = 0;
    await expectError(loadModel(served("split/escape.onnx")), "INVALID_MODEL", "leaves");
    expect(requests).toEqual(["/split/escape.onnx"]);
  });

  test("follows the links of huggingface_hub's cache, into different folders of blobs", async () => {
    mkdirSync(join(root, "snapshot"));
    symlinkSync(save("blobs/a1/1", pointingAt("w.bin")), join(root, "snapshot/model.onnx"));
    symlinkSync(save("blobs/b2/2", data), join(root, "snapshot/w.bin"));
    expect((await loadModel(join(root, "snapshot/model.onnx"))).constants.get("w")).toEqual(
      f32([1, 2]),
    );
  });

  // KServe's modelcar link leads through /proc, where the real path of a file names nothing that
  // can be opened.
  test.skipIf(process.platform !== "linux")(
    "is found behind a link to the model's folder",
    async () => {
      save("car/model.onnx", pointingAt("w.bin"));
      save("car/w.bin", data);
      symlinkSync(join(`/proc/${process.pid}/root`, root, "car"), join(root, "models"));
      expect((await loadModel(join(root, "models/model.onnx"))).constants.get("w")).toEqual(
        f32([1, 2]),
      );
    },
  );

  test("is named when it is missing or does not fit", async () => {
    const loadWith = (more, given = data) =>
      loadModel(pointingAt("w.bin", more), { externalData: [{ path: "w.bin", data: given }] });
    const pointer = Buffer.from("version https://git-lfs.github.com/spec/v1");
    await expectError(
      loadModel(pointingAt("w.bin")),
      "LOAD_FAILED",
      'externalData: [{ path: "w.bin"',
    );
    await expectError(
      loadModel(save("alone.onnx", pointingAt("w.bin"))),
      "LOAD_FAILED",
      'data file "w.bin"',
    );
    await expectError(loadModel(served("alone.onnx")), "LOAD_FAILED", 'data file "w.bin"');
    await expectError(loadWith({ offset: "9" }), "INVALID_MODEL", "needs bytes 9 to 17");
    await expectError(loadWith({ offset: "-1" }), "INVALID_MODEL", "not a count of bytes");
    await expectError(loadWith({ length: "4" }), "INVALID_MODEL", "takes 8 bytes, but it has 4");
    await expectError(loadWith({ offset: "4096" }, pointer), "INVALID_MODEL", "Git LFS pointer");
  });
});
