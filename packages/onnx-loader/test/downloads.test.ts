import { describe, expect, test } from "bun:test";
import { loadFile, loadModel } from "@sardonyx/onnx-loader";
import { openModel } from "@sardonyx/onnx-loader/internal";
import { readFiles } from "@sardonyx/onnx-loader/proto";
import { file, hangUp, redirect, sample, splitSample, startServer, status } from "./loopback.ts";
import { external, model } from "./onnx-writer.ts";
import { expectError } from "./support.ts";

const hub = await startServer();
const stranger = await startServer();
const { weights, bytes } = sample();
const split = splitSample();

const headers = { Authorization: "Bearer secret", "X-Api-Key": "secret" };
const weightsOf = async (loading) => (await loading).constants.get("w");
const secretsSeen = (server, path) =>
  server
    .requestsFor(path)
    .map(({ headers }) => Object.values(headers).filter((text) => /secret/.test(text)).length);
const rangesOf = (path) => hub.requestsFor(path).map(({ headers }) => headers.range);

describe("headers", () => {
  test.each([
    ["record", headers],
    ["Headers", new Headers(headers)],
    ["pairs", Object.entries(headers)],
  ])("reach the model and its data, as %s", async (form, headers) => {
    hub.route(`/${form}/w.bin`, file(split.data));
    const url = hub.route(`/${form}/model.onnx`, file(split.bytes));
    expect(await weightsOf(loadModel(url, { headers }))).toEqual(split.weights);
    expect([secretsSeen(hub, `/${form}/model.onnx`), secretsSeen(hub, `/${form}/w.bin`)]).toEqual([
      [2],
      [2],
    ]);
  });

  test("follow a redirect within the origin, and none beyond it, even one that comes back", async () => {
    const away = stranger.route("/away", redirect(hub.route("/back", file(bytes))));
    hub.route("/within", redirect(away));
    expect(
      await weightsOf(loadModel(hub.route("/start", redirect("/within")), { headers })),
    ).toEqual(weights);
    const seen = [
      secretsSeen(hub, "/within"),
      secretsSeen(stranger, "/away"),
      secretsSeen(hub, "/back"),
    ];
    expect(seen).toEqual([[2], [0], [0]]);
  });

  test("do not go to data that is given at another origin", async () => {
    const externalData = [{ path: "w.bin", data: stranger.route("/given.bin", file(split.data)) }];
    await loadModel(hub.route("/given.onnx", file(split.bytes)), { headers, externalData });
    expect(secretsSeen(stranger, "/given.bin")).toEqual([0]);
  });

  test("go to the data of a model that is given as bytes", async () => {
    const externalData = [{ path: "w.bin", data: hub.route("/of-bytes.bin", file(split.data)) }];
    await loadModel(split.bytes, { headers, externalData });
    expect(secretsSeen(hub, "/of-bytes.bin")).toEqual([2]);
  });

  test.each([
    ["loaded", loadModel],
    ["streamed", (source, options) => openModel(source, options, async () => {})],
  ])(
    "go to the first URL of externalData, whatever the order of the weights: %s",
    async (name, load) => {
      const initializers = ["theirs", "ours"].map((location) =>
        external(location, "float32", [2], { location }),
      );
      const path = `/order-${name}`;
      const externalData = [
        { path: "ours", data: hub.route(path, file(split.data)) },
        { path: "theirs", data: stranger.route(path, file(split.data)) },
      ];
      await load(model({ initializers }), { headers, externalData });
      expect([secretsSeen(hub, path), secretsSeen(stranger, path)]).toEqual([[2], [0]]);
    },
  );

  test("are refused for files of equal rank at two origins", async () => {
    const sources = { cfg: `${stranger.origin}/a.cfg`, weights: `${hub.origin}/a.weights` };
    await expectError(readFiles(sources, { headers }), "INVALID_ARGUMENT", "one origin");
    expect(stranger.requestsFor("/a.cfg")).toEqual([]);
  });

  test.each([
    ["/circle", "/circle"],
    ["/local", import.meta.url],
  ])("a redirect that leads nowhere is an error: %s", (path, target) => {
    return expectError(
      loadModel(hub.route(path, redirect(target)), { headers }),
      "LOAD_FAILED",
      "its redirects",
    );
  });
});

