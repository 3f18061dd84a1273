import { beforeAll, describe } from "bun:test";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { listPackages } from "../../scripts/packages.ts";
import { inWorkspace } from "../helpers/hosts.ts";
import { testBundlers } from "./bundlers.ts";
import { run } from "./commands.ts";
import { testEntries, testHosts, testWorkerd } from "./hosts.ts";
import { install, temporaryFolder } from "./project.ts";

/** Makes a repository of the working tree, so that changes are tested before they are committed. */
async function snapshot(repository) {
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"];
  const git = (...args) => run(inWorkspace(""), "git", "--git-dir", repository, "--work-tree", ".", ...author, ...args);
  await run(inWorkspace(""), "git", "init", "--bare", repository);
  await git("add", "--all");
  await git("commit", "--message", "Snapshot");
  return pathToFileURL(repository);
}

describe("installed by the git URL", () => {
  const folder = temporaryFolder();
  const project = join(folder, "project");
  beforeAll(async () => install(project, `sardonyx@git+${await snapshot(join(folder, "sardonyx.git"))}`));

  // An entry that is missing here is missing from the exports of the root package.json.
  const umbrella = listPackages().filter(({ name }) => name === "sardonyx");
  testEntries(project, umbrella);
  testHosts(project);
  testWorkerd(project, "src/edge.js");
  // Minifying is most of webpack's time, and the tarballs give it the same code.
  testBundlers(project, ["--no-optimization-minimize"]);
});
