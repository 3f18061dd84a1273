// Bundles the demo, and serves the result.
import { basename, join } from "node:path";
import type { BuildConfig, Server } from "bun";

/** The static files, by name. They lie in one folder and refer to one another by relative URLs. */
export type Site = ReadonlyMap<string, Blob>;

interface ServeOptions {
  readonly port?: number;
  /** The path of the folder, with a slash at each end. */
  readonly base?: string;
  /** Cross-origin isolation lets the wasm backend use threads. */
  readonly isolated?: boolean;
}

const SOURCE = join(import.meta.dirname, "../src");
const ISOLATION = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};
const BUILD: Partial<BuildConfig> = {
  target: "browser",
  conditions: ["@sardonyx/source"],
  splitting: true,
  minify: true,
};

export async function bundleSite(): Promise<Site> {
  const worker = await Bun.build({
    ...BUILD,
    entrypoints: [join(SOURCE, "worker.ts")],
    naming: "[name]-[hash].[ext]",
  });
  const entry = worker.outputs.find(
    ({ kind, path }) => kind === "entry-point" && basename(path).startsWith("worker"),
  );
  const page = await Bun.build({
    ...BUILD,
    entrypoints: [join(SOURCE, "index.html")],
    define: { WORKER_URL: JSON.stringify(entry?.path) },
  });
  const outputs = [...worker.outputs, ...page.outputs];
  return new Map(outputs.map((output) => [basename(output.path), output]));
}

export function serveSite(
  site: Site,
  { port = 0, base = "/", isolated = true }: ServeOptions = {},
): Server<undefined> {
  return Bun.serve({
    hostname: "127.0.0.1",
    port,
    fetch({ url }) {
      const { pathname } = new URL(url);
      const file =
        pathname.startsWith(base) && site.get(pathname.slice(base.length) || "index.html");
      if (!file) return new Response("Not found", { status: 404 });
      return new Response(file, {
        headers: { "content-type": file.type, ...(isolated && ISOLATION) },
      });
    },
  });
}
