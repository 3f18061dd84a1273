import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { start, tool } from "./commands.ts";

/**
 * Bundles as wrangler does: with its conditions, and with a `.wasm` import as a module of its own.
 */
async function bundle(entry, folder) {
  const conditions = ["workerd", "worker", "browser"];
  const outfile = join(folder, "worker.js");
  await build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    format: "esm",
    conditions,
    loader: { ".wasm": "copy" },
  });
}

function configurationFor(folder) {
  const binaries = readdirSync(folder).filter((name) => name.endsWith(".wasm"));
  const modules = [
    '(name = "worker.js", esModule = embed "worker.js")',
    ...binaries.map((name) => `(name = "${name}", wasm = embed "${name}")`),
  ];
  return `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [(name = "main", worker = (compatibilityDate = "2026-12-01", modules = [${modules}]))],
      sockets = [(name = "http", address = "127.0.0.1:0", service = "main")],
    );`;
}

/** Serves the Worker in the file `entry`, until the result is disposed of. */
export async function serveWorker(entry) {
  const folder = `${entry}.build`;
  await bundle(entry, folder);
  writeFileSync(join(folder, "config.capnp"), configurationFor(folder));
  const child = start(
    folder,
    tool("workerd"),
    "serve",
    "config.capnp",
    "--control-fd=1",
    "--verbose",
  );
  const { value: announcement } = await child.stdout.getReader().read();
  if (!announcement) throw new Error(`workerd did not start: ${await child.stderr.text()}`);
  const { port } = JSON.parse(new TextDecoder().decode(announcement));
  return {
    async post(body) {
      const response = await fetch(`http://127.0.0.1:${port}/`, { method: "POST", body });
      if (response.ok) return response.json();
      child.kill("SIGKILL");
      throw new Error(`The Worker failed: ${await child.stderr.text()}`);
    },
    [Symbol.dispose]: () => child.kill("SIGKILL"),
  };
}
