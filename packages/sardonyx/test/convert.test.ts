import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadModel, Tensor } from "sardonyx";
import { workspace } from "./helpers/cli.ts";
import { modelProto, tensorProto } from "./helpers/onnx.ts";

const { folder, sardonyx, json, write } = workspace();
const read = (path) => readFileSync(join(folder, path));

function adder(values) {
  return modelProto({
    inputs: [["x", "int64", [1]]],
    outputs: [["y", "int64"]],
    nodes: [["Add", ["x", "w"], ["y"]]],
    initializers: [tensorProto(new Tensor("int64", values), "w")],
  });
}

write({
  "net.cfg":
    "[net]\nwidth=4\nheight=4\nchannels=1\n[conv]\nfilters=6\nactivation=linear\ntypo=1\n[yolo]\nclasses=1\n",
  "net.weights": new Uint8Array(16 + 12 * 4),
  "add.onnx": adder(new Array(300).fill(1)),
  "big.onnx": adder([2 ** 40]),
});

test.concurrent("a Darknet network becomes a model, with warnings on standard error", async () => {
  const { code, stderr } = await sardonyx(
    "convert",
    "net.cfg",
    "net.weights",
    "--size",
    "8x2",
    "--nms",
    "-o",
    "new/net.onnx",
  );
  expect([code, stderr]).toEqual([0, expect.stringMatching(/warning: .* line 8: the key "typo"/)]);
  const { inputs, outputs } = await loadModel(read("new/net.onnx"));
  expect(inputs[0].dims).toEqual(["batch", 1, 2, 8]);
  expect(outputs.map(({ name }) => name)).toEqual(["boxes", "scores", "classes", "batch_indices"]);
});

test.concurrent("external data stays external, and is replaced only with its own model", async () => {
  await json("convert", "add.onnx", "--external-data", "-o", "data/m.onnx");
  const { written, conversions } = await json(
    "convert",
    "data/m.onnx",
    "--int64-to-int32",
    "-o",
    "data/m.onnx",
  );
  expect(written[0]).toEqual({ path: "data/m.onnx.data", bytes: 1200 });
  expect(conversions).toMatchObject([{ inputs: ["x"], outputs: ["y"], constants: 1 }]);
  expect((await loadModel(join(folder, "data/m.onnx"))).constants.get("w").type).toBe("int32");

  write({ "data/renamed.onnx": read("data/m.onnx") });
  const { code, stderr } = await sardonyx("convert", "data/renamed.onnx", "-o", "data/m.onnx");
  expect([code, stderr]).toEqual([1, expect.stringContaining("would destroy")]);
});

test.concurrent("a failure leaves existing files as they were, and no others", async () => {
  write({ "kept/m.onnx": "old", "kept/folder.data": "old", "kept/folder/file": "" });
  const refused = await sardonyx("convert", "big.onnx", "--int64-to-int32", "-o", "kept/m.onnx");
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("1099511627776")]);
  const blocked = await sardonyx("convert", "add.onnx", "--external-data", "-o", "kept/folder");
  expect([blocked.code, blocked.stderr]).toEqual([1, expect.stringContaining("it is a folder")]);
  expect(readdirSync(join(folder, "kept")).sort()).toEqual(["folder", "folder.data", "m.onnx"]);
  expect(`${read("kept/m.onnx")} ${read("kept/folder.data")}`).toBe("old old");
});

test.concurrent.each([
  ["add.onnx --int64-to-int32", "-o OUT.onnx"],
  ["net.cfg -o x.onnx", "both files"],
  ["add.onnx --nms -o x.onnx", "only for Darknet"],
  ["add.onnx --float16-to-float32 --float32-to-float16 -o x.onnx", "exclude each other"],
])("convert %s is wrong usage", async (args, message) => {
  const { code, stderr } = await sardonyx("convert", ...args.split(" "));
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});