describe("fetch", () => {
  test("makes every request, and gets the headers", async () => {
    const calls = [];
    const fetch = async (url, init) => {
      calls.push([url, init.headers.authorization]);
      return new Response(url.endsWith(".onnx") ? split.bytes : split.data);
    };
    expect(await weightsOf(loadModel(`${hub.origin}/own/m.onnx`, { fetch, headers }))).toEqual(
      split.weights,
    );
    expect(calls).toEqual(
      ["m.onnx", "w.bin"].map((name) => [`${hub.origin}/own/${name}`, "Bearer secret"]),
    );
    expect(hub.requestsFor("/own/m.onnx")).toEqual([]);
  });

  test("must give a Response", () => {
    return expectError(
      loadModel(hub.origin, { fetch: async () => {} }),
      "LOAD_FAILED",
      "gave no Response",
    );
  });
});

describe("messages", () => {
  test.each([
    ["headers", { headers: { authorization: "sec\nret" } }],
    ["headers", { headers: "secret" }],
    ["fetch", { fetch: "secret" }],
    ["cache", { cache: 1 }],
    ["cache", { cache: "" }],
  ])("a wrong option %s is refused, and not quoted", async (name, options) => {
    const error = await loadModel(bytes, options).catch((thrown) => thrown);
    expect([error.code, error.message.includes(name), /sec/.test(error.message)]).toEqual([
      "INVALID_ARGUMENT",
      true,
      false,
    ]);
  });

  test.each(["me:secret@127.0.0.1:99999/m.onnx?token=secret", "me:sec/ret@127.0.0.1:99999/m.onnx"])(
    "a URL that is not valid loses its password and query: %s",
    (rest) =>
      expectError(
        loadModel(`http://${rest}`),
        "INVALID_ARGUMENT",
        '"http://127.0.0.1:99999/m.onnx"',
      ),
  );

  test("a URL that the host quotes loses its password and query", async () => {
    const fetch = (url) =>
      Promise.reject(new TypeError(`error sending request for url (${url}): refused`));
    const url = `${hub.origin.replace("//", "//me:secret@")}/m.onnx?token=secret`;
    await expectError(
      loadModel(url, { fetch }),
      "LOAD_FAILED",
      `url (${hub.origin}/m.onnx): refused`,
    );
  });
});

describe("external data", () => {
  test("keeps the query, and is sought beside the URL that was asked for", async () => {
    hub.route("/repo/w.bin", redirect(stranger.route("/blobs/2", file(split.data))));
    const url = hub.route(
      "/repo/model.onnx",
      redirect(`${stranger.route("/blobs/1", file(split.bytes))}?signed`),
    );
    expect(await weightsOf(loadModel(`${url}?revision=a%2Fb#part`))).toEqual(split.weights);
    expect(hub.requestsFor("/repo/w.bin").map(({ search }) => search)).toEqual(["?revision=a%2Fb"]);
  });

  test("of a Response that was redirected gets no secret, and the error says what to pass", async () => {
    const url = hub.route(
      "/fetched.onnx",
      redirect(`${stranger.route("/cdn/1", file(split.bytes))}?signed`),
    );
    await expectError(
      loadModel(await fetch(url), { headers }),
      "LOAD_FAILED",
      'pass the URL and option "headers"',
    );
    expect(secretsSeen(stranger, "/cdn/w.bin")).toEqual([0]);
    expect(stranger.requestsFor("/cdn/w.bin")[0].search).toBe("");
  });

  test("of a Response without a URL cannot be found", () => {
    return expectError(
      loadModel(new Response(split.bytes)),
      "LOAD_FAILED",
      'its URL and "headers"',
    );
  });
});

