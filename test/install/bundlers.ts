// The tests of a project that has Sardonyx installed, bundled and run in Chromium.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { launchChromium, WITH_WEBGL } from "../helpers/browser.ts";
import { rightOn } from "./answers.ts";
import { run, tool } from "./commands.ts";
import { ISOLATED, POLICY_WITH_THREADS, STRICT_POLICY, visit } from "./site.ts";

export function testBundlers(project, webpackOptions = []) {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium(WITH_WEBGL);
  });
  afterAll(() => browser?.close());

  test("webpack, with no configuration and no warning", async () => {
    const site = join(project, "webpack-site");
    const options = [
      "--mode=production",
      "--no-performance",
      "--fail-on-warnings",
      ...webpackOptions,
    ];
    await run(project, tool("webpack"), "--output-path", site, ...options);
    cpSync(join(project, "public"), site, { recursive: true });
    writeFileSync(
      join(site, "index.html"),
      '<!doctype html><meta charset="utf-8"><script src="/main.js"></script>',
    );
    const visited = await visit(browser, site, { headers: ISOLATED, workers: 1 });
    expect(visited).toEqual({ outcome: rightOn("wasm"), errors: [] });
  });

  describe("a Vite production build", () => {
    let buildLog: string;
    beforeAll(async () => {
      const { stdout, stderr } = await run(project, tool("vite"), "build");
      buildLog = stdout + stderr;
    });

    test("meets no module of Node's, and no eval", () => {
      expect(buildLog).not.toMatch(/externalized|node:|\beval\b/i);
    });

    test.each([
      ["in a page", {}],
      ["in an isolated page, on two threads", { headers: ISOLATED, workers: 1 }],
      ["in a Web Worker", { query: "?worker", workers: 1 }],
      [
        "in an isolated Web Worker, on two threads",
        { query: "?worker", headers: ISOLATED, workers: 2 },
      ],
      ["under a strict policy", { headers: STRICT_POLICY }],
      [
        "in a Web Worker under a strict policy",
        { query: "?worker", headers: STRICT_POLICY, workers: 1 },
      ],
    ])("runs %s", async (_, options) => {
      expect(await visit(browser, join(project, "dist"), options)).toEqual({
        outcome: rightOn("wasm"),
        errors: [],
      });
    });

    test("runs on WebGL, in a Web Worker under a strict policy", async () => {
      const options = { query: "?worker&backend=webgl", headers: STRICT_POLICY };
      expect(await visit(browser, join(project, "dist"), options)).toEqual({
        outcome: rightOn("webgl"),
        errors: [],
      });
    });

    test("runs with threads in an isolated page whose policy allows blob: workers", async () => {
      const options = { headers: { ...ISOLATED, ...POLICY_WITH_THREADS }, workers: 1 };
      expect(await visit(browser, join(project, "dist"), options)).toEqual({
        outcome: rightOn("wasm"),
        errors: [],
      });
    });

    test("runs on one thread in an isolated page whose policy refuses the helpers", async () => {
      const { outcome, errors } = await visit(browser, join(project, "dist"), {
        headers: { ...ISOLATED, ...STRICT_POLICY },
      });
      expect(outcome).toEqual(rightOn("wasm"));
      expect(errors.filter((error) => !error.includes("worker from 'blob:"))).toEqual([]);
    });
  });
}
