import { afterAll, beforeAll } from "bun:test";
import type { Server } from "bun";
import type { Browser, Page } from "playwright-core";
import {
  bundle,
  CHROMIUM,
  launchChromium,
  serveFiles,
  WITH_WEBGL,
} from "../../../test/helpers/browser.ts";

export const TIMEOUT = 300_000;
export const lacksChromium = !CHROMIUM;

/**
 * Opens page/main.js for the enclosing `describe`. `play` runs one of its scenarios, and
 * `playAlone` in a new page.
 */
export function usePage() {
  let server: Server<undefined>;
  let browser: Browser;
  let page: Page;
  const openPage = async () => {
    const opened = await browser.newPage();
    opened.on("pageerror", (error) => console.error(error));
    await opened.goto(server.url.href);
    return opened;
  };
  const playIn = (target, [name, ...args]) =>
    target.evaluate((call) => play(...call), [name, args]);

  beforeAll(async () => {
    server = serveFiles({ "/page.js": await bundle("packages/backend-webgl/test/page/main.js") });
    browser = await launchChromium(WITH_WEBGL);
    page = await openPage();
  }, TIMEOUT);

  afterAll(async () => {
    await browser?.close();
    await server?.stop(true);
  }, TIMEOUT);

  return {
    play: (...call) => playIn(page, call),
    async playAlone(...call) {
      await using other = await openPage();
      return await playIn(other, call);
    },
  };
}
