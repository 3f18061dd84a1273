import { describe, expect, test } from "bun:test";
import { Tensor } from "sardonyx";
import { encodeNpy } from "../src/cli/npy.ts";
import { workspace } from "./helpers/cli.ts";
import { echoModel, modelProto, tensorProto } from "./helpers/onnx.ts";
import { writePng } from "./helpers/png.ts";

const { sardonyx, json, write } = workspace();

write({
  "floats.onnx": echoModel(["x", "float32", ["batch", 2]]),
  "longs.onnx": echoModel(["x", "int64"]),
  "pair.onnx": echoModel(["a", "uint8", [2]], ["b=c", "string", []]),
  "x.npy": encodeNpy(new Tensor("float64", [1.5, -2], [1, 2])),
  "x.pb": tensorProto(new Tensor("float32", [1.5, -2], [1, 2])),
  "x.json": "\ufeff[\r\n[1.5, -2]\r\n]\r\n",
  "[1].JSON": '{"x": [[1.5, -2]]}',
  "broken.json": "[\n[1, 2],\n]",
  "utf16.json": Buffer.from("\ufeff[[1, 2]]", "utf16le"),
  "picture.png": writePng({ width: 4, height: 2, pixel: () => [255, 51, 0] }),
  "picture.gif": "GIF89a",
});

