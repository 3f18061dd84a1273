import { beforeAll, describe, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listPackages } from "../../scripts/packages.ts";
import { inWorkspace } from "../helpers/hosts.ts";
import { testBundlers } from "./bundlers.ts";
import { BUN, run, TSC } from "./commands.ts";
import { testEntries, testHosts, testWorkerd } from "./hosts.ts";
import { install, pack, temporaryFolder } from "./project.ts";

/** A block of TypeScript whose first line is a comment that names its file. */
const NAMED_BLOCK = /```ts\n(\/\/ (\S+\.ts)\n.*?)```/gs;

describe("installed from tarballs", () => {
  const folder = temporaryFolder();
  const project = join(folder, "project");
  beforeAll(async () => install(project, ...(await pack(folder))));

  testEntries(project, listPackages());
  testHosts(project);
  testWorkerd(project, "src/edge.js");
  testWorkerd(project, "src/edge-relaxed.js");
  testBundlers(project);

  test("Bun installs them too, given their overrides", async () => {
    const other = join(folder, "bun-project");
    const overrides = await Bun.file(join(folder, "tarballs/overrides.json")).json();
    await Bun.write(join(other, "package.json"), JSON.stringify({ overrides }));
    await run(other, BUN, "add", "sardonyx");
    const { stdout } = await run(other, BUN, "run", "sardonyx", "run", join(project, "public/digits.onnx"), "--json");
    expect(JSON.parse(stdout).backends).toEqual(["native"]);
  });

  test("the backend of docs/backends.md type-checks, and passes the kernel specification", async () => {
    const page = readFileSync(inWorkspace("docs/backends.md"), "utf8");
    for (const [, code, name] of page.matchAll(NAMED_BLOCK)) writeFileSync(join(project, name), code);

    await run(project, TSC, "--noEmit", "--strict", "--allowImportingTsExtensions", "check-tiny-backend.ts");
    const { stdout } = await run(project, BUN, "check-tiny-backend.ts");
    expect(stdout).toMatch(/^passed Add /m);
    expect(stdout).toMatch(/^passed LeakyRelu /m);
  });
});
