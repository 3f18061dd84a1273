// Checks that each tarball is fit to publish.
import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { checkPackage, createPackageFromTarballData } from "@arethetypeswrong/core";
import { publint } from "publint";
import { inWorkspace } from "../helpers/hosts.ts";
import { SEPARATE, STANDALONE } from "./project.ts";

describe.each(
  [...SEPARATE, STANDALONE].map((path) => [
    relative(inWorkspace("tarballs"), path),
    Bun.file(path),
  ]),
)("%s", (_, tarball) => {
  test("has the licence and a README", async () => {
    const files = await new Bun.Archive(await tarball.bytes()).files();
    const { name } = await files.get("package/package.json").json();
    expect(await files.get("package/LICENSE")?.text()).toBe(
      readFileSync(inWorkspace("LICENSE"), "utf8"),
    );
    expect(await files.get("package/README.md")?.text()).toStartWith(`# ${name}\n`);
  });

  test("is clean under publint", async () => {
    const { messages } = await publint({ pack: { tarball: await tarball.arrayBuffer() } });
    // The standalone package has "imports" in dist/package.json. The other checks show that hosts
    // and bundlers heed it.
    const expected = tarball.name === STANDALONE ? ["NESTED_PACKAGE_JSON_FIELD_IGNORED"] : [];
    expect(messages.map(({ code }) => code)).toEqual(expected);
  });

  test("is clean under are-the-types-wrong", async () => {
    const { problems = [] } = await checkPackage(
      createPackageFromTarballData(await tarball.bytes()),
    );
    // The packages are ES modules only, which `require` loads on every Node that they support.
    expect(problems.filter(({ kind }) => kind !== "CJSResolvesToESM")).toEqual([]);
  });
});
