import { fileURLToPath } from "node:url";

export const inWorkspace = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Export conditions. The tests may run on the sources, which only Bun can, in place of a build. */
export const CONDITIONS = import.meta.resolve("@sardonyx/core").endsWith(".ts")
  ? ["@sardonyx/source"]
  : [];

export const BUN = [
  process.execPath,
  ...CONDITIONS.map((condition) => `--conditions=${condition}`),
];
export const DENO = [inWorkspace("node_modules/.bin/deno"), "run", "--allow-all", "--no-lock"];
export const NODE = ["node"];

/** What a script prints. It throws if the script fails. */
export async function runScript(host, ...args) {
  const child = Bun.spawn([...host, ...args], {
    cwd: inWorkspace(""),
    stdout: "pipe",
    stderr: "pipe",
  });
  const [code, stdout, stderr] = await Promise.all([
    child.exited,
    child.stdout.text(),
    child.stderr.text(),
  ]);
  if (code !== 0) throw new Error(`${host[0]} ended with code ${code}: ${stderr}`);
  return stdout;
}
