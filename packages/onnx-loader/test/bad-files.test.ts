import { expect, test } from "bun:test";
import { SardonyxError } from "@sardonyx/core";
import { loadModel } from "@sardonyx/onnx-loader";
import * as fc from "fast-check";
import {
  float,
  floats,
  info,
  localFunction,
  model,
  node,
  reference,
  sparse,
  subgraph,
  tensor,
} from "./onnx-writer.ts";
import { expectError, f32, i64 } from "./support.ts";

test.each([
  ["empty", ""],
  ["Git LFS pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"],
  ["HTML", "\n<!DOCTYPE html><html><body>Sign in</body></html>"],
  ["JSON text", '{"error":"Entry not found"}'],
  ["plain text", "404: Not Found"],
  ["zip archive; unpack", "PK\x03\x04\x14\0\0\0model.onnx"],
  ["PyTorch checkpoint (a zip", "PK\x03\x04\0\0\x08\x08archive/data.pkl"],
  ["pickle", "\x80\x02\x8a\x0al\xfc\x9cF"],
  ["safetensors", '\x40\0\0\0\0\0\0\0{"w":{"dtype":"F32"'],
  ["GGUF", "GGUF\x03\0\0\0"],
  ["TFLite", "\x1c\0\0\0TFL3\x14\0"],
  [".ort file", "\x14\0\0\0ORTM\0\0"],
  ["HDF5", "\x89HDF\r\n\x1a\n"],
  ["gzip", "\x1f\x8b\x08\0"],
  ["not an ONNX model", "\xff\xfe\xfd\xfc"],
])("a file that is no model is named: %s", (text, content) => {
  return expectError(loadModel(Buffer.from(content, "latin1")), "INVALID_MODEL", text);
});

const body = subgraph({
  inputs: ["s", "e"],
  nodes: [node("Add", ["s", "e"], ["y"], { broadcast: 1, axis: 0 })],
});
const parts = {
  opset: 6,
  inputs: [info("x", "float32", ["n", 2]), info("m", "sequence<map<string,float32>>")],
  initializers: [tensor("w", f32([1, 2])), tensor("i", i64([3]))],
  sparseInitializers: [sparse("s", f32([1]), i64([0, 1], [1, 2]), [2, 2])],
  nodes: [
    node("Constant", [], ["c"], { value_ints: [1, 2] }),
    node("Pad", ["x"], ["p"], { pads: [0, 1, 0, 1], value: float(1) }),
    node("Upsample", ["p"], ["u"], { scales: floats([1, 2]), mode: "linear" }),
    node("Resize", ["u", "w"], ["r"]),
    node("Crop", ["r"], ["q"], { border: [1, 1, 1, 1] }),
    node("Scan", ["i", "w", "q"], ["t"], { body, num_scan_inputs: 1 }),
    node("local::F", ["t"], ["y"], { axis: 1 }),
  ],
};

test("a model that is cut anywhere is called truncated", async () => {
  const bytes = model(parts);
  for (let length = 1; length < bytes.length; length++) {
    await expectError(loadModel(bytes.subarray(0, length)), "INVALID_MODEL", "truncated");
  }
});

test("a damaged model either loads or gets an error about the model", async () => {
  const functions = [
    localFunction(
      "local::F",
      ["a"],
      ["b"],
      [node("Softmax", "a", "b", { axis: reference("axis") })],
    ),
  ];
  const original = model({ ...parts, functions });
  const edit = fc.tuple(fc.nat(original.length - 1), fc.oneof(fc.nat(24), fc.nat(255)));
  const outcomes = new Set();
  const survives = async (edits) => {
    const bytes = original.slice();
    for (const [position, byte] of edits) bytes[position] = byte;
    const outcome = await loadModel(bytes).catch((error) => error);
    if (outcome instanceof Error) expect(outcome).toBeInstanceOf(SardonyxError);
    outcomes.add(outcome.code ?? "loaded");
    // LOAD_FAILED would be an exception that the loader did not foresee.
    return outcome.code !== "LOAD_FAILED";
  };
  await fc.assert(fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), survives), {
    seed: 1,
    numRuns: 4000,
  });
  expect(outcomes).toEqual(new Set(["loaded", "INVALID_MODEL", "UNSUPPORTED_MODEL"]));
}, 60_000);
