import { join } from "node:path";

export const ISOLATED = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};

const POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'";
export const STRICT_POLICY = { "content-security-policy": POLICY };
export const POLICY_WITH_THREADS = {
  "content-security-policy": `${POLICY}; worker-src 'self' blob:`,
};

function serve(folder, headers) {
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch({ url }) {
      const { pathname } = new URL(url);
      if (pathname === "/favicon.ico") return new Response(null, { status: 204 });
      const file = Bun.file(join(folder, pathname === "/" ? "index.html" : pathname));
      return (await file.exists())
        ? new Response(file, { headers })
        : new Response(null, { status: 404 });
    },
  });
}

/**
 * Opens the site in a folder, and resolves to its global `outcome` and the errors that it logged.
 * It fails unless the page starts as many `workers`, which a short run may not have waited for.
 */
export async function visit(browser, folder, { headers = {}, query = "", workers = 0 } = {}) {
  using server = serve(folder, headers);
  await using page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  let started = 0;
  page.on("worker", () => started++);
  await page.goto(server.url.href + query);
  const outcome = await page.evaluate(() => globalThis.outcome);
  while (started < workers) await page.waitForEvent("worker");
  return { outcome, errors };
}
