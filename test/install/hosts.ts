// The tests of a project that has Sardonyx installed, outside a browser.
import { expect, test } from "bun:test";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inWorkspace } from "../helpers/hosts.ts";
import { model, picture, RIGHT_ANSWER, rightOn } from "./answers.ts";
import { BUN, run, TSC, tool } from "./commands.ts";
import { serveWorker } from "./workerd.ts";

export const DENO = inWorkspace("node_modules/deno/deno");
export const NODE = process.env.SARDONYX_NODE ?? "node";

export async function printedIn(place, ...command) {
  const { stdout, stderr } = await run(place, ...command);
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

/** The app makes three sessions, and must be told once. */
export async function expectWasmAndOneWarning(reason, place, ...command) {
  const { stdout, stderr } = await run(place, ...command);
  expect(JSON.parse(stdout)).toEqual(rightOn("wasm"));
  expect(stderr.trim().split("\n")).toEqual([expect.stringMatching(reason)]);
}

export function testEntries(project, packages) {
  const entries = packages.flatMap(({ entries }) => entries);

  test("every entry resolves to a file", async () => {
    const names = JSON.stringify(entries.map(({ specifier }) => specifier));
    await run(
      project,
      NODE,
      "--input-type=commonjs",
      "--eval",
      `for (const name of ${names}) require.resolve(name)`,
    );
  });

  test.each(["nodenext", "preserve"])(
    "the types hold with --module %s and no skipLibCheck",
    async (module) => {
      const imports = entries
        .filter(({ types }) => types)
        .map(({ specifier }) => `import "${specifier}";\n`);
      writeFileSync(join(project, "src/entries.ts"), imports.join(""));
      const options = [
        "--noEmit",
        "--strict",
        "--target",
        "es2022",
        "--lib",
        "es2022,dom",
        "--module",
        module,
      ];
      await run(project, TSC, ...options, "src/typed.ts", "src/entries.ts");
    },
  );
}

export function testHosts(project) {
  test.each([
    ["Bun", [BUN]],
    ["Node", [NODE]],
    ["Deno", [DENO, "run", "--allow-read", "--allow-ffi"]],
  ])("%s", async (_, host) => {
    expect(await printedIn(project, ...host, "src/script.js")).toEqual(rightOn("native"));
    expect(await printedIn(project, ...host, "src/script.js", "wasm")).toEqual(rightOn("wasm"));
  });

  test("Deno with only --allow-read", () =>
    expectWasmAndOneWarning(/--allow-ffi/, project, DENO, "run", "--allow-read", "src/script.js"));

  test('Node, by require("sardonyx/onnxjs")', async () => {
    expect(await printedIn(project, NODE, "src/legacy.cjs")).toEqual(RIGHT_ANSWER);
  });

  test("bun build --compile, run away from node_modules", async () => {
    const elsewhere = join(project, "../elsewhere");
    cpSync(join(project, "public"), join(elsewhere, "public"), { recursive: true });
    await run(
      project,
      BUN,
      "build",
      "--compile",
      "src/script.js",
      "--outfile",
      join(elsewhere, "classify"),
    );
    expect(await printedIn(elsewhere, "./classify")).toEqual(rightOn("native"));
    expect(await printedIn(elsewhere, "./classify", "wasm")).toEqual(rightOn("wasm"));
  });

  test("Node, from esbuild's bundle, which leaves the addon behind", async () => {
    const bundle = join(project, "../bundle.mjs");
    const options = ["--bundle", "--platform=node", "--format=esm", `--outfile=${bundle}`];
    await run(project, tool("esbuild"), "src/script.js", ...options);
    await expectWasmAndOneWarning(/a bundler left it behind/, project, NODE, bundle);
  });

  test("the command line", async () => {
    const args = ["run", "public/digits.onnx", "public/seven.png", "--top", "1", "--json"];
    const { outputs, backends } = await printedIn(project, "npx", "--no", "sardonyx", ...args);
    expect(outputs.probabilities.top).toEqual([[{ index: 7, score: RIGHT_ANSWER[7] }]]);
    expect(backends).toEqual(["native"]);
  });
}

export function testWorkerd(project, entry) {
  test(`workerd serves ${entry}, request after request`, async () => {
    using worker = await serveWorker(join(project, entry));
    const form = new FormData();
    form.set("model", new File([model], "digits.onnx"));
    form.set("picture", new File([picture], "seven.png"));
    expect(await worker.post(form)).toEqual(rightOn("wasm"));
    expect(await Promise.all([worker.post(form), worker.post(form)])).toEqual([
      rightOn("wasm"),
      rightOn("wasm"),
    ]);
  });
}
