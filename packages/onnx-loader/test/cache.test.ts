import { afterAll, expect, test } from "bun:test";
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadFile, loadModel } from "@sardonyx/onnx-loader";
import { file, hangUp, redirect, sample, splitSample, startServer, status } from "./loopback.ts";
import { expectError } from "./support.ts";

const hub = await startServer();
const cdn = await startServer();
const { bytes } = sample();
const newer = sample(1).bytes;
const newerFile = (options) => file(newer, { headers: { etag: '"2"' }, ...options });

const root = mkdtempSync(join(tmpdir(), "sardonyx-cache-"));
afterAll(() => rmSync(root, { recursive: true }));

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const newFolder = () => mkdtempSync(join(root, "cache-"));
const pathsIn = (folder) =>
  [...new Bun.Glob("**").scanSync(folder)].map((path) => path.replaceAll("\\", "/")).sort();
const entryPaths = (url, data) =>
  [sha256(data), "entry.json"].map((name) => `downloads-v1/${sha256(url)}/${name}`).sort();
const statusesOf = (server, path) =>
  server.requestsFor(path).map(({ response }) => response.statusCode);

/** Loads a URL in another process. */
function spawnLoad(url, cache, env = {}) {
  const script = `const { loadFile } = await import("@sardonyx/onnx-loader");
    await loadFile(${JSON.stringify(url)}, { cache: ${JSON.stringify(cache)}, onProgress: (p) => p.loaded && console.log() });`;
  const conditions = import.meta.resolve("@sardonyx/core").endsWith(".ts")
    ? ["--conditions=@sardonyx/source"]
    : [];
  const options = { cwd: import.meta.dirname, env: { ...process.env, ...env }, stdout: "pipe" };
  return Bun.spawn([process.execPath, ...conditions, "-e", script], options);
}

test("the folder is as the docs say, and holds no secret", async () => {
  const cache = newFolder();
  const plain = hub.route("/layout.onnx", file(bytes));
  const url = `${plain}?token=secret`;
  expect(await loadFile(url, { cache, headers: { authorization: "secret" } })).toEqual(bytes);
  expect(pathsIn(cache)).toEqual(entryPaths(url, bytes));
  const folder = join(cache, "downloads-v1", sha256(url));
  const record = JSON.parse(readFileSync(join(folder, "entry.json"), "utf8"));
  expect(record).toEqual({ url: plain, version: '"1"', sha256: sha256(bytes), size: bytes.length });
  if (process.platform !== "win32") expect(statSync(folder).mode & 0o077).toBe(0);
});

test.each([
  ["/tagged", { etag: '"1"' }],
  ["/dated", { "last-modified": new Date(0).toUTCString() }],
])(
  "a current copy is not downloaded again, and counts once in the progress: %s",
  async (path, headers) => {
    const cache = newFolder();
    const url = hub.route(path, redirect(cdn.route(path, file(bytes, { headers }))));
    for (let visit = 0; visit < 2; visit++) {
      let last: unknown;
      expect(await loadFile(url, { cache, onProgress: (report) => (last = report) })).toEqual(
        bytes,
      );
      expect(last).toEqual({ loaded: bytes.length, total: bytes.length });
    }
    expect(statusesOf(cdn, path)).toEqual([200, 304]);
  },
);

test.each([
  ["/changed", file(bytes), newerFile()],
  ["/unversioned", file(bytes, { headers: {} }), file(newer, { headers: {} })],
])("a newer file replaces the copy: %s", async (path, ...handlers) => {
  const cache = newFolder();
  const url = hub.route(path, ...handlers);
  expect([await loadFile(url, { cache }), await loadFile(url, { cache })]).toEqual([bytes, newer]);
  expect(pathsIn(cache)).toEqual(entryPaths(url, newer));
});

test("queries tell files apart", async () => {
  const cache = newFolder();
  const url = hub.route("/revisions", file(bytes), file(newer));
  expect([await loadFile(`${url}?a`, { cache }), await loadFile(`${url}?b`, { cache })]).toEqual([
    bytes,
    newer,
  ]);
});

test.each([
  ["offline", hangUp],
  ["busy", status(429, { "retry-after": "30" })],
  ["failing", status(500)],
  ["behind-a-portal", status(200, { "content-type": "text/html" })],
])("a model and its data load from their copies if the server is %s", async (state, handler) => {
  const cache = newFolder();
  const split = splitSample();
  hub.route(`/${state}/w.bin`, file(split.data), handler);
  const url = hub.route(`/${state}/model.onnx`, file(split.bytes), handler);
  await loadModel(url, { cache });
  expect((await loadModel(url, { cache })).constants.get("w")).toEqual(split.weights);
});

test("a copy stands in for a server that never answers", async () => {
  const cache = newFolder();
  const url = hub.route("/silent", file(bytes), () => {});
  await loadFile(url, { cache });
  await expectError(
    loadFile(url, { cache, signal: AbortSignal.timeout(50) }),
    "ABORTED",
    "cancelled",
  );
  expect(await loadFile(url, { cache })).toEqual(bytes);
});

