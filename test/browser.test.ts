import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import type { Server } from "bun";
import type { Browser, Page } from "playwright-core";
import { CONDITIONS, inWorkspace } from "./helpers/hosts.ts";
import { THREAD_PROMISES } from "./helpers/thread-promises.ts";

const TIMEOUT = 120_000;
const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const { CHROMIUM_PATH, CI } = process.env;
const executablePath = CHROMIUM_PATH || NAMES.map((name) => Bun.which(name)).find(Boolean);

if (!executablePath) {
  const problem = "Chromium is not on the PATH, and CHROMIUM_PATH is not set.";
  if (CI === "true") throw new Error(problem);
  console.warn(`The browser tests are skipped: ${problem}`);
}

const ISOLATION = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };
const HEADERS = {
  "?isolated": ISOLATION,
  "?no-workers": { ...ISOLATION, "content-security-policy": "worker-src 'none'" },
};

/** Serves a page. Without a query it is not cross-origin isolated, as most are not. */
async function serve() {
  const entrypoints = [inWorkspace("test/fixtures/page.js")];
  const { outputs } = await Bun.build({ entrypoints, target: "browser", conditions: CONDITIONS, minify: true });
  const html = '<!doctype html><meta charset="utf-8"><script type="module" src="/page.js"></script>';
  const files = {
    "/": new Blob([html], { type: "text/html" }),
    "/page.js": outputs[0],
    "/models/digits.onnx": Bun.file(inWorkspace("packages/sardonyx/assets/digits.onnx")),
    "/seven.png": Bun.file(inWorkspace("packages/sardonyx/assets/seven.png")),
  };
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      const { pathname, search } = new URL(url);
      const file = files[pathname];
      return file
        ? new Response(file, { headers: { "content-type": file.type, ...HEADERS[search] } })
        : new Response(null, { status: 404 });
    },
  });
}

describe.skipIf(!executablePath)("in Chromium", () => {
  let server: Server<undefined>;
  let browser: Browser;
  let page: Page;

  beforeAll(async () => {
    const { chromium } = await import("playwright-core");
    server = await serve();
    browser = await chromium.launch({ executablePath });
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
      const passed = results.filter(({ status }) => status === "passed").map(({ operator }) => operator);
      expect(passed).toEqual(expect.arrayContaining(["Add", "ArgMax", "Conv", "MatMul", "Softmax"]));
    },
    TIMEOUT,
  );

  test.each(["absolute", "relative"])(
    "a model is loaded by its %s URL, and runs on wasm",
    async (kind) => {
      const url = `${kind === "absolute" ? server.url.href : ""}models/digits.onnx`;
      const { index, score, backends } = await page.evaluate((model) => classify(model, "/seven.png"), url);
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
