// Hosts differ in how `fetch` redirects and breaks, and in their caches. onnx-loader's own tests
// have every case on Bun.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import {
  file,
  hangUp,
  redirect,
  sample,
  startServer,
  status,
} from "../packages/onnx-loader/test/loopback.ts";
import { bundle, CHROMIUM, launchChromium, serveFiles } from "./helpers/browser.ts";
import { CONDITIONS, DENO, inWorkspace, NODE, runScript } from "./helpers/hosts.ts";

const SCRIPT = "test/fixtures/download.js";
const COMMON_HEADERS = {
  "access-control-allow-origin": "*",
  "access-control-allow-headers": "authorization, x-api-key",
  "access-control-expose-headers": "etag",
  "cache-control": "no-store",
};
const hub = await startServer(COMMON_HEADERS);
const cdn = await startServer(COMMON_HEADERS);
const [older, newer] = [sample(0).bytes, sample(1).bytes];
const sha256 = (bytes) => Bun.SHA256.hash(bytes, "hex");

const folder = mkdtempSync(join(tmpdir(), "sardonyx-downloads-"));
afterAll(() => rmSync(folder, { recursive: true }));

function testDownloads(host, download) {
  test("a download survives a busy server, a redirect and a break, and its headers stay at home", async () => {
    const path = `/${host}/rough`;
    const target = cdn.route(path, file(older, { cutAfter: 30_000 }), file(older));
    const url = hub.route(path, status(503), redirect(target));
    const headers = { authorization: "secret", "x-api-key": "secret" };
    expect(await download([url], { headers })).toEqual([sha256(older)]);
    expect(hub.requestsFor(path)[0].headers).toMatchObject(headers);
    const [first, second] = cdn.requestsFor(path);
    expect(JSON.stringify([first.headers, second.headers])).not.toContain("secret");
    expect(second.headers.range).toBe("bytes=30000-");
  });

  test("the cache is revalidated, is replaced only by a whole file, and serves offline", async () => {
    const tagged = { headers: { etag: '"2"' } };
    // The second has other bytes under the same tag, which shows that they are not read.
    const visits = [
      file(older),
      file(newer),
      file(newer, { headers: {}, cutAfter: 10 }),
      status(500),
      file(newer, tagged),
    ];
    const url = `${hub.route(`/${host}/kept`, ...visits, hangUp)}?token=secret`;
    const outcomes = await download(new Array(6).fill(url), { cache: join(folder, host) });
    const failure = expect.stringContaining("Cannot read");
    expect(outcomes).toEqual([
      sha256(older),
      sha256(older),
      failure,
      sha256(older),
      sha256(newer),
      sha256(newer),
    ]);
  });

  test("a failure shows no token", async () => {
    const url = `${hub.route("/unreachable", hangUp)}?token=secret`;
    for (const message of await download([url, url.replace("//", "//me:secret@")], {})) {
      expect(message).toContain("/unreachable");
      expect(message).not.toContain("secret");
    }
  });
}

for (const [name, host] of Object.entries({ Node: NODE, Deno: DENO })) {
  describe.skipIf(CONDITIONS.length > 0)(`on ${name}`, () => {
    testDownloads(name, async (...call) =>
      JSON.parse(await runScript(host, inWorkspace(SCRIPT), JSON.stringify(call))),
    );
  });
}

describe.skipIf(!CHROMIUM)("in Chromium", () => {
  let site: ReturnType<typeof serveFiles>;
  let browser: Browser;
  let page: Page;

  beforeAll(async () => {
    site = serveFiles({ "/page.js": await bundle(SCRIPT) });
    browser = await launchChromium();
    page = await browser.newPage();
    await page.goto(site.url.href);
  });
  afterAll(async () => {
    await browser?.close();
    await site?.stop(true);
  });

  const inPage = (...call) => page.evaluate((call) => download(...call), call);
  testDownloads("Chromium", inPage);

  test("the default cache is as the docs say, and its keys hold no query", async () => {
    const url = hub.route("/keyed", file(older));
    await inPage([url, `${url}?token=secret`], { cache: true });
    const keys = await page.evaluate(async () => {
      return (await (await caches.open("sardonyx-downloads-v1")).keys()).map(({ url }) => url);
    });
    expect(keys).toEqual([url, `${url}?${Bun.SHA256.hash("?token=secret", "base64")}`]);
  });
});
