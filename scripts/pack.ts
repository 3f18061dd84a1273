// Packs the built packages as they would be published, with this machine's addon, and prints the tarballs' paths.
//
//   pack.ts [FOLDER]
import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { $ } from "bun";
import { listPackages, ROOT } from "./packages.ts";

const ADDON_PACKAGE = join(ROOT, "packages/backend-native/build");

const destination = resolve(process.argv[2] ?? join(ROOT, "tarballs"));
const folders = listPackages().map(({ folder }) => folder);
if (existsSync(join(ADDON_PACKAGE, "package.json"))) folders.push(ADDON_PACKAGE);
else console.warn("The native addon was not built, so it is left out. Sessions will use wasm.");

mkdirSync(destination, { recursive: true });
const report = await $`npm pack ${folders} --pack-destination ${destination} --json`.json();

// Bun looks for a tarball's dependencies on the registry, unless overrides say where they are.
const overrides: Record<string, string> = {};
for (const { name, filename } of Object.values<{ name: string; filename: string }>(report)) {
  overrides[name] = `file:${join(destination, filename)}`;
  console.log(join(destination, filename));
}
await Bun.write(join(destination, "overrides.json"), `${JSON.stringify(overrides, null, 2)}\n`);
