// Compiles the kernels and the addon with GCC, Clang or `zig cc`.
import { execFile, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const own = join(import.meta.dirname, "../c");
const kernels = join(import.meta.dirname, "../../simd/c");
const headers = join(
  dirname(fileURLToPath(import.meta.resolve("node-api-headers/package.json"))),
  "include",
);

/** For each architecture, the flags of each instruction set. */
export type InstructionSets = Readonly<Record<string, readonly string[]>>;

const AVX2 = ["-mavx2", "-mfma", "-mf16c"];
const AVX512 = [...AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"];

export const INSTRUCTION_SETS: Readonly<Record<string, InstructionSets>> = {
  x64: { avx2: AVX2, avx512bw: AVX512, avx512: [...AVX512, "-mavx512vnni"] },
  arm64: { neon: [] },
};

export const LINK_FLAGS: Readonly<Record<string, readonly string[]>> = {
  linux: ["-shared", "-pthread", "-lm"],
  // The program that loads the addon has the Node-API functions.
  darwin: ["-shared", "-undefined", "dynamic_lookup"],
  win32: ["-shared"],
};

const COMPILE_FLAGS = [
  ...[
    "-O2",
    "-std=gnu11",
    "-Wall",
    "-fvisibility=hidden",
    `-I${kernels}`,
    `-I${own}`,
    `-I${headers}`,
  ],
  // Only `mul_add` may fuse. Integers wrap, and the memory holds any type.
  ...["-ffp-contract=off", "-fno-math-errno", "-fwrapv", "-fno-strict-aliasing"],
];

export const MACHINE_SOURCES = ["machine.c", "processor.c"].map((name) => join(own, name));
export const ADDON_SOURCES = [join(own, "addon.c"), ...MACHINE_SOURCES];

/** A program with any arguments of its own: as words, or as CC has them. */
export type Command = string | readonly string[];

export interface Recipe {
  readonly compiler: Command;
  /** What zig compiles for. */
  readonly target?: string;
  readonly isForWindows?: boolean;
  /** What is compiled once, beside the kernels. */
  readonly sources: readonly string[];
  readonly instructionSets: InstructionSets;
  readonly compileFlags?: readonly string[];
  readonly linkFlags: readonly string[];
  readonly output: string;
}

function wordsOf(command: Command): readonly string[] {
  return typeof command === "string" ? command.split(" ") : command;
}

/** Undefined if it does not run. */
export function versionOf(compiler: Command): string | undefined {
  const [command, ...words] = wordsOf(compiler);
  const { status, stdout } = spawnSync(command, [...words, "--version"], { encoding: "utf8" });
  return status === 0 ? stdout : undefined;
}

/** The text of all that the addon is built from, these scripts included. */
export function readSources(): string[] {
  const paths = [own, kernels, import.meta.dirname].flatMap((folder) =>
    [...new Bun.Glob("**").scanSync({ cwd: folder, absolute: true })].sort(),
  );
  return paths.map((path) => readFileSync(path, "utf8"));
}

async function runCompiler(compiler: Command, args: readonly string[]): Promise<void> {
  const [command, ...words] = wordsOf(compiler);
  const { stderr } = await promisify(execFile)(command, [...words, ...args]);
  process.stderr.write(stderr);
}

/**
 * One file that includes them all. Parsing the intrinsics again for each would take most of the
 * time.
 */
function joinKernels(folder: string): string {
  const names = readdirSync(kernels).filter((name) => name.endsWith(".c"));
  const path = join(folder, "kernels.c");
  writeFileSync(path, [...names.sort(), "entry.c"].map((name) => `#include "${name}"\n`).join(""));
  return path;
}

/** Clang 18 to 21 have a switch of their own for 512-bit registers, which zig leaves off. */
function widthFlags(compiler: Command, flags: readonly string[]): string[] {
  const hasSwitch =
    flags.includes("-mavx512f") && /^clang version (18|19|20|21)\./.test(versionOf(compiler) ?? "");
  return hasSwitch ? ["-mevex512"] : [];
}

export async function compile(recipe: Recipe): Promise<void> {
  const { compiler, sources, instructionSets, compileFlags = [], linkFlags, output } = recipe;
  const targetFlags = recipe.target ? ["-target", recipe.target] : [];
  // Clang refuses it for Windows, where all code can be moved.
  const commonFlags = [
    ...targetFlags,
    ...COMPILE_FLAGS,
    ...(recipe.isForWindows ? [] : ["-fPIC"]),
    ...compileFlags,
  ];
  const folder = mkdtempSync(join(tmpdir(), "sardonyx-native-"));
  const joined = joinKernels(folder);
  const compileOne = async (source: string, name: string, flags: readonly string[]) => {
    const object = join(folder, `${name}.o`);
    await runCompiler(compiler, [...commonFlags, ...flags, "-c", source, "-o", object]);
    return object;
  };
  try {
    const objects = await Promise.all([
      ...Object.entries(instructionSets).map(([set, flags]) =>
        compileOne(joined, set, [
          ...flags,
          ...widthFlags(compiler, flags),
          `-DINSTRUCTION_SET=${set}`,
        ]),
      ),
      ...sources.map((source) => compileOne(source, basename(source), [])),
    ]);
    mkdirSync(dirname(output), { recursive: true });
    await runCompiler(compiler, [...targetFlags, ...objects, ...linkFlags, "-o", output]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
