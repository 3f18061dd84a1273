// Packs the built packages, and prints the tarballs' paths: one for each package, and last the
// standalone one.
//
//   pack.ts [FOLDER]
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { $ } from "bun";
import { listPackages, ROOT } from "./packages.ts";
import { buildAddons } from "./packing/addons.ts";
import { stageSeparate, stageStandalone } from "./packing/stage.ts";

async function pack(folders: readonly string[], destination: string): Promise<void> {
  mkdirSync(destination, { recursive: true });
  // Users install the whole folder by a pattern, so none may be left of an earlier version.
  for (const path of new Bun.Glob("sardonyx-*.tgz").scanSync({
    cwd: destination,
    absolute: true,
  })) {
    rmSync(path);
  }
  const report = await $`npm pack ${folders} --pack-destination ${destination} --json`.json();
  for (const { filename } of Object.values<{ filename: string }>(report)) {
    console.log(join(destination, filename));
  }
}

const destination = resolve(process.argv[2] ?? join(ROOT, "tarballs"));
const addons = await buildAddons();
const staging = mkdtempSync(join(tmpdir(), "sardonyx-pack-"));
try {
  const names = listPackages().map(({ name }) => name);
  for (const name of names) stageSeparate(name, join(staging, name), addons);
  await pack(
    names.map((name) => join(staging, name)),
    destination,
  );
  stageStandalone(join(staging, "standalone"), addons);
  await pack([join(staging, "standalone")], join(destination, "standalone"));
} finally {
  rmSync(staging, { recursive: true });
}
