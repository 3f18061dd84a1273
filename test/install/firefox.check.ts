// The wasm backend's kernel specification on a third engine, which has its own compiler and its own
// relaxed SIMD.
import { expect, test } from "bun:test";
import { launch } from "puppeteer-core";
import { bundle, serveFiles } from "../helpers/browser.ts";
import { ISOLATED } from "./site.ts";

const FIREFOX = process.env.FIREFOX_PATH || Bun.which("firefox") || Bun.which("firefox-esr");
const NO_FIREFOX = "Firefox is not on the PATH, and FIREFOX_PATH is not set.";

if (!FIREFOX) {
  if (process.env.CI === "true") throw new Error(NO_FIREFOX);
  console.warn(`The Firefox test is skipped: ${NO_FIREFOX}`);
}

test.skipIf(!FIREFOX)("wasm passes the kernel specification in Firefox", async () => {
  using server = serveFiles(
    { "/page.js": await bundle("test/fixtures/spec-page.js") },
    { "": ISOLATED },
  );
  await using browser = await launch({
    browser: "firefox",
    executablePath: FIREFOX,
    protocolTimeout: 280_000,
  });
  const page = await browser.newPage();
  await page.goto(server.url.href);
  const builds = await page.evaluate(() => globalThis.outcome);
  const allPassed = { passed: expect.any(Number), failed: [] };
  expect(builds).toEqual({ plain: allPassed, best: allPassed });
  expect(builds.plain.passed).toBeGreaterThan(900);
  expect(builds.best.passed).toBe(builds.plain.passed);
});
