// Makes the repository installable by its git URL. npm clones it, installs its dependencies, runs this, and packs the
// root together with the packages that it bundles.
import { execSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";

const root = new URL("..", import.meta.url);
const addon = new URL("packages/backend-native/build/", root);

// In a clone, `bun install` and `npx sardonyx` run this too, and neither should build.
const { npm_execpath: packageManager, npm_command: command } = process.env;
if (packageManager?.endsWith("npm-cli.js") && command !== "exec") {
  const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1", TURBO_NO_UPDATE_NOTIFIER: "1" };
  execSync("npm run build -- --filter=sardonyx...", { cwd: root, env, stdio: "inherit" });

  // In the place of the platform's optional package, the addon is bundled like any other dependency.
  const installed = new URL(`node_modules/@sardonyx/backend-native-${process.platform}-${process.arch}/`, root);
  if (existsSync(new URL("package.json", addon))) cpSync(addon, installed, { recursive: true });
}
