import { beforeAll, describe, expect, setDefaultTimeout, test } from "bun:test";
import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { input, outcomeOf, until } from "../../server/test/support.ts";
import { BUN, DENO, FROM_SOURCE, inPackage, spawn, workspace } from "./helpers/cli.ts";
import { echoModel, modelProto } from "./helpers/onnx.ts";
import { serverStarter } from "./helpers/servers.ts";

setDefaultTimeout(60_000);

const CLI = inPackage(FROM_SOURCE ? "src/cli.ts" : "bin/sardonyx.js");
// The launcher in node_modules/.bin passes no signal on.
const DENO_ITSELF = [
  inPackage("../../node_modules/deno/deno"),
  ...DENO.slice(1),
  "--unstable-no-legacy-abort",
];
const BODY = JSON.stringify({ inputs: [input([1, 2], [2, 1])] });
/** BODY fills a batch and runs at once. A request of one row waits in the queue. */
const BATCHING = ["--batch", "negate=2", "--batch-delay", "3600000"];
const MAX_BODY = 8_000_000;

const { folder, write, sardonyx } = workspace();
const start = serverStarter(folder);
const vector = (name) => [name, "float32", ["batch", "width"]];
const negate = modelProto({
  inputs: [vector("x")],
  outputs: [vector("y")],
  nodes: [["Neg", ["x"], ["y"]]],
});
write({
  "negate.onnx": negate,
  "sequence.onnx": modelProto({
    inputs: [vector("x")],
    outputs: [["y", "int64", []]],
    nodes: [
      ["Neg", ["x"], ["negated"]],
      ["SequenceConstruct", ["negated"], ["list"]],
      ["SequenceLength", ["list"], ["y"]],
    ],
  }),
  "models/plain.onnx": negate,
  "models/notes.txt": "",
  "models/case/model.onnx": negate,
  "models/triton/config.pbtxt": "",
  "models/triton/2/model.onnx": echoModel(vector("x")),
  "models/triton/10/model.onnx": negate,
  "models/..data/model.onnx": negate,
  "split/1/model.onnx/model.onnx": negate,
  "empty/notes.txt": "",
});

