import { beforeAll, describe, expect, test } from "bun:test";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listPackages } from "../../scripts/packages.ts";
import { inWorkspace } from "../helpers/hosts.ts";
import { RIGHT_ANSWER, rightOn } from "./answers.ts";
import { testBundlers } from "./bundlers.ts";
import { BUN, PNPM, run, TSC } from "./commands.ts";
import { printedIn, testEntries, testHosts, testWorkerd } from "./hosts.ts";
import { install, SEPARATE, temporaryFolder } from "./project.ts";

/** A block of TypeScript whose first line is a comment that names its file. */
const NAMED_BLOCK = /```ts\n(\/\/ (\S+\.ts)\n.*?)```/gs;

describe("installed from the separate tarballs", () => {
  const folder = temporaryFolder();
  const project = join(folder, "project");
  beforeAll(async () => install(project, ["npm", "install", ...SEPARATE]));

  testEntries(project, listPackages());
  testHosts(project);
  testWorkerd(project, "src/edge.js");
  testWorkerd(project, "src/edge-relaxed.js");
  testBundlers(project);

  test.each([
    ["Bun", BUN],
    ["pnpm", PNPM],
  ])("%s installs them too", async (name, packageManager) => {
    const other = join(folder, name);
    await install(other, [packageManager, "add", ...SEPARATE]);
    expect(await printedIn(other, "node", "src/script.js")).toEqual(rightOn("native"));
  });

  test.each([
    ["npm", "npm"],
    ["Bun", BUN],
    ["pnpm", PNPM],
  ])("add.js installs a chosen set with %s, and no more", async (name, packageManager) => {
    const other = join(folder, `chosen-${name}`);
    const chosen = ["backend-wasm", "@sardonyx/onnx-loader"];
    await install(other, [
      "node",
      inWorkspace("scripts/add.js"),
      ...chosen,
      "--with",
      packageManager,
    ]);
    expect(readdirSync(join(other, "node_modules/@sardonyx")).sort()).toEqual([
      "backend-wasm",
      "core",
      "onnx-loader",
      "simd",
    ]);
    expect(await printedIn(other, "node", "src/chosen.js")).toEqual(RIGHT_ANSWER);
  });

  test("add.js names the packages when it is given another", async () => {
    await expect(run(project, "node", inWorkspace("scripts/add.js"), "wasm")).rejects.toThrow(
      /no package "wasm".*backend-wasm/,
    );
  });

  test("the packed addon passes the kernel specification", async () => {
    const { passed, failed } = await printedIn(project, BUN, "src/native-spec.js");
    expect(failed).toEqual([]);
    expect(passed).toBeGreaterThan(900);
  });

  test("the backend of docs/backends.md type-checks, and passes the kernel specification", async () => {
    const page = readFileSync(inWorkspace("docs/backends.md"), "utf8");
    for (const [, code, name] of page.matchAll(NAMED_BLOCK)) {
      writeFileSync(join(project, name), code);
    }

    await run(
      project,
      TSC,
      "--noEmit",
      "--strict",
      "--allowImportingTsExtensions",
      "check-tiny-backend.ts",
    );
    const { stdout } = await run(project, BUN, "check-tiny-backend.ts");
    expect(stdout).toMatch(/^passed Add /m);
    expect(stdout).toMatch(/^passed LeakyRelu /m);
  });
});