describe("files and JSON", () => {
  test.each([
    "x.npy",
    "x=x.pb",
    "x.json",
    "[1].JSON",
    "[1.5, -2]",
    'x={"dims": [1, 2], "data": [1.5, -2]}',
  ])("%s", async (input) => {
    const { outputs } = await json("run", "floats.onnx", input);
    expect(outputs.x_out).toEqual({ type: "float32", dims: [1, 2], data: [1.5, -2] });
  });

  test("int64 is exact, in and out", async () => {
    const { stdout } = await sardonyx(
      "run",
      "longs.onnx",
      '[9223372036854775807, "-9007199254740993", 2.0, 1e18, -0]',
      "--json",
    );
    expect(stdout).toContain("[9223372036854775807,-9007199254740993,2,1000000000000000000,0]");
  });

  test("NaN and the infinities are read bare or quoted, and written quoted", async () => {
    expect((await json("run", "floats.onnx", '["NaN", -Infinity]')).outputs.x_out.data).toEqual([
      "NaN",
      "-Infinity",
    ]);
  });

  test("inputs go by name, even one with an equals sign", async () => {
    const { outputs } = await json("run", "pair.onnx", 'b=c="say \\"NaN\\""', '{"a": [0, 255]}');
    expect([outputs.a_out.data, outputs["b=c_out"].data]).toEqual([[0, 255], ['say "NaN"']]);
  });

  test("sequences and optionals", async () => {
    write({ "nested.onnx": echoModel(["s", "sequence<int32>"], ["o", "optional<float32>"]) });
    const { outputs } = await json("run", "nested.onnx", "s=[[1], [2, 3]]");
    expect([outputs.s_out.map(({ data }) => data), outputs.o_out]).toEqual([[[1], [2, 3]], null]);
  });

  test.each([
    [["floats.onnx", "[[1, 2], [3]]"], 1, "ragged: item [1] is a list of 1"],
    [["floats.onnx", "[[1, null]]"], 1, 'Input "x": Element [0, 1] is null'],
    [["floats.onnx", "[[1, 2, 3]]"], 1, "must be float32[batch, 2], but is float32[1, 3]"],
    [["floats.onnx", "broken.json"], 1, "at line 3, column 1"],
    [["floats.onnx", "utf16.json"], 1, "Save it as UTF-8"],
    [["floats.onnx", "absent.npy"], 1, 'Cannot read "absent.npy": there is no such file'],
    [["floats.onnx", "picture.gif"], 1, "in GIF format"],
    [["longs.onnx", "[9223372036854775808]"], 1, "int64 cannot hold"],
    [["longs.onnx", "[0.5]"], 1, "int64 cannot hold"],
    [["longs.onnx", "x.npy"], 1, "Element [0, 0] is 1.5, which int64 cannot hold"],
    [["pair.onnx", "a=[1, 256]", "--random"], 1, "uint8 cannot hold"],
    [["pair.onnx", "a=picture.png", "--random"], 1, "not a picture"],
    [["floats.onnx", "y=x.npy"], 2, 'There is no input "y". The model takes "x".'],
    [["floats.onnx", "x.npy", "x.pb"], 2, "given twice"],
    [["floats.onnx", "--dim", "bach=2"], 2, 'no dim "bach"'],
    [["pair.onnx", "x.npy"], 2, "Say which input"],
    [["pair.onnx", "a=[1, 2]"], 2, '"b=c" (string[]) is missing'],
    [["longs.onnx"], 2, "Give them with --shape"],
  ])("refuses %j", async (args, code, message) => {
    expect(await sardonyx("run", ...args)).toEqual({
      code,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});

describe("pictures", () => {
  test.each([
    ["float32", [1, 3, 1, 2], [], [1, 3, 1, 2], [1, 1, 0.2, 0.2, 0, 0]],
    ["uint8", ["n", 1, 2, 3], [], [1, 1, 2, 3], [255, 51, 0, 255, 51, 0]],
    ["float16", [1, "h", "w", 1], ["--resize", "2x1"], [1, 1, 2, 1], [0.4164, 0.4164]],
    [
      "float32",
      [3, 1, 1],
      ["--channels", "bgr", "--mean", "1,2,5", "--std", "2"],
      [3, 1, 1],
      [-0.5, 24.5, 125],
    ],
    ["float32", ["h", "w"], [], [2, 4], Array(8).fill(0.4164)],
  ])("fit an input of %s %j with %j", async (type, declared, flags, dims, data) => {
    write({ "picture.onnx": echoModel(["x", type, declared]) });
    const { outputs } = await json("run", "picture.onnx", "picture.png", ...flags);
    expect(outputs.x_out).toEqual({
      type,
      dims,
      data: data.map((value) => expect.closeTo(value, 3)),
    });
  });
});

describe("random inputs", () => {
  test("follow the seed and --dim", async () => {
    const draw = async (seed) =>
      (await json("run", "floats.onnx", "--dim", "batch=3", "--seed", seed)).outputs.x_out;
    const [first, again, other] = await Promise.all(["1", "1", "2"].map(draw));
    expect(new Set(first.data).size).toBe(6);
    expect(again).toEqual(first);
    expect(other).not.toEqual(first);
  });

  test("come with advice if their dims do not suit the model", async () => {
    write({
      "three.onnx": modelProto({
        inputs: [["x", "float32", ["n"]]],
        outputs: [["y", "float32"]],
        nodes: [["MatMul", ["x", "w"], ["y"]]],
        initializers: [tensorProto(new Tensor("float32", [1, 2, 3]), "w")],
      }),
    });
    expect((await sardonyx("run", "three.onnx")).stderr).toContain("with --dim or --shape");
  });

  test("keep a text model valid, and follow the dims of the inputs that are given", async () => {
    const names = ["attention_mask", "token_type_ids", "position_ids"];
    write({
      "text.onnx": modelProto({
        inputs: ["ids", ...names].map((name) => [name, "int64", ["batch", "length"]]),
        outputs: [["rows", "float32"], ...names.map((name) => [`${name}_out`, "int64"])],
        nodes: [
          ["Gather", ["table", "ids"], ["rows"]],
          ...names.map((name) => ["Identity", [name], [`${name}_out`]]),
        ],
        initializers: [tensorProto(new Tensor("float32", [10, 11, 12]), "table")],
      }),
    });
    const free = await json("run", "text.onnx", "--shape", "ids=2,40");
    expect(new Set(free.outputs.rows.data)).toEqual(new Set([10, 11, 12]));
    expect(free.outputs.attention_mask_out.dims).toEqual([2, 40]);

    const { outputs } = await json("run", "text.onnx", "ids=[[2, 0, 1]]", "--random");
    expect(names.map((name) => outputs[`${name}_out`].data)).toEqual([
      [1, 1, 1],
      [0, 0, 0],
      [0, 1, 2],
    ]);
  });
});
