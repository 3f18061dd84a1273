import { afterAll, expect } from "bun:test";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inWorkspace } from "../helpers/hosts.ts";
import { batch } from "./answers.ts";
import { run } from "./commands.ts";

const packed = (pattern) => [
  ...new Bun.Glob(pattern).scanSync({ cwd: inWorkspace("tarballs"), absolute: true }),
];

/** What `npm run pack` wrote. */
export const SEPARATE = packed("*.tgz");
export const [STANDALONE] = packed("standalone/*.tgz");

/** A folder outside the checkout, which is removed after the tests. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "sardonyx-install-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A registry that has nothing, and remembers what it was asked for. */
function serveEmptyRegistry(asked) {
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      asked.push(new URL(url).pathname);
      return new Response(null, { status: 404 });
    },
  });
}

/**
 * Runs a command that installs packages in an empty project, and then adds what is the user's:
 * code, a model and inputs. It fails if a registry is asked for a name in our scope. With
 * `isOffline`, there is no other registry either.
 */
export async function install(project, command, { env = {}, isOffline = false } = {}) {
  const asked = [];
  using registry = serveEmptyRegistry(asked);
  const settings = Object.fromEntries(
    ["@sardonyx:registry", ...(isOffline ? ["registry"] : [])].map((key) => [
      key,
      registry.url.href,
    ]),
  );
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
  // The file reaches Bun and pnpm, and the variables reach the npm that prepares a git dependency.
  writeFileSync(
    join(project, ".npmrc"),
    Object.entries(settings)
      .map(([key, url]) => `${key}=${url}\n`)
      .join(""),
  );
  const variables = Object.fromEntries(
    Object.entries(settings).map(([key, url]) => [`npm_config_${key}`, url]),
  );
  await run({ cwd: project, env: { ...variables, ...env } }, ...command);
  expect(asked.filter((path) => path.includes("sardonyx"))).toEqual([]);
  rmSync(join(project, ".npmrc"));

  cpSync(inWorkspace("test/install/app"), project, { recursive: true });
  cpSync(inWorkspace("packages/sardonyx/assets"), join(project, "public"), { recursive: true });
  writeFileSync(
    join(project, "public/batch.json"),
    JSON.stringify({ ...batch, data: [...batch.data] }),
  );
}
