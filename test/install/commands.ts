import { delimiter } from "node:path";
import { inWorkspace } from "../helpers/hosts.ts";

export const BUN = process.execPath;
export const TSC = inWorkspace("node_modules/.bin/tsc");
export const tool = (name) => inWorkspace(`test/install/node_modules/.bin/${name}`);
export const PNPM = tool("pnpm");

/** What `npm run` and `bun test` set, and the checkout's build cache. */
const CHECKOUT_VARIABLES = /^(npm_(?!config_(registry|cache)$)|NODE_ENV$|TURBO_CACHE_DIR$)/;

/** A user's shell has none of the checkout's programs or variables. */
const USER_ENVIRONMENT = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !CHECKOUT_VARIABLES.test(name)),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
};

/** `place` is a folder, or an object with one as `cwd` and further variables as `env`. */
export function start(place, ...command) {
  const { cwd, env } = typeof place === "string" ? { cwd: place } : place;
  const options = { cwd, env: { ...USER_ENVIRONMENT, ...env }, timeout: 300_000 };
  return Bun.spawn(command, { ...options, stdout: "pipe", stderr: "pipe" });
}

/** What a command prints. It throws if the command fails. */
export async function run(place, ...command) {
  const child = start(place, ...command);
  const [code, stdout, stderr] = await Promise.all([
    child.exited,
    child.stdout.text(),
    child.stderr.text(),
  ]);
  if (code !== 0) {
    throw new Error(`"${command.join(" ")}" ended with code ${code}:\n${stdout}${stderr}`);
  }
  return { stdout, stderr };
}
