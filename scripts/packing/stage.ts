// Lays packages out in folders, as their tarballs are to hold them.
//
// Our names are not ours on any registry yet, so no manifest may make a package manager look for
// one. The separate packages name each other as optional peers, which are never fetched. The
// standalone package names nothing: all that it imports lies in dist/node_modules, where every host
// looks first and no package manager does.
import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { listPackages } from "../packages.ts";

/** For each platform, the path of its addon. */
export type Addons = Readonly<Record<string, string>>;

interface Manifest {
  readonly name: string;
  readonly files: readonly string[];
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly [field: string]: unknown;
}

const OWN_FOLDERS = new Map(listPackages().map(({ name, folder }) => [name, folder]));

function readManifest(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
}

function writeManifest(folder: string, manifest: object): void {
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

/** Returns its manifest, without what only a clone needs. */
function copyOwnPackage(name: string, destination: string, addons: Addons): Manifest {
  const folder = OWN_FOLDERS.get(name) as string;
  const { scripts, devDependencies, ...manifest } = readManifest(folder);
  for (const pattern of [...manifest.files, "README.md", "LICENSE"]) {
    for (const path of new Bun.Glob(pattern).scanSync({ cwd: folder, onlyFiles: false })) {
      cpSync(join(folder, path), join(destination, path), { recursive: true });
    }
  }
  if (name === "@sardonyx/backend-native") {
    for (const [platform, path] of Object.entries(addons)) {
      cpSync(path, join(destination, "platforms", platform, "sardonyx.node"));
    }
  }
  writeManifest(destination, manifest);
  return manifest;
}

export function stageSeparate(name: string, destination: string, addons: Addons): void {
  const manifest = copyOwnPackage(name, destination, addons);
  const all = Object.entries(manifest.dependencies ?? {});
  const own = all.filter(([other]) => OWN_FOLDERS.has(other));
  writeManifest(destination, {
    ...manifest,
    dependencies: Object.fromEntries(all.filter(([other]) => !OWN_FOLDERS.has(other))),
    peerDependencies: Object.fromEntries(own),
    peerDependenciesMeta: Object.fromEntries(own.map(([other]) => [other, { optional: true }])),
  });
}

/** As Node finds it. Asking Node would need a package to export its manifest. */
function findInstalled(name: string, importer: string): string {
  const folder = join(importer, "node_modules", name);
  if (existsSync(folder)) return realpathSync(folder);
  if (dirname(importer) === importer) throw new Error(`${name} is not installed.`);
  return findInstalled(name, dirname(importer));
}

/** The folders of all that a package depends on, directly or not, by name. */
function dependenciesOf(root: string): Map<string, string> {
  const found = new Map<string, string>();
  const visit = (importer: string) => {
    for (const name of Object.keys(readManifest(importer).dependencies ?? {})) {
      // What comes with Node's types is of no use at run time.
      if (name.startsWith("@types/")) continue;
      const folder = findInstalled(name, importer);
      if (found.get(name) === folder) continue;
      if (found.has(name)) {
        throw new Error(`Two versions of ${name} are needed, and one folder holds only one.`);
      }
      found.set(name, folder);
      visit(folder);
    }
  };
  visit(root);
  return found;
}

/** Writes the `dist` of the package sardonyx, with all that it imports. */
export function gatherDist(dist: string, addons: Addons): void {
  const folder = OWN_FOLDERS.get("sardonyx") as string;
  rmSync(dist, { recursive: true, force: true });
  cpSync(join(folder, "dist"), dist, { recursive: true });
  // A "#name" is resolved from the nearest manifest, which must therefore lie beside node_modules.
  const imports = JSON.parse(
    JSON.stringify(readManifest(folder).imports).replaceAll('"./dist/', '"./'),
  );
  writeManifest(dist, { type: "module", imports });
  for (const [name, installed] of dependenciesOf(folder)) {
    const destination = join(dist, "node_modules", name);
    mkdirSync(destination, { recursive: true });
    if (OWN_FOLDERS.has(name)) copyOwnPackage(name, destination, addons);
    else {
      cpSync(installed, destination, {
        recursive: true,
        filter: (path) => path !== join(installed, "node_modules"),
      });
    }
  }
}

export function stageStandalone(destination: string, addons: Addons): void {
  const { dependencies, imports, ...manifest } = copyOwnPackage("sardonyx", destination, addons);
  writeManifest(destination, manifest);
  gatherDist(join(destination, "dist"), addons);
}
