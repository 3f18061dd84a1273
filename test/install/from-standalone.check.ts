import { beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { listPackages } from "../../scripts/packages.ts";
import { rightOn } from "./answers.ts";
import { testBundlers } from "./bundlers.ts";
import { BUN, PNPM } from "./commands.ts";
import { DENO, printedIn, testEntries, testHosts, testWorkerd } from "./hosts.ts";
import { install, STANDALONE, temporaryFolder } from "./project.ts";

/** The first bytes of ELF, Mach-O and PE files. */
const MAGIC = { linux: "7f454c46", darwin: "cffaedfe", win32: "4d5a" };

describe("installed from the standalone tarball", () => {
  const folder = temporaryFolder();
  const project = join(folder, "project");
  const env = { PATH: join(folder, "path") };
  beforeAll(async () => {
    // No compiler is among these.
    mkdirSync(env.PATH);
    for (const name of ["node", "npm", "sh"]) symlinkSync(Bun.which(name), join(env.PATH, name));
    await install(project, ["npm", "install", "--ignore-scripts", STANDALONE], {
      env,
      isOffline: true,
    });
  });

  test.each(["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"])(
    "it has the addon for %s",
    async (platform) => {
      const native = join(
        project,
        "node_modules/sardonyx/dist/node_modules/@sardonyx/backend-native",
      );
      const addon = await Bun.file(join(native, "platforms", platform, "sardonyx.node")).bytes();
      expect(addon.subarray(0, 4).toHex()).toStartWith(MAGIC[platform.split("-")[0]]);
    },
  );

  test.each([
    ["npm", "npm"],
    ["Bun", BUN],
    ["pnpm", PNPM],
  ])(
    "%s needs no registry and no compiler, and every host then runs native",
    async (name, packageManager) => {
      const place = { cwd: join(folder, name), env };
      await install(place.cwd, [packageManager, "add", STANDALONE], { env, isOffline: true });
      for (const host of [[BUN], ["node"], [DENO, "run", "--allow-read", "--allow-ffi"]]) {
        expect(await printedIn(place, ...host, "src/script.js")).toEqual(rightOn("native"));
      }
      const { backends } = await printedIn(
        place,
        "node_modules/.bin/sardonyx",
        "run",
        "public/digits.onnx",
        "--json",
      );
      expect(backends).toEqual(["native"]);
    },
  );

  testEntries(
    project,
    listPackages().filter(({ name }) => name === "sardonyx"),
  );
  testHosts(project);
  testWorkerd(project, "src/edge.js");
  // Minifying is most of webpack's time, and the separate tarballs give it the same code.
  testBundlers(project, ["--no-optimization-minimize"]);
});
