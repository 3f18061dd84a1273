import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { bytesOf } from "@sardonyx/core/plugin";
import { Tensor } from "sardonyx";
import { workspace } from "./helpers/cli.ts";
import {
  echoModel,
  modelProto,
  optionalProto,
  sequenceProto,
  tensorProto,
} from "./helpers/onnx.ts";

const { folder, sardonyx, json, write } = workspace();
const floats = (...values) => new Tensor("float32", values);
const longs = (...values) => new Tensor("int64", values);

/** A case whose model returns `actual`. */
function writeCase(
  name,
  actual,
  expected,
  { type = actual.type, encode = tensorProto, tolerance } = {},
) {
  write({
    [`${name}/model.onnx`]: echoModel(["x", type]),
    [`${name}/test_data_set_0/input_0.pb`]: encode(actual),
    [`${name}/test_data_set_0/output_0.pb`]: encode(expected),
    ...(tolerance && { [`${name}/data.json`]: JSON.stringify(tolerance) }),
  });
}

const sequence = { type: "sequence<float32>", encode: sequenceProto };
const optional = { type: "optional<float32>", encode: optionalProto };

test.each([
  ["close floats", floats(1.0005, Number.NaN, Infinity), floats(1, Number.NaN, Infinity)],
  ["rtol", floats(1.05), floats(1), { tolerance: { rtol: 0.1 } }],
  ["atol", floats(0.05), floats(0), { tolerance: { atol: 0.1 } }],
  ["scale", floats(0.5, 100), floats(0, 100), { tolerance: { scale: 0.01 } }],
  ["float16", new Tensor("float16", [1.002]), new Tensor("float16", [1])],
  ["a sequence", [floats(1), floats(2, 3)], [floats(1), floats(2, 3)], sequence],
  ["an empty optional", null, null, optional],
])("passes %s", async (name, actual, expected, options = {}) => {
  writeCase(name, actual, expected, options);
  expect(await json("check", name)).toMatchObject({ total: 1, passed: 1 });
});

test.each([
  [
    "a float",
    floats(1, 2, 3.5, 4).reshape([2, 2]),
    floats(1, 2, 3, 4).reshape([2, 2]),
    "element [1, 0] is 3.5, expected 3 (1 of 4 wrong)",
  ],
  ["NaN", floats(Number.NaN), floats(1), "element [0] is NaN, expected 1"],
  ["an infinity", floats(1), floats(Infinity), "element [0] is 1, expected Infinity"],
  ["a float beside a mask value", floats(2, -3e38), floats(1, -3e38), "element [0] is 2"],
  [
    "an int64",
    longs(2n ** 60n),
    longs(2n ** 60n + 1n),
    "element [0] is 1152921504606846976, expected 1152921504606846977",
  ],
  ["dims", floats(1), floats(1).reshape([]), "it is float32[1], expected float32[]"],
  ["a type", floats(1), longs(1n), "it is float32[1], expected int64[1]"],
  ["an item", [floats(1), floats(2)], [floats(1), floats(3)], "item 1: element [0] is 2", sequence],
  ["a length", [floats(1)], [], "it is a sequence of 1 item, expected a sequence of 0", sequence],
  ["an optional", null, floats(1), "it is nothing, expected float32[1]", optional],
])("finds a difference in %s", async (name, actual, expected, message, options = {}) => {
  writeCase(name, actual, expected, options);
  const { code, stdout } = await sardonyx("check", name);
  expect(code).toBe(1);
  expect(stdout).toContain(`test_data_set_0, output "x_out": ${message}`);
});

test("flags override data.json", async () => {
  writeCase("loose", floats(1.05), floats(1), { tolerance: { rtol: 0.1 } });
  expect((await sardonyx("check", "loose", "--rtol", "0.01")).code).toBe(1);
});

test("finds external data beside the model", async () => {
  write({
    "external/adder.onnx": modelProto({
      inputs: [["x", "float32", [2]]],
      outputs: [["y", "float32"]],
      nodes: [["Add", ["x", "w"], ["y"]]],
      initializers: [tensorProto(floats(10, 20), "w", "weights.bin")],
    }),
    "external/weights.bin": bytesOf(floats(10, 20)),
    "external/test_data_set_0/input_0.pb": tensorProto(floats(1, 2)),
    "external/test_data_set_0/output_0.pb": tensorProto(floats(11, 22)),
  });
  expect((await json("check", "external")).passed).toBe(1);
});

test("walks a tree once, and goes on after a broken case", async () => {
  writeCase("tree/deep/good", floats(1), floats(1));
  writeCase("tree/bad-settings", floats(1), floats(1), { tolerance: { rtol: "much" } });
  write({
    "tree/no-data/model.onnx": echoModel(["x", "float32"]),
    "tree/no-output/model.onnx": echoModel(["x", "float32"]),
    "tree/no-output/test_data_set_0/input_0.pb": tensorProto(floats(1)),
  });
  symlinkSync(join(folder, "tree"), join(folder, "tree/deep/loop"), "junction");
  const { code, stdout } = await sardonyx("check", "tree", "--quiet");
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /"rtol" must be a number.*no test_data_set_N.*output_0\.pb.*1 of 4 passed, 3 failed\n$/s,
  );
  expect(stdout).not.toContain("good");
});

test("a folder with no case is a failure", async () => {
  write({ "bare/notes.txt": "" });
  expect(await sardonyx("check", "bare")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no model.onnx"),
  });
});
