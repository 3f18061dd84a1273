import { afterAll } from "bun:test";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export function inPackage(path) {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const DIGITS = inPackage("assets/digits.onnx");
export const SEVEN = inPackage("assets/seven.png");
export const DENO = [inPackage("../../node_modules/.bin/deno"), "run", "-A", "--no-lock"];

/** Whether the tests run on the sources, which only Bun can, and not on a build. */
export const FROM_SOURCE = import.meta.resolve("sardonyx").endsWith(".ts");
export const BUN = FROM_SOURCE
  ? [process.execPath, "--conditions=@sardonyx/source"]
  : [process.execPath];

export async function spawn(command, cwd, env = {}) {
  const child = Bun.spawn(command, {
    cwd,
    env: { ...process.env, ...env },
    stdout: "pipe",
    stderr: "pipe",
  });
  const [code, stdout, stderr] = await Promise.all([
    child.exited,
    child.stdout.text(),
    child.stderr.text(),
  ]);
  return { code, stdout, stderr };
}

/** A temporary folder, and the command line as it runs there. */
export function workspace() {
  const folder = mkdtempSync(join(tmpdir(), "sardonyx-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  const cli = inPackage(FROM_SOURCE ? "src/cli.ts" : "bin/sardonyx.js");
  const sardonyx = (...args) =>
    spawn([...BUN, cli, ...args], folder, { SARDONYX_CACHE: join(folder, "cache") });
  return {
    folder,
    sardonyx,
    /** The report of a command that must succeed. */
    async json(...args) {
      const { code, stdout, stderr } = await sardonyx(...args, "--json");
      if (code !== 0) throw new Error(stderr);
      return JSON.parse(stdout);
    },
    write(files) {
      for (const [path, content] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), content);
      }
    },
  };
}