test.each([401, 404])("a copy does not stand in for a server that answers %d", async (code) => {
  const cache = newFolder();
  const url = hub.route(`/refused-${code}`, file(bytes), status(code));
  await loadFile(url, { cache });
  await expectError(loadFile(url, { cache }), "LOAD_FAILED", `HTTP ${code}`);
});

test("a download that is cancelled leaves the older copy", async () => {
  const cache = newFolder();
  const url = hub.route("/cancelled", file(bytes), newerFile({ cutAfter: 1000, cut() {} }));
  await loadFile(url, { cache });
  const controller = new AbortController();
  const onProgress = ({ loaded }) => loaded > 0 && setTimeout(() => controller.abort());
  await expectError(
    loadFile(url, { cache, signal: controller.signal, onProgress }),
    "ABORTED",
    "cancelled",
  );
  expect(pathsIn(cache)).toEqual(entryPaths(url, bytes));
});

test("a download that is killed leaves no entry, and its remains go in time", async () => {
  const cache = newFolder();
  const url = hub.route("/killed", file(bytes, { cutAfter: 1000, cut() {} }), hangUp);
  const child = spawnLoad(url, cache);
  await child.stdout.getReader().read();
  child.kill("SIGKILL");
  await child.exited;
  expect(pathsIn(cache)).toEqual([expect.stringMatching(/\.partial$/)]);
  await expectError(loadFile(url, { cache }), "LOAD_FAILED", "Cannot read");

  utimesSync(join(cache, pathsIn(cache)[0]), 0, 0);
  expect(await loadFile(hub.route("/killed", file(bytes)), { cache })).toEqual(bytes);
  expect(pathsIn(cache)).toEqual(entryPaths(url, bytes));
});

test.each([
  ["one version", bytes, '"1"'],
  ["two versions", newer, '"2"'],
])("two downloads at once leave a whole entry: %s", async (name, other, etag) => {
  const cache = newFolder();
  const endings = [];
  const cut = (_request, response, body) => {
    endings.push(() => response.end(body.subarray(1000)));
    if (endings.length === 2) for (const end of endings) end();
  };
  const halting = (data, headers) => file(data, { headers, cutAfter: 1000, cut });
  const url = hub.route(
    `/${name.replace(" ", "-")}`,
    halting(bytes),
    halting(other, { etag }),
    hangUp,
  );
  const results = await Promise.all([loadFile(url, { cache }), loadFile(url, { cache })]);
  expect(results.map(sha256).sort()).toEqual([bytes, other].map(sha256).sort());
  expect([bytes, other].map(sha256)).toContain(sha256(await loadFile(url, { cache })));
  expect(pathsIn(cache).filter((path) => path.endsWith(".partial"))).toEqual([]);
});

test.each([
  ["a short copy", (folder) => truncateSync(join(folder, sha256(bytes)), 10)],
  ["no copy", (folder) => rmSync(join(folder, sha256(bytes)))],
  ["an empty record", (folder) => writeFileSync(join(folder, "entry.json"), "")],
  ["a record of null", (folder) => writeFileSync(join(folder, "entry.json"), "null")],
])("an entry with %s is downloaded again", async (_, damage) => {
  const cache = newFolder();
  const url = hub.route("/damaged", file(bytes));
  await loadFile(url, { cache });
  damage(join(cache, "downloads-v1", sha256(url)));
  expect(await loadFile(url, { cache })).toEqual(bytes);
  expect(pathsIn(cache)).toEqual(entryPaths(url, bytes));
});

test("a download replaces a copy that has its name and size, but other bytes", async () => {
  const cache = newFolder();
  const url = hub.route("/spoilt", file(bytes, { headers: {} }));
  await loadFile(url, { cache });
  writeFileSync(
    join(cache, "downloads-v1", sha256(url), sha256(bytes)),
    new Uint8Array(bytes.length),
  );
  expect(await loadFile(url, { cache })).toEqual(bytes);
});

test("the default folder is used only if it is asked for", async () => {
  const env = { SARDONYX_CACHE: "", XDG_CACHE_HOME: newFolder() };
  const folder = join(env.XDG_CACHE_HOME, "sardonyx");
  const url = hub.route("/default", file(bytes));
  expect([await spawnLoad(url, undefined, env).exited, existsSync(folder)]).toEqual([0, false]);
  expect(await spawnLoad(url, true, env).exited).toBe(0);
  expect(pathsIn(folder)).toEqual(entryPaths(url, bytes));
});

test("a folder that cannot be written is an error if it was named, and is skipped if it is the default", async () => {
  const blocked = join(newFolder(), "file");
  writeFileSync(blocked, "");
  const url = hub.route("/unwritable", file(bytes));
  await expectError(
    loadFile(url, { cache: blocked }),
    "LOAD_FAILED",
    "the cache cannot be written",
  );
  expect(await spawnLoad(url, true, { SARDONYX_CACHE: blocked }).exited).toBe(0);
});
