import { afterAll, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Tensor } from "sardonyx";
import { DIGITS, FROM_SOURCE, inPackage, spawn, workspace } from "./helpers/cli.ts";
import { modelProto, tensorProto } from "./helpers/onnx.ts";

const { sardonyx, write } = workspace();
const ODD_NAME = 'a"; */ process.exit(1); \u001b[2J\n\u2028';

write({
  "mixed.onnx": modelProto({
    inputs: [
      ["input_ids", "int64", ["*/ batch", 3]],
      [ODD_NAME, "string", [1]],
      ["list", "sequence<float32>"],
      ["maybe", "optional<int32>"],
      ["bias", "int64", [1]],
    ],
    outputs: [
      ["sum:0", "int64"],
      ["items", "sequence<float32>"],
    ],
    nodes: [
      ["Add", ["input_ids", "bias"], ["sum:0"]],
      ["Identity", ["list"], ["items"]],
    ],
    initializers: [tensorProto(new Tensor("int64", [1], [1]), "bias")],
  }),
  "unknown.onnx": modelProto({
    inputs: [["x", "float32", [1]]],
    outputs: [["y", "bool"]],
    nodes: [["Frobnicate", ["x"], ["y"]]],
  }),
});

async function typesOf(model) {
  const { code, stdout, stderr } = await sardonyx("inspect", model, "--types");
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout;
}

test("inspect --types declares a model that cannot run too", async () => {
  expect(await typesOf("unknown.onnx")).toContain('y: Tensor<"bool">;');
});

test("inspect --types keeps names as text", async () => {
  const types = await typesOf("mixed.onnx");
  expect(types).not.toContain("\u001b");
  expect(new Bun.Transpiler({ loader: "ts" }).transformSync(types).trim()).toBe("");
});

test.skipIf(FROM_SOURCE)(
  "create takes the printed types, and mistakes do not compile",
  async () => {
    // In the workspace, from where "sardonyx" resolves.
    mkdirSync(inPackage(".cache"), { recursive: true });
    const folder = mkdtempSync(inPackage(".cache/types-"));
    afterAll(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, "digits.ts"), await typesOf(DIGITS));
    writeFileSync(join(folder, "mixed.ts"), await typesOf("mixed.onnx"));
    const program = readFileSync(inPackage("test/fixtures/typed-program.txt"), "utf8");
    writeFileSync(
      join(folder, "program.ts"),
      program.replaceAll("ODD_NAME", JSON.stringify(ODD_NAME)),
    );

    const options = [
      "--ignoreConfig",
      "--noEmit",
      "--strict",
      "--module",
      "preserve",
      "--target",
      "esnext",
    ];
    const check = () =>
      spawn([inPackage("../../node_modules/.bin/tsc"), ...options, "program.ts"], folder);
    expect(await check()).toEqual({ code: 0, stdout: "", stderr: "" });

    writeFileSync(
      join(folder, "program.ts"),
      program.replace("// @ts-expect-error: an input too many", ""),
    );
    expect((await check()).stdout).toContain("The model has no input other");
  },
);
