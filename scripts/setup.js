// Installs the dependencies and builds the packages, with nothing but Node. It shows their output
// only if they fail.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const root = new URL("..", import.meta.url);
const { packageManager } = JSON.parse(readFileSync(new URL("package.json", root), "utf8"));
const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1", TURBO_NO_UPDATE_NOTIFIER: "1" };

if (!existsSync(new URL("node_modules", root))) {
  console.error("Installing and building, which takes a moment once...");
}

for (const task of [
  "install --frozen-lockfile",
  "run build:packages",
  "run --silent build:addon",
]) {
  const command = `npx --yes ${packageManager} ${task}`;
  const { status, stdout, stderr } = spawnSync(command, {
    cwd: root,
    env,
    shell: true,
    encoding: "utf8",
  });
  if (status !== 0) {
    console.error(`${stdout}${stderr}\n"${command}" failed.`);
    process.exit(1);
  }
  // It prints only what the user should know.
  if (task.endsWith("build:addon")) process.stderr.write(stderr);
}
