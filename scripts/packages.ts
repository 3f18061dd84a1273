// The packages of the workspace and their entries, as their manifests give them.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const ROOT = join(import.meta.dirname, "..");

export interface Entry {
  /** What a program imports, such as "sardonyx/image". */
  readonly specifier: string;
  /** The path of its built declarations, if it has any. */
  readonly types: string | undefined;
}

export interface Package {
  readonly name: string;
  readonly folder: string;
  readonly entries: readonly Entry[];
}

type Target = string | { readonly types?: string };

function readPackage(manifestPath: string): Package {
  const folder = dirname(manifestPath);
  const { name, exports } = JSON.parse(readFileSync(manifestPath, "utf8"));
  const entries = Object.entries<Target>(exports).map(([subpath, target]) => ({
    specifier: name + subpath.slice(1),
    types: typeof target === "object" && target.types ? join(folder, target.types) : undefined,
  }));
  return { name, folder, entries };
}

export function listPackages(): Package[] {
  return [...new Bun.Glob("packages/*/package.json").scanSync({ cwd: ROOT, absolute: true })]
    .sort()
    .map(readPackage);
}
