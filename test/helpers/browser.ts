// For the tests that run in a page.
import { CONDITIONS, inWorkspace } from "./hosts.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const HTML = '<!doctype html><meta charset="utf-8"><script type="module" src="/page.js"></script>';

export const CHROMIUM = process.env.CHROMIUM_PATH || NAMES.map((name) => Bun.which(name)).find(Boolean);

if (!CHROMIUM) {
  const problem = "Chromium is not on the PATH, and CHROMIUM_PATH is not set.";
  if (process.env.CI === "true") throw new Error(problem);
  console.warn(`The browser tests are skipped: ${problem}`);
}

export async function launchChromium(args = []) {
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath: CHROMIUM, args });
}

export async function bundle(path) {
  const entrypoints = [inWorkspace(path)];
  const { outputs } = await Bun.build({ entrypoints, target: "browser", conditions: CONDITIONS, minify: true });
  return outputs[0];
}

/** Serves blobs by path, and at "/" a page that runs "/page.js". A query picks more headers. */
export function serveFiles(files, headersByQuery = {}) {
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      const { pathname, search } = new URL(url);
      const file = pathname === "/" ? new Blob([HTML], { type: "text/html" }) : files[pathname];
      return file
        ? new Response(file, { headers: { "content-type": file.type, ...headersByQuery[search] } })
        : new Response(null, { status: 404 });
    },
  });
}
