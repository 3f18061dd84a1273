// For the tests that run in a page.
import { CHROMIUM, NO_CHROMIUM } from "../../scripts/chromium.ts";
import { CONDITIONS, inWorkspace } from "./hosts.ts";

export { CHROMIUM, launchChromium, WITH_WEBGL, WITH_WEBGPU } from "../../scripts/chromium.ts";

const HTML = '<!doctype html><meta charset="utf-8"><script type="module" src="/page.js"></script>';

if (!CHROMIUM) {
  if (process.env.CI === "true") throw new Error(NO_CHROMIUM);
  console.warn(`The browser tests are skipped: ${NO_CHROMIUM}`);
}

export async function bundle(path) {
  const entrypoints = [inWorkspace(path)];
  const { outputs } = await Bun.build({
    entrypoints,
    target: "browser",
    conditions: CONDITIONS,
    minify: true,
  });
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
