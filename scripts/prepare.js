// Makes the repository installable by its git URL: it builds the packages, and gathers them in
// dist/.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, sep } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1", TURBO_NO_UPDATE_NOTIFIER: "1" };
const { npm_execpath: packageManager = "", npm_command: command } = process.env;

function build(bun, cwd) {
  execFileSync(bun, ["run", "build"], { cwd, env, stdio: "inherit" });
  execFileSync(bun, ["scripts/packing/gather.ts", join(root, "dist")], {
    cwd,
    env,
    stdio: "inherit",
  });
}

/**
 * Bun puts the bare sources into the user's project. The tools that build them are large, so they
 * go elsewhere.
 */
function buildInCopy(bun) {
  const copy = mkdtempSync(join(tmpdir(), "sardonyx-build-"));
  try {
    cpSync(root, copy, { recursive: true });
    execFileSync(bun, ["install", "--frozen-lockfile"], { cwd: copy, env, stdio: "inherit" });
    build(bun, copy);
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

if (basename(packageManager).startsWith("bun")) {
  // In a clone, `bun install` runs this too, and should not build.
  if (root.includes(`${sep}node_modules${sep}`)) buildInCopy(packageManager);
} else if (command !== "exec") {
  // npm has installed the tools, Bun among them. `npx sardonyx` in a clone runs this too.
  build("bun", root);
}
