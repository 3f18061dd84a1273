import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, resolve, sep } from "node:path";
import { inWorkspace } from "./helpers/hosts.ts";

/** Which of our packages each may import. `sardonyx` joins the others, and may import any. */
const ALLOWED = {
  core: [],
  "onnx-loader": ["core"],
  "darknet-loader": ["core", "onnx-loader"],
  simd: ["core"],
  "backend-cpu": ["core"],
  "backend-wasm": ["core", "simd"],
  "backend-native": ["core", "simd"],
  "backend-webgl": ["core"],
  "backend-webgpu": ["core"],
  "kernel-spec": ["core"],
  server: ["core"],
};

const PACKAGES = readdirSync(inWorkspace("packages"));
const LIBRARIES = PACKAGES.filter((name) => name !== "sardonyx");
const IMPORT =
  /^(?:import|export)\b[^;=]*?\bfrom "([^"]+)"|^import "([^"]+)"|\bimport\("([^"]+)"\)/gm;

const manifestOf = (name) =>
  JSON.parse(readFileSync(inWorkspace(`packages/${name}/package.json`), "utf8"));
const packageOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];

/** Every import in a package's sources, those of types too. */
function importsOf(name) {
  const folder = inWorkspace(`packages/${name}`);
  return [...new Bun.Glob("src/**/*.{ts,js}").scanSync(folder)].flatMap((file) => {
    const matches = [...readFileSync(join(folder, file), "utf8").matchAll(IMPORT)];
    return matches.map(([, ...groups]) => ({
      file: file.replaceAll(sep, "/"),
      specifier: groups.find(Boolean),
    }));
  });
}

test.each(LIBRARIES)("%s imports only the packages below it", (name) => {
  const ours = importsOf(name).filter(({ specifier }) => /^@?sardonyx\b/.test(specifier));
  const allowed = ALLOWED[name].map((other) => `@sardonyx/${other}`);
  expect(ours.filter(({ specifier }) => !allowed.includes(packageOf(specifier)))).toEqual([]);
});

test.each(PACKAGES)("%s reaches into no other package's files", (name) => {
  const folder = inWorkspace(`packages/${name}/`);
  const relative = importsOf(name).filter(({ specifier }) => specifier.startsWith("."));
  expect(relative).not.toBeEmpty();
  const leaves = ({ file, specifier }) =>
    !resolve(folder, file, "..", specifier).startsWith(folder);
  expect(relative.filter(leaves)).toEqual([]);
});

test.each(LIBRARIES)("%s uses a host's own modules only behind an export condition", (name) => {
  const conditional = JSON.stringify(manifestOf(name).imports ?? {});
  const hosts = importsOf(name).filter(({ specifier }) => isBuiltin(specifier));
  expect(hosts.filter(({ file }) => !conditional.includes(`"./${file}"`))).toEqual([]);
});

test.each(LIBRARIES)("%s tells bundlers that importing it does nothing", (name) => {
  expect(manifestOf(name).sideEffects).toBe(false);
});

test("core depends on nothing", () => {
  expect(manifestOf("core").dependencies).toBeUndefined();
  expect(importsOf("core").filter(({ specifier }) => !specifier.startsWith("."))).toEqual([]);
});

test("core's graph knows no operator", () => {
  const ofGraph = importsOf("core").filter(({ file }) => file.startsWith("src/graph/"));
  expect(ofGraph.filter(({ specifier }) => specifier.includes("/operators/"))).toEqual([]);
});
