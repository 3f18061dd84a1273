import { afterAll, expect, test } from "bun:test";
import { Tensor } from "@sardonyx/core";
import { connect } from "@sardonyx/server/client";
import { echo, floats, NEGATE, serve } from "./support.ts";

const listeners = [];
afterAll(() => Promise.all(listeners.map((listener) => listener.stop(true))));

function listen(fetch) {
  listeners.push(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch }));
  return listeners.at(-1).url;
}

async function remote(parts, options?) {
  const served = await serve(parts, options);
  return { ...served, url: listen(served.server.fetch) };
}

/** Another maker's server, whose model has the one output "y". */
function stranger(answer) {
  const metadata = { inputs: [], outputs: [{ name: "y", datatype: "INT64", shape: [-1] }] };
  return connect(
    listen(({ method }) => (method === "GET" ? Response.json(metadata) : answer())),
    "m",
  );
}

test("it describes the model as a session does", async () => {
  const { inputs, outputs } = await connect((await remote(NEGATE)).url, "m", { version: "1" });
  expect(inputs).toEqual([{ name: "x", type: "float32", dims: ["?", "?"] }]);
  expect(outputs).toMatchObject([{ name: "y", type: "float32" }]);
});

test.each([
  new Tensor("float32", [1.5, Number.POSITIVE_INFINITY, -0], [3, 1]),
  new Tensor("float32", new Float32Array(300_000).fill(2)),
  new Tensor("float16", [0.5, 2]),
  new Tensor("int64", [2n ** 63n - 1n], []),
  new Tensor("bool", [true, false]),
  new Tensor("string", ["é", ""]),
  new Tensor("uint8", [], [0, 2]),
])("a tensor comes back as it went, case %#", async (x) => {
  const session = await connect((await remote(echo(x.type))).url, "m");
  expect(await session.run({ x })).toEqual({ y: x });
});

test("it sends its headers, takes plain feeds, and asks only for the named outputs", async () => {
  const parts = { ...NEGATE, nodes: ["a = Neg(x)", "b = Abs(x)"], outputs: ["a", "b"] };
  const { url } = await remote(parts, { token: "secret" });
  await expect(connect(url, "m")).rejects.toMatchObject({
    code: "LOAD_FAILED",
    message: expect.stringContaining("401"),
  });
  const token = { authorization: "Bearer secret" };
  const x = { type: "float32", data: [-2], dims: [1, 1] };
  for (const headers of [token, new Headers(token), Object.entries(token)]) {
    const session = await connect(url, "m", { headers });
    expect(await session.run({ x }, { outputs: ["b"] })).toEqual({ b: floats([2], [1, 1]) });
  }
});

test("a refusal has the server's cause, and the next run works", async () => {
  const { url } = await remote(NEGATE);
  await expect(connect(url, "other")).rejects.toThrow('404: There is no model "other"');
  const session = await connect(url, "m");
  const refusal = {
    code: "INVALID_FEED",
    message: expect.stringContaining("must be float32[batch, width]"),
  };
  await expect(session.run({ x: floats([1]) })).rejects.toMatchObject(refusal);
  await expect(session.run({ x: [1] })).rejects.toMatchObject({ code: "INVALID_FEED" });
  await expect(session.run()).rejects.toMatchObject({ code: "INVALID_FEED" });
  await expect(session.run({}, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: "ABORTED",
  });
  expect(await session.run({ x: floats([1], [1, 1]) })).toEqual({ y: floats([-1], [1, 1]) });
});

test("an answer in JSON keeps every digit", async () => {
  const text =
    '{"outputs":[{"name":"y","datatype":"INT64","shape":[1],"data":[9007199254740993]}]}';
  const session = await stranger(() => new Response(text));
  expect(await session.run({})).toEqual({ y: new Tensor("int64", [9007199254740993n]) });
});

test.each([{}, { inputs: [], outputs: [] }])(
  "it runs a model whose metadata is %j",
  async (metadata) => {
    const { server } = await serve(NEGATE);
    const url = listen((request) =>
      request.method === "GET" ? Response.json(metadata) : server.fetch(request),
    );
    const session = await connect(url, "m");
    expect([session.inputs, session.outputs]).toEqual([[], []]);
    expect(await session.run({ x: floats([1], [1, 1]) })).toEqual({ y: floats([-1], [1, 1]) });
  },
);

test.each([
  [() => new Response("Bad gateway", { status: 502 }), "502: Bad gateway"],
  [
    () => Response.json({ detail: "Not allowed" }, { status: 403 }),
    '403: {"detail":"Not allowed"}',
  ],
  [
    () => new Response("", { status: 503, headers: { "content-type": "application/json" } }),
    "answered 503",
  ],
  [() => new Response("<html>"), "not valid JSON"],
  [() => Response.json({ outputs: [] }), 'lacks the output "y"'],
])("a broken answer is an error, case %#", async (answer, cause) => {
  const failure = { code: "BACKEND_FAILED", message: expect.stringContaining(cause) };
  await expect((await stranger(answer)).run({})).rejects.toMatchObject(failure);
});
