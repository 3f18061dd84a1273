// Builds the addon as a platform's package, with the compiler in CC, or else `cc`.
//
//   build-addon.ts              for this machine, into build/, where a clone finds it
//   build-addon.ts linux-arm64  for that platform, into platforms/linux-arm64/
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../package.json" with { type: "json" };
import { ADDON_SOURCES, compile, INSTRUCTION_SETS, isRunnable, LINK_FLAGS } from "./compile.ts";

const ADDON = "sardonyx.node";
const root = join(import.meta.dirname, "..");
const compiler = process.env.CC ?? "cc";

/** Why the addon cannot be built for a platform, if it cannot. */
function obstacleTo(platform: string): string | undefined {
  if (!(`${manifest.name}-${platform}` in manifest.optionalDependencies)) return `there is no build for ${platform}`;
  return isRunnable(compiler) ? undefined : `the C compiler "${compiler}" does not run`;
}

/** The files that make the addon's folder a package. */
function describePackage(platform: string, folder: string): void {
  const [os, cpu] = platform.split("-");
  const { version, license, publishConfig } = manifest;
  const name = `${manifest.name}-${platform}`;
  const description = `The addon of ${manifest.name} for ${platform}`;
  const where = { os: [os], cpu: [cpu], ...(os === "linux" && { libc: ["glibc"] }) };
  const files = { type: "commonjs", main: ADDON, files: [ADDON] };
  const contents = { name, version, description, license, ...files, ...where, publishConfig };
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(contents, null, 2)}\n`);
  writeFileSync(join(folder, "README.md"), `# ${name}\n\n${description}, which installs it where it fits.\n`);
  copyFileSync(join(root, "LICENSE"), join(folder, "LICENSE"));
}

async function build(platform: string, folder: string): Promise<void> {
  const [os, cpu] = platform.split("-");
  const instructionSets = INSTRUCTION_SETS[cpu];
  const linkFlags = [...LINK_FLAGS[os], ...(os === "darwin" ? [] : ["-s"])];
  await compile({ compiler, sources: ADDON_SOURCES, instructionSets, linkFlags, output: join(folder, ADDON) });
  describePackage(platform, folder);
}

/** Without the addon, sessions use wasm, so this never fails the build of a clone. */
async function buildForThisMachine(): Promise<void> {
  const platform = `${process.platform}-${process.arch}`;
  const folder = join(root, "build");
  rmSync(folder, { recursive: true, force: true });
  const obstacle = obstacleTo(platform) ?? (await build(platform, folder).catch(String));
  if (obstacle) console.warn(`The native addon is left out: ${obstacle}`);
}

async function buildPackage(platform: string): Promise<void> {
  const obstacle = obstacleTo(platform);
  if (obstacle) throw new Error(`Cannot build the addon: ${obstacle}.`);
  await build(platform, join(root, "platforms", platform));
}

const [platform] = process.argv.slice(2);
await (platform ? buildPackage(platform) : buildForThisMachine());