describe.concurrent("a busy server", () => {
  test("is asked again", async () => {
    const url = hub.route("/busy", status(429), status(503), file(bytes));
    expect(await loadFile(url)).toEqual(bytes);
  });

  test("is left alone for as long as it asks", async () => {
    await loadFile(hub.route("/wait", status(429, { "retry-after": "1" }), file(bytes)));
    const [first, second] = hub.requestsFor("/wait");
    expect(second.time - first.time).toBeGreaterThan(950);
  });

  test("is asked five times at most", async () => {
    await expectError(loadFile(hub.route("/down", status(500))), "LOAD_FAILED", "HTTP 500");
    expect(hub.requestsFor("/down")).toHaveLength(5);
  });

  test.each([
    ["/seconds", "3600"],
    ["/date", new Date(Date.now() + 3_600_000).toUTCString()],
  ])("is not waited for if it asks for long: %s", async (path, wait) => {
    await expectError(
      loadFile(hub.route(path, status(429, { "retry-after": wait }))),
      "LOAD_FAILED",
      "again in 3",
    );
    expect(hub.requestsFor(path)).toHaveLength(1);
  });

  test("is not waited for after the signal", async () => {
    const url = hub.route("/cancelled", status(503, { "retry-after": "60" }));
    await expectError(loadFile(url, { signal: AbortSignal.timeout(200) }), "ABORTED", "cancelled");
  });

  test("is not one that refuses", async () => {
    await expectError(loadFile(hub.route("/private", status(401))), "LOAD_FAILED", "needs a login");
    expect(hub.requestsFor("/private")).toHaveLength(1);
  });
});

describe.concurrent("a download that breaks", () => {
  const broken = (options) => file(bytes, { cutAfter: 30_000, ...options });

  test("is resumed by range, as often as it gains, and its progress only rises", async () => {
    const reports = [];
    const url = hub.route("/flaky", ...new Array(6).fill(broken()), file(bytes));
    expect(await loadFile(url, { onProgress: (report) => reports.push(report) })).toEqual(bytes);
    expect(rangesOf("/flaky").slice(0, 3)).toEqual([undefined, "bytes=30000-", "bytes=60000-"]);
    const counts = reports.map(({ loaded }) => loaded);
    expect(counts).toEqual(counts.toSorted((a, b) => a - b));
    expect(reports.at(-1)).toEqual({ loaded: bytes.length, total: bytes.length });
  });

  test("asks the first URL again, since a signed target may have expired", async () => {
    const targets = [
      stranger.route("/signed/1", broken(), status(403)),
      stranger.route("/signed/2", file(bytes)),
    ];
    expect(await loadFile(hub.route("/signing", ...targets.map(redirect)), { headers })).toEqual(
      bytes,
    );
    expect(stranger.requestsFor("/signed/2")[0].headers.range).toBe("bytes=30000-");
    expect(secretsSeen(stranger, "/signed/2")).toEqual([0]);
  });

  const chunked = (request, response) =>
    response
      .writeHead(200, { etag: '"1"' })
      .write(bytes.subarray(0, 30_000), () => setTimeout(hangUp, 50, request));
  const dated = { headers: { etag: 'W/"1"', "last-modified": new Date(0).toUTCString() } };
  test.each([
    ["/by-date", broken(dated), file(bytes, dated)],
    ["/no-ranges", broken(), file(bytes, { hasRanges: false })],
    ["/short-ranges", broken(), file(bytes, { mostBytes: 100_000 })],
    ["/chunked-then-short", chunked, file(bytes, { mostBytes: 100_000 })],
    ["/outage", broken(), hangUp, status(503), file(bytes)],
  ])("is completed: %s", async (path, ...handlers) => {
    expect(await loadFile(hub.route(path, ...handlers))).toEqual(bytes);
  });

  test("is not joined to another version", async () => {
    const url = hub.route(
      "/changed",
      broken(),
      file(sample(1).bytes, { headers: { etag: '"2"' } }),
    );
    await expectError(loadFile(url), "LOAD_FAILED", "no longer has the rest");
  });

  test.each([
    ["/unversioned", {}],
    ["/weak", { etag: 'W/"1"' }],
  ])("is not resumed if versions cannot be told apart: %s", async (path, headers) => {
    await expectError(
      loadFile(hub.route(path, broken({ headers }), file(bytes))),
      "LOAD_FAILED",
      "Cannot read",
    );
    expect(hub.requestsFor(path)).toHaveLength(1);
  });

  test("is given up if it gains nothing", async () => {
    await expectError(
      loadFile(hub.route("/stuck", broken(), broken({ cutAfter: 0 }))),
      "LOAD_FAILED",
      "Cannot read",
    );
    expect(hub.requestsFor("/stuck")).toHaveLength(5);
  });
});
