// The three hosts of WebGPU. Each runs page/main.js, and `play` runs one of its scenarios there.
import { afterAll, beforeAll } from "bun:test";
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import {
  bundle,
  CHROMIUM,
  launchChromium,
  serveFiles,
  WITH_WEBGL,
  WITH_WEBGPU,
} from "../../../test/helpers/browser.ts";
import { DENO, inWorkspace } from "../../../test/helpers/hosts.ts";

export const TIMEOUT = 600_000;

const PAGE = "packages/backend-webgpu/test/page/main.js";
const LAUNCHER = inWorkspace("packages/backend-webgpu/test/launcher.js");

async function startChromium() {
  const server = serveFiles({ "/page.js": await bundle(PAGE) });
  const browser = await launchChromium([...WITH_WEBGL, ...WITH_WEBGPU]);
  const page = await browser.newPage();
  page.on("pageerror", (error) => console.error(error));
  await page.goto(server.url.href);
  return {
    play: (name, args) => page.evaluate((call) => play(...call), [name, args]),
    stop: () => browser.close().finally(() => server.stop(true)),
  };
}

async function startProcess([program, ...flags], ...more) {
  const folder = mkdtempSync(join(tmpdir(), "sardonyx-webgpu-"));
  const page = join(folder, "page.mjs");
  await Bun.write(page, await bundle(PAGE));
  const child = spawn(program, [...flags, LAUNCHER, pathToFileURL(page).href, ...more], {
    cwd: inWorkspace(""),
  });
  let complaints = "";
  child.stderr.on("data", (text) => {
    complaints += text;
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    async play(name, args) {
      child.stdin.write(`${JSON.stringify([name, args])}\n`);
      const { value, done } = await lines.next();
      const { result, error } = done
        ? { error: `The host ended: ${complaints}` }
        : JSON.parse(value);
      if (error) throw new Error(error);
      return result;
    },
    stop() {
      child.stdin.end();
      rmSync(folder, { recursive: true });
    },
  };
}

const STARTERS = {
  Chromium: startChromium,
  Deno: () => startProcess(DENO),
  Dawn: () => startProcess([process.execPath], "dawn"),
};

async function hasAdapter(name) {
  if (name === "Chromium") return !!CHROMIUM;
  const host = await STARTERS[name]();
  return host
    .play("hasAdapter", [])
    .catch(() => false)
    .finally(host.stop);
}

/** Whether a host's tests must be skipped. In CI that is an error. */
export async function lacksWebgpu(name) {
  if (await hasAdapter(name)) return false;
  const problem = `${name} has no WebGPU adapter here. See "Tests" in docs/webgpu.md.`;
  if (process.env.CI === "true") throw new Error(problem);
  console.warn(`Its tests of webgpu are skipped: ${problem}`);
  return true;
}

/** Starts a host for the enclosing `describe`, on a device with these settings. */
export function useHost(name, settings) {
  let host: Awaited<ReturnType<typeof startChromium>>;
  beforeAll(async () => {
    host = await STARTERS[name]();
    await host.play("connect", [settings]);
  }, TIMEOUT);
  afterAll(() => host?.stop(), TIMEOUT);
  return (scenario, ...args) => host.play(scenario, args);
}
