import { beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { listPackages } from "../../scripts/packages.ts";
import { inWorkspace } from "../helpers/hosts.ts";
import { BUN, run } from "./commands.ts";
import { expectWasmAndOneWarning, testEntries, testHosts } from "./hosts.ts";
import { install, temporaryFolder } from "./project.ts";

/** Makes a repository of the working tree, so that changes are tested before they are committed. */
async function snapshot(repository) {
  const author = [
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.com",
    "-c",
    "commit.gpgSign=false",
  ];
  const git = (...args) =>
    run(inWorkspace(""), "git", "--git-dir", repository, "--work-tree", ".", ...author, ...args);
  await run(inWorkspace(""), "git", "init", "--bare", repository);
  await git("add", "--all");
  await git("commit", "--message", "Snapshot");
  return pathToFileURL(repository);
}

describe("installed by the git URL", () => {
  const folder = temporaryFolder();
  let specifier: string;
  beforeAll(async () => {
    specifier = `sardonyx@git+${await snapshot(join(folder, "sardonyx.git"))}`;
  });

  describe("with npm", () => {
    const project = join(folder, "npm");
    beforeAll(() => install(project, ["npm", "install", specifier]));

    // An entry that is missing here is missing from the exports of the root package.json.
    const umbrella = listPackages().filter(({ name }) => name === "sardonyx");
    testEntries(project, umbrella);
    testHosts(project);
  });

  test("with Bun and no compiler, it runs on wasm and says why", async () => {
    const project = join(folder, "bun");
    await install(project, [BUN, "add", "--trust", specifier], { env: { CC: "absent-compiler" } });
    await expectWasmAndOneWarning(/no C compiler/, project, BUN, "src/script.js");
    const { stdout } = await run(
      project,
      BUN,
      "run",
      "sardonyx",
      "run",
      "public/digits.onnx",
      "--json",
    );
    expect(JSON.parse(stdout).backends).toEqual(["wasm"]);
  });
});
