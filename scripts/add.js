// Installs chosen packages in the project of the current folder, with those of ours that they need.
// No registry has them, so each must be named by its tarball.
//
//   node /path/to/clone/scripts/add.js backend-wasm onnx-loader
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const USAGE = "Usage: node add.js PACKAGE... [--with npm|bun|pnpm] [--from TARBALL_FOLDER]";
const LOCKFILES = { "bun.lock": "bun", "bun.lockb": "bun", "pnpm-lock.yaml": "pnpm" };

const root = fileURLToPath(new URL("..", import.meta.url));
const readManifest = (folder) =>
  JSON.parse(readFileSync(join(root, "packages", folder, "package.json"), "utf8"));
const folders = readdirSync(join(root, "packages")).filter((name) => !name.startsWith("."));
const manifests = new Map(folders.map(readManifest).map((manifest) => [manifest.name, manifest]));

function findPackage(name) {
  const manifest = manifests.get(name) ?? manifests.get(`@sardonyx/${name}`);
  if (!manifest) {
    throw new Error(`There is no package "${name}". The packages are ${folders.join(", ")}.`);
  }
  return manifest;
}

function withDependencies(names) {
  const chosen = new Set(names.map(findPackage));
  // The loop also visits what it adds.
  for (const { dependencies = {} } of chosen) {
    for (const name of Object.keys(dependencies)) {
      if (manifests.has(name)) chosen.add(manifests.get(name));
    }
  }
  return [...chosen];
}

function tarballOf({ name, version }, folder) {
  const path = join(folder, `${name.replace("@", "").replace("/", "-")}-${version}.tgz`);
  if (!existsSync(path)) {
    throw new Error(`${path} is missing. Run "npm run pack" in ${root} first.`);
  }
  return path;
}

function packageManagerHere() {
  const lockfile = Object.keys(LOCKFILES).find((name) => existsSync(name));
  return (
    LOCKFILES[lockfile] ??
    (process.versions.bun && !existsSync("package-lock.json") ? "bun" : "npm")
  );
}

function add() {
  const options = { with: { type: "string" }, from: { type: "string" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (positionals.length === 0) {
    throw new Error(`${USAGE}\nThe packages are ${folders.join(", ")}.`);
  }
  const folder = values.from ? resolve(values.from) : join(root, "tarballs");
  const paths = withDependencies(positionals).map((manifest) => tarballOf(manifest, folder));
  // On Windows the package managers are batch files, which only a shell starts.
  const command = [
    values.with ?? packageManagerHere(),
    "add",
    ...paths.map((path) => `"${path}"`),
  ].join(" ");
  console.error(command);
  return spawnSync(command, { shell: true, stdio: "inherit" }).status ?? 1;
}

try {
  process.exitCode = add();
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
