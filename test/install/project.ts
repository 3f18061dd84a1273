import { afterAll } from "bun:test";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inWorkspace } from "../helpers/hosts.ts";
import { batch } from "./answers.ts";
import { BUN, run } from "./commands.ts";

/** A folder outside the checkout, which is removed after the tests. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "sardonyx-install-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Resolves to the paths of the tarballs. */
export async function pack(folder) {
  const { stdout } = await run(folder, BUN, inWorkspace("scripts/pack.ts"), "tarballs");
  return stdout.trim().split("\n");
}

/** Installs packages in an empty project, and then adds what is the user's: code, a model and inputs. */
export async function install(project, ...packages) {
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
  await run(project, "npm", "install", ...packages);

  cpSync(inWorkspace("test/install/app"), project, { recursive: true });
  cpSync(inWorkspace("packages/sardonyx/assets"), join(project, "public"), { recursive: true });
  writeFileSync(join(project, "public/batch.json"), JSON.stringify({ ...batch, data: [...batch.data] }));
}
