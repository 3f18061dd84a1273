// The platforms that the addon is built for, and a build that is skipped while nothing has changed.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  ADDON_SOURCES,
  type Command,
  compile,
  INSTRUCTION_SETS,
  LINK_FLAGS,
  readSources,
  versionOf,
} from "./compile.ts";

/** For each, zig's name. The number is the oldest glibc, and that of Node 20 too. */
export const ZIG_TARGETS: Readonly<Record<string, string>> = {
  "darwin-arm64": "aarch64-macos.11.0",
  "darwin-x64": "x86_64-macos.11.0",
  "linux-arm64": "aarch64-linux-gnu.2.28",
  "linux-x64": "x86_64-linux-gnu.2.28",
  "win32-x64": "x86_64-windows-gnu",
};

export const THIS_PLATFORM = `${process.platform}-${process.arch}`;
export const LOCAL_COMPILER = process.env.CC ?? (process.platform === "win32" ? "clang" : "cc");
export const LOCAL_ADDON = join(import.meta.dirname, "../build/sardonyx.node");

/** Throws the reason if it cannot. */
export async function buildAddon(
  platform: string,
  compiler: Command,
  output: string,
  target?: string,
): Promise<void> {
  const [os, cpu] = platform.split("-");
  const version = versionOf(compiler);
  if (!(platform in ZIG_TARGETS)) throw new Error(`It has no build for ${platform}.`);
  if (version === undefined) {
    throw new Error(`The C compiler "${compiler}" does not run. Set CC to GCC or Clang.`);
  }
  if (os === "win32" && !version.includes("clang")) {
    throw new Error(
      "Windows needs Clang, since MinGW's GCC misaligns the AVX registers that it spills. Set CC to it.",
    );
  }
  const recipe = {
    compiler,
    target,
    sources: ADDON_SOURCES,
    instructionSets: INSTRUCTION_SETS[cpu],
    linkFlags: [...LINK_FLAGS[os], ...(os === "darwin" ? [] : ["-s"])],
    isForWindows: os === "win32",
    output,
  };

  const stampPath = `${output}.sha256`;
  const stamp = createHash("sha256")
    .update(JSON.stringify([platform, compiler, target, version, readSources()]))
    .digest("hex");
  if (existsSync(output) && existsSync(stampPath) && readFileSync(stampPath, "utf8") === stamp) {
    return;
  }
  rmSync(stampPath, { force: true });
  await compile(recipe);
  writeFileSync(stampPath, stamp);
}
