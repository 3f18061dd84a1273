// Serves the bundled demo to Chromium, for the tests of one file.
import { afterAll, afterEach, beforeAll, expect } from "bun:test";
import type { Browser } from "playwright-core";
import { launchDemoBrowser } from "../scripts/chromium.ts";
import { bundleSite, type Site, serveSite } from "../scripts/site.ts";

let bundling: Promise<Site> | undefined;

/**
 * The result opens a view in a new page. By default the demo is on a sub-path and not isolated, as
 * on most hosts.
 */
export function useDemo() {
  let browser: Browser;
  const servers = [];
  const uncaught = [];

  beforeAll(async () => {
    bundling ??= bundleSite();
    browser = await launchDemoBrowser();
  });
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    for (const server of servers.splice(0)) await server.stop(true);
    expect(uncaught.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  return async (name, { isolated = false, prepare = () => {}, ...options } = {}) => {
    const base = "/some/folder/";
    const server = serveSite(await bundling, { base, isolated });
    servers.push(server);
    const context = await browser.newContext({
      viewport: { width: 1000, height: 640 },
      ...options,
    });
    context.setDefaultTimeout(60_000);
    await context.route(
      (url) => url.origin !== server.url.origin,
      (route) => route.abort(),
    );
    await prepare(context);
    const page = await context.newPage();
    page.on("pageerror", (error) => uncaught.push(error.message));
    await page.goto(`${server.url.origin}${base}#${name}`);
    return { page, view: page.locator(`[data-view=${name}]`) };
  };
}

/** Waits until `selector` has the text. If the view shows an error by then, it fails with that. */
export async function expectText(view, selector, text) {
  try {
    await view.locator(selector, { hasText: text }).first().waitFor();
  } finally {
    expect(await view.getByRole("alert").allTextContents()).toEqual([]);
  }
}

/** Waits for an error that has the text, and gives the whole of it. */
export function expectAlert(view, text) {
  return view.getByRole("alert").filter({ hasText: text }).textContent();
}

export function expectFocus(control) {
  return control.and(control.page().locator(":focus")).waitFor();
}

/** Has the page's clock, which must be installed, jump ahead until `sign` shows. */
export async function skipTimeUntil(sign) {
  while (!(await sign.isVisible())) await sign.page().clock.fastForward(20_000);
}

export async function switchTo(view, backend) {
  await view.getByRole("radio", { name: backend }).check();
  await expectText(view, ".time", new RegExp(`\\d m?s per run on ${backend}`));
}

/** Drops files and folders from the disk on the page, as a file manager does. */
export async function drop(page, ...files) {
  const devtools = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    const data = { items: [], files, dragOperationsMask: 1 };
    await devtools.send("Input.dispatchDragEvent", { type, x: 200, y: 200, data });
  }
}
