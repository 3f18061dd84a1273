// Clients that misbehave, on real sockets: what each host buffers cannot be seen from a fetch
// handler.

import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { input, outcomeOf, until } from "../../server/test/support.ts";
import { BUN, FROM_SOURCE, inPackage, workspace } from "./helpers/cli.ts";
import { modelProto } from "./helpers/onnx.ts";
import { serverStarter } from "./helpers/servers.ts";

setDefaultTimeout(120_000);

const CLI = inPackage(FROM_SOURCE ? "src/cli.ts" : "bin/sardonyx.js");
const MB = 2 ** 20;
const STEPS = 500;

const { folder, write } = workspace();
const start = serverStarter(folder);
write({
  "zeros.onnx": modelProto({
    inputs: [["x", "int64", [1]]],
    outputs: [["y", "float32", ["count"]]],
    nodes: [["ConstantOfShape", ["x"], ["y"]]],
  }),
  "shape.onnx": modelProto({
    inputs: [["x", "float32", ["rows", 1, 1]]],
    outputs: [["y", "int64", [3]]],
    nodes: [["Shape", ["x"], ["y"]]],
  }),
  // On large matrices it takes far longer than any deadline here.
  "endless.onnx": modelProto({
    inputs: [["x", "int64", [2]]],
    outputs: [[`m${STEPS}`, "float32"]],
    nodes: [
      ["ConstantOfShape", ["x"], ["m0"]],
      ...Array.from({ length: STEPS }, (_, step) => [
        "MatMul",
        [`m${step}`, "m0"],
        [`m${step + 1}`],
      ]),
    ],
  }),
  "classifier/1/model.onnx/model.onnx": modelProto({
    inputs: [["x", "float32", ["rows", 2]]],
    outputs: [["y"]],
    nodes: [["ZipMap", ["x"], ["y"], { classlabels_int64s: [7, 3] }, "ai.onnx.ml"]],
  }),
});

const askFor = (zeros) =>
  JSON.stringify({
    inputs: [input([zeros], [1], "INT64")],
    parameters: { binary_data_output: true },
  });

describe.each([["Bun", BUN], ...(FROM_SOURCE ? [] : [["Node", ["node"]]])])("on %s", (_, host) => {
  async function serve(...flags) {
    const { child, url } = await start([
      ...host,
      CLI,
      "serve",
      "zeros.onnx",
      "shape.onnx",
      "--port",
      "0",
      ...flags,
    ]);
    const metrics = async () => (await fetch(`${url}/metrics`)).text();
    return {
      child,
      metrics,
      post: (model, body) => fetch(`${url}/v2/models/${model}/infer`, { method: "POST", body }),
      holds: (count) =>
        until(async () =>
          (await metrics()).includes(`in_flight{model="zeros",version="1"} ${count}`),
        ),
      resident: () => 1024 * Number(execFileSync("ps", ["-o", "rss=", "-p", `${child.pid}`])),
      /** Sends the text, and reads nothing. */
      async stall(text) {
        const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
        await once(socket.pause(), "connect");
        socket.write(text);
        return socket;
      },
    };
  }

  const body = askFor(4 * MB);
  const LARGE = `POST /v2/models/zeros/infer HTTP/1.1\r\nHost: x\r\nContent-Length: ${body.length}\r\n\r\n${body}`;

  test("30 clients that do not read their 16 MB answers hold two places, and no more memory", async () => {
    const { stall, holds, metrics, resident } = await serve("--max-queue", "2");
    const before = resident();
    const sockets = [];
    for (let count = 1; count <= 30; count++) {
      sockets.push(await stall(LARGE));
      const status = count <= 2 ? `200"} ${count}` : `503"} ${count - 2}`;
      await until(async () =>
        (await metrics()).includes(`model="zeros",version="1",status="${status}`),
      );
    }
    expect(resident() - before).toBeLessThan(160 * MB);
    for (const socket of sockets) socket.destroy();
    await holds(0);
  });

  test("a client that stalls loses its place, and one line says so", async () => {
    const { stall, holds, post, child } = await serve("--max-queue", "1", "--send-timeout", "1000");
    const socket = await stall(LARGE);
    await holds(1);
    await holds(0);
    expect((await (await post("zeros", body)).arrayBuffer()).byteLength).toBeGreaterThan(16 * MB);
    await new Promise((resolve) => socket.resume().on("close", resolve));
    child.kill("SIGKILL");
    const line =
      'sardonyx: An answer of model "zeros" broke off: its client read nothing for 1000 ms.\n';
    expect(await child.stderr.text()).toBe(line);
  });

  test("the largest nested body takes at most six times its size", async () => {
    const { post, resident } = await serve();
    const rows = Math.floor((64 * MB - 100) / "[[0]],".length);
    const data = `[${"[[0]],".repeat(rows - 1)}[[0]]]`;
    const before = resident();
    const text = `{"inputs":[{"name":"x","datatype":"FP32","shape":[${rows},1,1],"data":${data}}]}`;
    expect(await outcomeOf(post("shape", text))).toEqual([rows, 1, 1]);
    expect(resident() - before).toBeLessThan(6 * 64 * MB);
  });

  test.each([
    [
      "NaN",
      `{"inputs":[{"name":"x","datatype":"FP32","shape":[1],"data":[${"NaN".repeat(5 * MB)}]}]}`,
    ],
    ["escapes", `{"id":"${"\\n".repeat(8 * MB)}",}`],
  ])("invalid JSON that is full of %s is refused in little memory", async (_, text) => {
    const { post, resident } = await serve();
    const before = resident();
    expect(await outcomeOf(post("shape", text))).toStartWith("400 ");
    expect(resident() - before).toBeLessThan(160 * MB);
  });

  test("a slow upload gets 408, and a long run 504", async () => {
    const { stall, post } = await serve(
      "endless.onnx",
      "--upload-timeout",
      "1000",
      "--run-timeout",
      "50",
    );
    const socket = await stall(LARGE.slice(0, -1));
    const reply = once(socket.resume(), "data");
    const long = JSON.stringify({ inputs: [input([1024, 1024], [2], "INT64")] });
    expect(await outcomeOf(post("endless", long))).toBe("504 The run took over 50 ms.");
    expect(String(await reply)).toStartWith("HTTP/1.1 408");
    socket.destroy();
  });

  test("an answer too large for JSON is refused, and a classifier in Triton's folder gives its scores", async () => {
    const { post } = await serve("classifier");
    const outcome = (model, tensor) => outcomeOf(post(model, JSON.stringify({ inputs: [tensor] })));
    expect(await outcome("zeros", input([16 * MB + 1], [1], "INT64"))).toMatch(
      /^400 .* Ask for binary/,
    );
    expect(await outcome("classifier", input([0.25, 0.75]))).toEqual([0.25, 0.75]);
  });

  test("an error is plain application/json", async () => {
    const response = await (await serve()).post("shape", "[".repeat(MB));
    expect([response.status, response.headers.get("content-type")]).toEqual([
      400,
      "application/json",
    ]);
  });

  test("on SIGTERM it ends at the deadline, whatever its clients do", async () => {
    const { stall, holds, child } = await serve("--drain-timeout", "300");
    const sockets = await Promise.all(["", "GET /v2", LARGE.slice(0, -1), LARGE].map(stall));
    await holds(2);
    child.kill("SIGTERM");
    expect([await child.exited, await child.stderr.text()]).toEqual([
      0,
      expect.stringContaining("are cut off"),
    ]);
    for (const socket of sockets) socket.destroy();
  });
});
