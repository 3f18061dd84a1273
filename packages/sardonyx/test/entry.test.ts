import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as core from "@sardonyx/core";
import * as sardonyx from "sardonyx";
import { imageToTensor, topK } from "sardonyx/image";
import { BUN, DENO, DIGITS, FROM_SOURCE, inPackage, SEVEN, spawn } from "./helpers/cli.ts";

const { InferenceSession, loadModel, Tensor } = sardonyx;
const { tensor: seven } = await imageToTensor(readFileSync(SEVEN), { width: 28, channels: "grey" });

test("exports all of core, the loaders, diffBackends and createWebgpuBackend", () => {
  const own = ["loadFile", "loadModel", "diffBackends", "createWebgpuBackend"];
  expect(Object.keys(sardonyx).sort()).toEqual([...Object.keys(core), ...own].sort());
});

test.each([
  ["a path", () => DIGITS],
  ["a URL", () => pathToFileURL(DIGITS)],
  ["bytes", () => readFileSync(DIGITS)],
  ["a Blob", () => new Blob([readFileSync(DIGITS)])],
  ["a Response", () => new Response(readFileSync(DIGITS))],
  ["a loaded model", () => loadModel(DIGITS)],
])("creates a session from %s", async (_, source) => {
  await using session = await InferenceSession.create(await source());
  expect(session).toBeInstanceOf(InferenceSession);
  expect(topK((await session.run({ pixels: seven })).probabilities)[0].index).toBe(7);
});

test("passes the load options on", async () => {
  const amounts = [];
  await using _ = await InferenceSession.create(DIGITS, {
    onProgress: ({ loaded }) => amounts.push(loaded),
  });
  expect(amounts.at(-1)).toBe(readFileSync(DIGITS).length);
  await expect(
    InferenceSession.create(DIGITS, { signal: AbortSignal.abort() }),
  ).rejects.toMatchObject({
    code: "ABORTED",
  });
});

test.each(["wasm", "cpu"])("the digit classifier takes a batch on %s", async (backend) => {
  const stroke = Array.from({ length: 784 }, (_, at) =>
    Number(at > 112 && at < 672 && [13, 14].includes(at % 28)),
  );
  await using session = await InferenceSession.create(DIGITS, { backends: [backend] });
  const { probabilities } = await session.run({
    pixels: new Tensor("float32", [...stroke, ...seven.data], [2, 1, 28, 28]),
  });
  expect(
    [0, 10].map((start) => topK(probabilities.data.subarray(start, start + 10))[0].index),
  ).toEqual([1, 7]);
});

test("both entries bundle for browsers, and only sardonyx/image has the codecs", async () => {
  const bundle = async (name) => {
    const entrypoints = [fileURLToPath(import.meta.resolve(name))];
    const conditions = FROM_SOURCE ? ["@sardonyx/source"] : [];
    const { outputs } = await Bun.build({ entrypoints, conditions, target: "browser" });
    return outputs[0].text();
  };
  const [main, image] = await Promise.all(["sardonyx", "sardonyx/image"].map(bundle));
  for (const codec of ["decode_jpeg", "decode_png"]) {
    expect([main.includes(codec), image.includes(codec)]).toEqual([false, true]);
  }
  // Asking the host for a module at run time is harmless, but a bundler would have to resolve an
  // import.
  expect(main + image).not.toMatch(/(from|import|require)\s*\(?\s*["']node:/);
});

test("npm start reads the bundled digit on wasm", async () => {
  const { stdout } = await spawn(
    FROM_SOURCE ? [...BUN, inPackage("src/start.ts")] : ["node", inPackage("dist/start.js")],
  );
  expect(stdout).toMatch(/Answer +7 .*\nBackend +wasm\nTime +[\d.]+ ms/);
});

test.skipIf(FROM_SOURCE).each([
  ["Node", ["node"]],
  ["Deno", DENO],
])(
  "the built command line runs on %s",
  async (_, host) => {
    const run = (...args) => spawn([...host, inPackage("bin/sardonyx.js"), "run", DIGITS, ...args]);
    expect(await run(SEVEN, "--top", "1")).toEqual({
      code: 0,
      stdout: expect.stringMatching(/^ +7 +0\.9/m),
      stderr: "",
    });
    expect((await run(inPackage("test/fixtures/progressive.jpg"))).code).toBe(0);
    expect((await run("--fast")).code).toBe(2);
  },
  30_000,
);
