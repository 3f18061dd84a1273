// Packs the built packages as they would be published, with this machine's addon: pack.ts [FOLDER]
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
const names = await $`npm pack ${folders} --pack-destination ${destination} --loglevel error`.text();
for (const name of names.trim().split("\n")) console.log(join(destination, name));
