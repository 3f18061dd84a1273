import { afterAll, describe, expect, test } from "bun:test";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildAddon } from "../scripts/platforms.ts";

const folder = mkdtempSync(join(tmpdir(), "sardonyx-build-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** A compiler that runs a script for each file, and counts its links. */
function fakeCompiler(name, version, script) {
  const path = join(folder, `${name}.js`);
  const lines = [
    'import { appendFileSync } from "node:fs";',
    `if (process.argv.includes("--version")) console.log("${version}");`,
    `else { ${script}; appendFileSync(process.argv.at(-1), "x"); }`,
  ];
  writeFileSync(path, lines.join("\n"));
  return [process.execPath, path];
}

describe("building the addon", () => {
  test("is skipped while nothing has changed", async () => {
    const output = join(folder, "twice.node");
    const compiler = fakeCompiler("sound", "gcc", "");
    await buildAddon("linux-arm64", compiler, output);
    await buildAddon("linux-arm64", compiler, output);
    expect(readFileSync(output, "utf8")).toBe("x");
  });

  test("reports the compiler's words, and is tried again", async () => {
    const output = join(folder, "failed.node");
    const broken = fakeCompiler("fickle", "gcc", 'console.error("no space left"); process.exit(1)');
    await expect(buildAddon("linux-arm64", broken, output)).rejects.toThrow("no space left");
    await buildAddon("linux-arm64", fakeCompiler("fickle", "gcc", ""), output);
    expect(readFileSync(output, "utf8")).toBe("x");
  });

  test("refuses GCC for Windows", async () => {
    const gcc = fakeCompiler("mingw", "x86_64-w64-mingw32-gcc (GCC) 12", "");
    await expect(buildAddon("win32-x64", gcc, join(folder, "windows.node"))).rejects.toThrow(
      "Windows needs Clang",
    );
  });

  test("names a compiler that does not run", async () => {
    await expect(buildAddon("linux-x64", "absent-cc", join(folder, "none.node"))).rejects.toThrow(
      '"absent-cc" does not run',
    );
  });
});
