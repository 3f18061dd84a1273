import { expect, test } from "bun:test";
import { createServer } from "@sardonyx/server";
import { version } from "../package.json";
import { clientOf, echo, input, NEGATE, open, outcomeOf, serve } from "./support.ts";

const POST = { method: "POST", body: JSON.stringify({ inputs: [input([2])] }) };

test("health and metadata", async () => {
  const { send } = await serve({ ...NEGATE, inputs: ["x: float32[batch, 3]"] });
  const get = async (path) => (await send(path)).json();
  expect(await get("/v2/health/live")).toEqual({ live: true });
  expect(await get("/v2/health/ready?probe=1")).toEqual({ ready: true });
  expect(await get("/v2/")).toEqual({
    name: "sardonyx",
    version,
    extensions: ["binary_tensor_data"],
  });
  expect(await get("/v2/models/m/versions/1/ready")).toEqual({ name: "m", ready: true });
  expect(await get("/v2/models/m")).toEqual({
    name: "m",
    versions: ["1"],
    platform: "onnx_onnxv1",
    inputs: [{ name: "x", datatype: "FP32", shape: [-1, 3] }],
    outputs: [{ name: "y", datatype: "FP32", shape: [-1, 3] }],
  });
});

test.each([
  ["GET", "/", 404],
  ["GET", "/v2/models/__proto__", 404],
  ["GET", "/v2/models/m/versions/2/ready", 404],
  ["GET", "/v2/models/%ff", 400],
  ["GET", "/v2/models/m/infer", 405],
  ["POST", "/v2/health/live", 405],
])("%s %s is %d", async (method, path, status) => {
  const response = await (await serve(NEGATE)).send(path, { method });
  expect([response.status, await response.json()]).toEqual([status, { error: expect.any(String) }]);
});

test("a path picks the version, and without one the highest answers", async () => {
  const models = [
    { name: "m", version: "10", session: await open(NEGATE) },
    { name: "m", version: "9", session: await open(echo("float32")) },
  ];
  const { send } = clientOf(createServer(models));
  expect(await outcomeOf(send("/v2/models/m/infer", POST))).toEqual([-2]);
  expect(await outcomeOf(send("/v2/models/m/versions/9/infer", POST))).toEqual([2]);
  expect((await (await send("/v2/models/m")).json()).versions).toEqual(["9", "10"]);
});

test.each([
  ["__proto__", "__proto__"],
  ["infer", "infer"],
  ['a/b "é"\\\n$&', 'a/b \\"é\\"\\\\\\n$&'],
])("a model may be named %j", async (name, label) => {
  const { send, metrics } = clientOf(createServer([{ name, session: await open(NEGATE) }]));
  expect(
    (await (await send(`/v2/models/${encodeURIComponent(name)}/infer`, POST)).json()).model_name,
  ).toBe(name);
  expect(await metrics()).toContain(
    `\nsardonyx_requests_total{model="${label}",version="1",status="200"} 1\n`,
  );
});

test("metrics count answers and runs, and take no label from a request", async () => {
  const { infer, send, metrics } = await serve(NEGATE);
  await Promise.all([
    infer([input([1])]),
    infer([input([1])]),
    infer([]),
    send("/v2/models/other/infer", POST),
  ]);
  const text = (await metrics()).replaceAll('model="m",version="1"', "M");
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      "# TYPE sardonyx_requests_total counter",
      'sardonyx_requests_total{M,status="200"} 2',
      'sardonyx_requests_total{M,status="400"} 1',
      "sardonyx_requests_in_flight{M} 0",
      'sardonyx_request_duration_seconds_bucket{M,le="+Inf"} 2',
      'sardonyx_run_requests_bucket{M,le="1"} 2',
      "sardonyx_run_requests_sum{M} 2",
    ]),
  );
  expect(text).not.toContain("other");
});

test("the token guards every route but the two probes", async () => {
  const { send } = await serve(NEGATE, { token: "secret" });
  const statusOf = async (path, authorization?) =>
    (await send(path, { headers: authorization && { authorization } })).status;
  for (const path of ["/v2/health/live", "/v2/health/ready"]) {
    expect(await statusOf(path)).toBe(200);
  }
  for (const path of [
    "/v2",
    "/metrics",
    "/v2/models/m",
    "/v2/models/m/ready",
    "/v2/models/m/infer",
    "/v2/models/z",
  ]) {
    expect(await statusOf(path)).toBe(401);
  }
  for (const wrong of [
    "secret",
    "Bearer",
    "Bearer secre",
    "Bearer secreT",
    "Bearer secretsecret",
    "Basic secret",
  ]) {
    expect(await statusOf("/v2", wrong)).toBe(401);
  }
  expect(await statusOf("/v2", "bearer secret")).toBe(200);
});

test("a fault of the server's own is 500, and is logged", async () => {
  const { infer, session, logged } = await serve(NEGATE);
  await session.release();
  expect(await outcomeOf(infer([input([1])]))).toStartWith("500 The session was released");
  expect(logged).toEqual([expect.stringContaining('Model "m" failed')]);
});

test("an output that is not a tensor is left out", async () => {
  const { infer, logged } = await serve({
    ...NEGATE,
    nodes: ["s = SequenceConstruct(x)", "y = Neg(x)"],
    outputs: ["s", "y"],
  });
  expect(await outcomeOf(infer([input([1])]))).toEqual([-1]);
  expect(logged).toEqual([expect.stringContaining('output "s" is sequence<float32>')]);
});

test("what cannot be served is refused at the start", async () => {
  const model = { name: "m", session: await open(NEGATE) };
  expect(() => createServer({ m: model.session })).toThrow("takes a list");
  expect(() => createServer([model, model])).toThrow('two models named "m"');
  expect(() => createServer([{ name: "m", session: Promise.resolve(model.session) }])).toThrow(
    "needs a session",
  );
  expect(() => createServer([model], { token: "" })).toThrow("The token must be");
  expect(() => createServer([model], { maxQueue: 0 })).toThrow('"maxQueue"');
  await expect(serve(echo("sequence<float32>"))).rejects.toThrow('input "x" is sequence<float32>');
});

test.each([{ classlabels_strings: ["no", "maybe", "yes"] }, { classlabels_int64s: [7n, 3n, 5n] }])(
  "a classifier's maps are served as rows of probabilities, case %#",
  async (labels) => {
    const nodes = [["y = ai.onnx.ml.ZipMap(x)", labels]];
    const { infer, logged } = await serve({ inputs: ["x: float32[rows, 3]"], nodes });
    const data = [0.25, 0.75, 0, 0.5, 0, 0.5];
    const { outputs } = await (await infer([input(data, [2, 3])])).json();
    expect([outputs, logged]).toEqual([[{ name: "y", datatype: "FP32", shape: [2, 3], data }], []]);
  },
);
