import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import type { Server } from "bun";
import type { Browser, Page } from "playwright-core";
import { bundle, CHROMIUM, launchChromium, serveFiles } from "./helpers/browser.ts";
import { inWorkspace } from "./helpers/hosts.ts";
import { THREAD_PROMISES } from "./helpers/thread-promises.ts";

const TIMEOUT = 120_000;

const ISOLATION = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};
const HEADERS = {
  "?isolated": ISOLATION,
  "?no-workers": { ...ISOLATION, "content-security-policy": "worker-src 'none'" },
};

/** Serves a page. Without a query it is not cross-origin isolated, as most are not. */
async function serve() {
  const files = {
    "/page.js": await bundle("test/fixtures/page.js"),
    "/models/digits.onnx": Bun.file(inWorkspace("packages/sardonyx/assets/digits.onnx")),
    "/seven.png": Bun.file(inWorkspace("packages/sardonyx/assets/seven.png")),
  };
  return serveFiles(files, HEADERS);
}

describe.skipIf(!CHROMIUM)("in Chromium", () => {
  let server: Server<undefined>;
  let browser: Browser;
  let page: Page;

  beforeAll(async () => {
    server = await serve();
    browser = await launchChromium();
    page = await browser.newPage();
    page.on("pageerror", (error) => console.error(error));
    await page.goto(server.url.href);
  }, TIMEOUT);

  afterAll(async () => {
    await browser?.close();
    await server?.stop(true);
  }, TIMEOUT);

  test(
    "wasm passes the kernel specification",
    async () => {
      const results = await page.evaluate(() => runKernelSpec());
      expect(results.filter(({ status }) => status === "failed")).toEqual([]);
      const passed = results
        .filter(({ status }) => status === "passed")
        .map(({ operator }) => operator);
      expect(passed).toEqual(
        expect.arrayContaining(["Add", "ArgMax", "Conv", "MatMul", "Softmax"]),
      );
    },
    TIMEOUT,
  );

  test.each(["absolute", "relative"])(
    "a model is loaded by its %s URL, and runs on wasm",
    async (kind) => {
      const url = `${kind === "absolute" ? server.url.href : ""}models/digits.onnx`;
      const { index, score, backends } = await page.evaluate(
        (model) => classify(model, "/seven.png"),
        url,
      );
      expect({ index, backends }).toEqual({ index: 7, backends: ["wasm"] });
      expect(score).toBeGreaterThan(0.9);
    },
    TIMEOUT,
  );

  test(
    "a missing model is an error with its URL and the status",
    async () => {
      const { code, message } = await page.evaluate(() => failureOfLoading("/missing.onnx"));
      expect(code).toBe("LOAD_FAILED");
      expect(message).toContain("/missing.onnx");
      expect(message).toContain("404");
    },
    TIMEOUT,
  );

  async function playIn(query, scenario) {
    await using other = await browser.newPage();
    await other.goto(server.url.href + query);
    return await other.evaluate((call) => playScenario(...call), scenario);
  }

  test.each([
    ["on one thread", "", 0],
    ["on threads", "?isolated", 0],
    ["beside a program that has taken most memories", "", 115],
  ])(
    "140 live sessions all run on wasm, %s",
    async (_, query, takenMemories) => {
      await using other = await browser.newPage();
      await other.goto(server.url.href + query);
      const outcome = await other.evaluate((taken) => playCrowd(140, taken), takenMemories);
      expect(outcome).toEqual({ backends: ["wasm"], wrong: [] });
    },
    TIMEOUT,
  );

  describe("on an isolated page", () => {
    beforeAll(() => page.goto(`${server.url.href}?isolated`), TIMEOUT);

    test.each(THREAD_PROMISES)(
      "%s",
      async (_, scenario, expected) => {
        expect(await page.evaluate((call) => playScenario(...call), scenario)).toEqual(expected);
      },
      TIMEOUT,
    );
  });

  test(
    "one thread computes on a page that is not isolated, or whose policy forbids workers",
    async () => {
      expect(await playIn("", ["compute", 3])).toEqual({ outcomes: ["same"], hasWorkers: false });
      expect((await playIn("?no-workers", ["compute", 3])).outcomes).toEqual(["same"]);
    },
    TIMEOUT,
  );
});
