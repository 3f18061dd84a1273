import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { missingAddon } from "../packages/backend-native/test/builds.ts";
import { bundle, CHROMIUM, launchChromium, serveFiles } from "./helpers/browser.ts";
import { node, noise } from "./helpers/files.ts";
import { BUN, CONDITIONS, DENO, inWorkspace, NODE, runScript } from "./helpers/hosts.ts";
import { filesOf } from "./helpers/large-weights.ts";

const TIMEOUT = 120_000;
const FIXTURE = "test/fixtures/large-weights.js";
const needsBuild = CONDITIONS.length > 0;

// 9 MB, which is more than a download keeps in memory.
const { embedded } = filesOf({
  nodes: [node("MatMul", ["x", "w"], ["y"])],
  weights: { w: noise([1500, 1500]) },
  feeds: [{ x: noise([1, 1500]) }],
});
const folder = mkdtempSync(join(tmpdir(), "sardonyx-weights-"));
const path = join(folder, "model.onnx");
writeFileSync(path, embedded);
const server = serveFiles({
  "/model.onnx": new Blob([embedded]),
  "/page.js": await bundle(FIXTURE),
});
const url = `${server.url}model.onnx`;

afterAll(async () => {
  await server.stop(true);
  rmSync(folder, { recursive: true });
});

function expectAgreement({ streamed, fromBlob, inMemory }) {
  expect(new Set(inMemory).size).toBeGreaterThan(1000);
  expect([streamed, fromBlob]).toEqual([inMemory, inMemory]);
}

for (const [name, host] of Object.entries({ Deno: DENO, Node: NODE })) {
  test.skipIf(needsBuild).each(missingAddon ? ["wasm"] : ["wasm", "native"])(
    `${name} streams weights to %s from a file, a download and a Blob`,
    async (backend) => {
      for (const location of [path, url]) {
        expectAgreement(JSON.parse(await runScript(host, inWorkspace(FIXTURE), location, backend)));
      }
    },
    TIMEOUT,
  );
}

test.skipIf(!CHROMIUM)(
  "Chromium streams weights from a download and a Blob",
  async () => {
    await using browser = await launchChromium();
    const page = await browser.newPage();
    await page.goto(server.url.href);
    expectAgreement(await page.evaluate((location) => answers(location, "wasm"), url));
  },
  TIMEOUT,
);

test("a server imports no shaders", async () => {
  const script =
    'await import("sardonyx"); console.log(JSON.stringify(Object.keys(require.cache)))';
  const imported = JSON.parse(await runScript(BUN, "--eval", script)).join("\n");
  expect(imported).toContain("backend-wasm");
  expect(imported).not.toContain("backend-webgl");
  expect(imported).not.toContain("backend-webgpu");
});