describe.each([
  ["Bun", BUN],
  ...(FROM_SOURCE
    ? []
    : [
        ["Deno", DENO_ITSELF],
        ["Node", ["node"]],
      ]),
])("on %s", (_, host) => {
  const command = [
    ...host,
    CLI,
    "serve",
    "negate.onnx",
    "--max-queue",
    "1",
    "--max-body",
    `${MAX_BODY}`,
    ...BATCHING,
  ];
  let child: Bun.Subprocess;
  let url: string;
  beforeAll(async () => {
    ({ child, url } = await start([...command, "--port", "0"]));
  });
  const post = (body, headers?) =>
    fetch(`${url}/v2/models/negate/infer`, { method: "POST", body, headers });
  const holds = (count) =>
    until(async () =>
      (await (await fetch(`${url}/metrics`)).text()).includes(
        `in_flight{model="negate",version="1"} ${count}`,
      ),
    );

  /** A request that the server has accepted, and whose body has not all arrived. */
  async function startUpload() {
    const upload = request(`${url}/v2/models/negate/infer`, { method: "POST", agent: false }).on(
      "error",
      () => {},
    );
    upload.write(" ");
    await holds(1);
    return upload;
  }

  test("it answers, on loopback", async () => {
    expect(url).toStartWith("http://127.0.0.1:");
    expect(await outcomeOf(post(BODY))).toEqual([-1, -2]);
    expect(await outcomeOf(post(gzipSync(BODY), { "content-encoding": "gzip" }))).toEqual([-1, -2]);
  });

  test("a body over the limit gets 413: declared, chunked or compressed", async () => {
    const large = BODY.padEnd(MAX_BODY + 100_000);
    const chunked = new Response(large).body.pipeThrough(new TransformStream());
    for (const [body, headers] of [
      [large],
      [chunked],
      [gzipSync(large), { "content-encoding": "gzip" }],
    ]) {
      expect(await outcomeOf(post(body, headers))).toStartWith("413 ");
      expect(await outcomeOf(post(BODY))).toEqual([-1, -2]);
    }
  });

  test("a full queue answers 503, until the client that fills it goes away", async () => {
    const upload = await startUpload();
    for (const body of [BODY, BODY.padEnd(MAX_BODY), BODY]) {
      expect(await outcomeOf(post(body))).toStartWith("503 ");
    }
    upload.destroy();
    await holds(0);
    expect(await outcomeOf(post(BODY))).toEqual([-1, -2]);
  });

  test("a client that goes away while it waits leaves the queue", async () => {
    // In one write: Deno does not notice the leaving of a client whose body came in parts.
    const body = JSON.stringify({ inputs: [input([1])] });
    const client = connect(Number(new URL(url).port), "127.0.0.1");
    client.write(
      `POST /v2/models/negate/infer HTTP/1.1\r\nHost: x\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
    );
    await holds(1);
    client.destroy();
    await holds(0);
    expect(await outcomeOf(post(BODY))).toEqual([-1, -2]);
  });

  test("a port that is taken is an error", async () => {
    const { code, stderr } = await spawn([...command, "--port", new URL(url).port], folder);
    expect([code, stderr]).toEqual([1, expect.stringContaining("Cannot listen on port")]);
  });

  test("on SIGTERM an accepted request gets all of a long answer, and the process ends", async () => {
    const upload = await startUpload();
    child.kill("SIGTERM");
    await until(async () => (await fetch(`${url}/v2/health/ready`)).status === 503);
    upload.end(JSON.stringify({ inputs: [input(new Array(500_000).fill(0.1))] }));
    const [response] = await once(upload, "response");
    // A slow reader: the answer is larger than the sockets' buffers.
    await Bun.sleep(200);
    expect(JSON.parse(await text(response)).outputs[0].data).toHaveLength(500_000);
    expect([await child.exited, await child.stderr.text()]).toEqual([0, ""]);
  });
});

test("a folder holds plain files, cases and Triton's layout, and the token comes from the environment", async () => {
  const flags = ["--port", "0", "--json", "--batch", "triton=4"];
  const { url, printed } = await start([...BUN, CLI, "serve", "models", ...flags], {
    SARDONYX_TOKEN: "secret",
  });
  const served = JSON.parse(printed).models.map(({ name, version }) => `${name} ${version}`);
  expect(served).toEqual(["plain 1", "case 1", "triton 2", "triton 10"]);
  const init = { method: "POST", body: BODY, headers: { authorization: "Bearer secret" } };
  expect(await outcomeOf(fetch(`${url}/v2/models/triton/infer`, init))).toEqual([-1, -2]);
  expect(await outcomeOf(fetch(`${url}/v2/models/triton/versions/2/infer`, init))).toEqual([1, 2]);
  expect((await fetch(`${url}/v2`)).status).toBe(401);
});

test.each([
  [["split"], ["split"]],
  [["models/triton"], ["triton", "triton"]],
  [
    ["models/case", "negate.onnx"],
    ["case", "negate"],
  ],
  [
    ["models/triton", "--name", "other"],
    ["other", "other"],
  ],
])("%j is served as %j", async (args, names) => {
  const { printed } = await start([...BUN, CLI, "serve", ...args, "--port", "0", "--json"]);
  expect(JSON.parse(printed).models.map(({ name }) => name)).toEqual(names);
});

test.each([
  [["empty"], 1, "There is no NAME.onnx"],
  [["missing.onnx"], 1, "missing.onnx"],
  [["negate.onnx", "--token", ""], 1, "The token must be"],
  [["negate.onnx", "--batch", "other=4"], 2, 'a model ("negate"), not "other"'],
  [["models", "--name", "one"], 2, "--name is for one model"],
])("%j fails with %d", async (args, code, message) => {
  expect(await sardonyx("serve", ...args, "--port", "0")).toMatchObject({
    code,
    stderr: expect.stringContaining(message),
  });
});

test.each(["negate.onnx", "sequence.onnx"])("it names the backends of %s", async (file) => {
  const { printed } = await start([
    ...BUN,
    CLI,
    "serve",
    file,
    "--backends",
    "wasm",
    "--port",
    "0",
  ]);
  expect(printed).toMatch(/\.onnx +on wasm$/m);
});
