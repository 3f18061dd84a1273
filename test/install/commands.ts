import { delimiter } from "node:path";
import { inWorkspace } from "../helpers/hosts.ts";

export const BUN = process.execPath;
export const TSC = inWorkspace("node_modules/.bin/tsc");
export const tool = (name) => inWorkspace(`test/install/node_modules/.bin/${name}`);

/** What `npm run` and `bun test` set, and the checkout's build cache. */
const CHECKOUT_VARIABLES = /^(npm_(?!config_(registry|cache)$)|NODE_ENV$|TURBO_CACHE_DIR$)/;

/** A user's shell has none of the checkout's programs or variables. */
const USER_ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !CHECKOUT_VARIABLES.test(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
};

export function start(cwd, ...command) {
  return Bun.spawn(command, { cwd, env: USER_ENVIRONMENT, stdout: "pipe", stderr: "pipe", timeout: 300_000 });
}

/** What a command prints. It throws if the command fails. */
export async function run(cwd, ...command) {
  const child = start(cwd, ...command);
  const [code, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
  if (code !== 0) throw new Error(`"${command.join(" ")}" ended with code ${code}:\n${stdout}${stderr}`);
  return { stdout, stderr };
}
