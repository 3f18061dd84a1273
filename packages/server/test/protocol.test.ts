import { describe, expect, test } from "bun:test";
import {
  echo,
  floats,
  input,
  LENGTH_HEADER,
  NEGATE,
  outcomeOf,
  serve,
  splitBinary,
} from "./support.ts";

const hex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");
const inJson = (datatype, shape, data) =>
  `{"inputs":[{"name":"x","datatype":"${datatype}","shape":[${shape}],"data":${data}}]}`;
const inBinary = (datatype, shape, size) => ({
  inputs: [{ name: "x", datatype, shape, parameters: { binary_data_size: size } }],
});

describe("datatypes", () => {
  test.each([
    ["BOOL", "bool", "[true,false]", "01 00"],
    ["UINT8", "uint8", "[0,255]", "00 ff"],
    ["UINT16", "uint16", "[1,65535]", "0100 ffff"],
    ["UINT32", "uint32", "[1,4294967295]", "01000000 ffffffff"],
    [
      "UINT64",
      "uint64",
      "[9007199254740993,18446744073709551615]",
      "0100000000002000 ffffffffffffffff",
    ],
    ["INT8", "int8", "[-128,127]", "80 7f"],
    ["INT16", "int16", "[-32768,32767]", "0080 ff7f"],
    ["INT32", "int32", "[-2147483648,2147483647]", "00000080 ffffff7f"],
    [
      "INT64",
      "int64",
      "[-9223372036854775808,9223372036854775807]",
      "0000000000000080 ffffffffffffff7f",
    ],
    ["FP16", "float16", "[1.5,-65504]", "003e fffb"],
    ["FP16", "float16", '["Infinity",-0.0]', "007c 0080"],
    ["BF16", "bfloat16", "[1.5,-2]", "c03f 00c0"],
    ["FP32", "float32", "[0.10000000149011612,-2]", "cdcccc3d 000000c0"],
    ["FP32", "float32", '["-Infinity",-0.0]', "000080ff 00000080"],
    ["FP64", "float64", "[0.1,5e-324]", "9a9999999999b93f 0100000000000000"],
    ["BYTES", "string", '["","\ufeffé"]', "00000000 05000000 efbbbf c3a9"],
  ])("%s (%s) %s passes between the encodings", async (datatype, type, json, bytes) => {
    const { post, postBinary } = await serve(echo(type));
    const asJson = await postBinary(inBinary(datatype, [2], hex(bytes).length), hex(bytes));
    expect(await asJson.text()).toContain(
      `{"name":"y","datatype":"${datatype}","shape":[2],"data":${json}}`,
    );

    const request = inJson(datatype, [2], json).replace(
      "{",
      '{"parameters":{"binary_data_output":true},',
    );
    const asBinary = await splitBinary(await post(request));
    expect(asBinary.bytes).toEqual(hex(bytes));
    expect(asBinary.json.outputs).toEqual([
      { ...inBinary(datatype, [2], hex(bytes).length).inputs[0], name: "y" },
    ]);
  });

  test("NaN and the infinities may be bare, and integers may be in quotes", async () => {
    const real = await serve(echo("float64"));
    const data = "[NaN,-Infinity,10000000000000000,0.12345678901234567,1e-0000000000000001]";
    expect(await outcomeOf(real.post(inJson("FP64", [5], data)))).toEqual([
      "NaN",
      "-Infinity",
      1e16,
      0.12345678901234566,
      0.1,
    ]);
    const whole = await serve(echo("int64"));
    const response = await whole.post(inJson("INT64", [2], '["9007199254740993", 2.0]'));
    expect(await response.text()).toContain("[9007199254740993,2]");
  });

  test("strings that look like such numbers are left alone", async () => {
    const { post } = await serve(echo("int64"));
    const id = 'NaN " 9007199254740993 \\';
    const response = await post(
      inJson("INT64", [1], "[9007199254740993]").replace("{", `{"id":${JSON.stringify(id)},`),
    );
    expect(await response.clone().text()).toContain("[9007199254740993]");
    expect((await response.json()).id).toBe(id);
  });

  test.each([
    ["INT8", "int8", "128"],
    ["UINT8", "uint8", "-1"],
    ["INT32", "int32", "1.5"],
    ["INT64", "int64", "9223372036854775808"],
    ["INT64", "int64", "9.007199254740993e15"],
    ["UINT64", "uint64", "18446744073709551616"],
    ["FP32", "float32", "null"],
    ["FP32", "float32", '""'],
    ["BOOL", "bool", "2"],
    ["BYTES", "string", "1"],
  ])("%s (%s) refuses %s", async (datatype, type, item) => {
    const { post } = await serve(echo(type));
    expect(await outcomeOf(post(inJson(datatype, [1], `[${item}]`)))).toMatch(
      /^400 Element 0 of input "x" is .* not a valid/,
    );
  });
});

describe("requests", () => {
  test.each([
    [[2, 2], "[[1,2],[3,4]]", [1, 2, 3, 4]],
    [[2, 2], "[1,2,3,4]", [1, 2, 3, 4]],
    [[], "[7]", [7]],
    [[], "7", [7]],
    [[2, 0], "[[],[]]", []],
  ])("shape %j takes the data %s", async (shape, data, flat) => {
    const { post } = await serve(echo("float32"));
    const { outputs } = await (await post(inJson("FP32", shape, data))).json();
    expect(outputs).toEqual([{ name: "y", datatype: "FP32", shape, data: flat }]);
  });

  test("outputs come as they are asked for, each in its own encoding", async () => {
    const nodes = ["a = Neg(x)", "b = Abs(x)", "c = Add(x, x)"];
    const { infer } = await serve({ ...NEGATE, nodes, outputs: ["a", "b", "c"] });
    const outputs = [{ name: "c" }, { name: "a", parameters: { binary_data: false } }];
    const response = await infer([input([1])], {
      id: "42",
      outputs,
      parameters: { binary_data_output: true },
    });
    expect(response.headers.get(LENGTH_HEADER) % 8).toBe(0);
    const { json, bytes } = await splitBinary(response);
    expect(json).toMatchObject({
      id: "42",
      model_name: "m",
      model_version: "1",
      outputs: [{ name: "c" }, { data: [-1] }],
    });
    expect(bytes).toEqual(hex("00000040"));
  });

  test("binary inputs follow the order of the JSON, at any alignment, beside inputs in JSON", async () => {
    const inputs = ["a: float32", "b: float32", "c: bool"];
    const { postBinary } = await serve({ inputs, nodes: ["y = Where(c, a, b)"] });
    const binary = (name, datatype, size) => ({ ...inBinary(datatype, [3], size).inputs[0], name });
    const request = {
      inputs: [binary("c", "BOOL", 3), input([7, 8, 9], [3], "FP32", "b"), binary("a", "FP32", 12)],
    };
    expect(await outcomeOf(postBinary(request, hex("010001 0000803f 00000040 00004040")))).toEqual([
      1, 8, 3,
    ]);
  });

  test("a body with no JSON is the only input", async () => {
    const { post } = await serve({ ...NEGATE, inputs: ["x: float32[batch, 1]"] });
    const raw = { headers: { [LENGTH_HEADER]: "0" } };
    const { json, bytes } = await splitBinary(await post(hex("0000803f 00000040"), raw));
    expect([json.outputs[0].shape, bytes]).toEqual([[2, 1], hex("000080bf 000000c0")]);
    expect(await outcomeOf(post(hex("0000"), raw))).toBe(
      "400 2 bytes do not fill the shape [-1, 1].",
    );
  });

  test("tensors may have the names of an object's own workings", async () => {
    const { infer } = await serve({
      inputs: ["__proto__: float32"],
      nodes: ["constructor = Neg(__proto__)"],
      outputs: ["constructor", "__proto__"],
    });
    const { outputs } = await (await infer([input([1], [1], "FP32", "__proto__")])).json();
    expect(outputs).toMatchObject([
      { name: "constructor", data: [-1] },
      { name: "__proto__", data: [1] },
    ]);
    expect(await outcomeOf(infer([input([1], [1], "FP32", "toString")]))).toStartWith(
      '400 There is no input "toString"',
    );
  });

  test("an optional input may be left out", async () => {
    const { infer } = await serve({
      inputs: ["x: optional<float32>"],
      nodes: ["y = OptionalHasElement(x)"],
    });
    expect([await outcomeOf(infer([])), await outcomeOf(infer([input([1])]))]).toEqual([
      [false],
      [true],
    ]);
  });

  test("a client cannot replace a model's weights", async () => {
    const parts = {
      inputs: ["x: float32", "w: float32"],
      constants: { w: floats([2]) },
      nodes: ["y = Mul(x, w)"],
    };
    const { infer } = await serve(parts);
    expect(await outcomeOf(infer([input([1]), input([5], [1], "FP32", "w")]))).toStartWith(
      '400 There is no input "w"',
    );
  });
});

describe("a bad request gets 400 and the cause", () => {
  const good = input([1]);

  test.each([
    ["", "not valid JSON"],
    ['{"inputs": [', "not valid JSON"],
    ["null", "must be an object, but is null"],
    [{}, '"inputs" must be a list, but is missing'],
    [{ inputs: [] }, 'Input "x" is missing'],
    [{ inputs: [null] }, 'an object with a "name"'],
    [{ inputs: [good, good] }, "listed twice"],
    [{ inputs: [good], id: 5 }, '"id" must be a string'],
    [{ inputs: [good], outputs: [{ name: "z" }] }, 'There is no output "z". The model has "y".'],
    [
      { inputs: [good], outputs: [{ name: "y", parameters: { classification: 3 } }] },
      "this server lacks",
    ],
    [{ inputs: [good], parameters: { binary_data_output: "no" } }, "must be true or false"],
    [{ inputs: [{ ...good, datatype: "FP64" }] }, 'must be "FP32", but is "FP64"'],
    [{ inputs: [{ ...good, data: undefined }] }, 'needs either "data"'],
    [{ inputs: [input([1], [-1, -1])] }, "sizes from 0 up"],
    [{ inputs: [input([1], [1])] }, "must be float32[batch, width], but is float32[1]"],
    [{ inputs: [input([1], [1e6, 1e6])] }, "needs 1000000000000 elements, but its data has 1"],
    [{ inputs: [input([[1, 2, 3], [4]], [2, 2])] }, "on axis 1 its data has a list of 3"],
    [{ inputs: [input([[1], null], [2, 1])] }, "on axis 1 its data has null"],
    [inBinary("FP32", [1, 1], 4), "but 0 bytes are left"],
  ])("%j", async (request, cause) => {
    const { post, infer } = await serve(NEGATE);
    const outcome = await outcomeOf(
      post(typeof request === "string" ? request : JSON.stringify(request)),
    );
    expect(outcome).toStartWith("400 ");
    expect(outcome).toContain(cause);
    expect(await outcomeOf(infer([good]))).toEqual([-1]);
  });

  test.each([
    ["float32", inBinary("FP32", [1e9], 4), "00000000", "takes 4000000000 bytes, not 4"],
    ["float32", inBinary("FP32", [1], -4), "00000000", "is -4, but 4 bytes are left"],
    ["float32", inBinary("FP32", [1], 4), "00000000 00", "1 bytes that no input claims"],
    ["bool", inBinary("BOOL", [1], 1), "02", "must be 0 or 1"],
    ["string", inBinary("BYTES", [1e9], 4), "00000000", "are not 1000000000 strings"],
    ["string", inBinary("BYTES", [1], 5), "ffffffff 61", "are not 1 strings"],
    ["string", inBinary("BYTES", [1], 5), "01000000 ff", "is not UTF-8"],
  ])("%s %j and %s", async (type, request, bytes, cause) => {
    const outcome = await outcomeOf((await serve(echo(type))).postBinary(request, hex(bytes)));
    expect(outcome).toStartWith("400 ");
    expect(outcome).toContain(cause);
  });

  test.each(["3", "-1", "x"])("a JSON length of %s", async (length) => {
    const { post } = await serve(NEGATE);
    expect(await outcomeOf(post("{}", { headers: { [LENGTH_HEADER]: length } }))).toStartWith(
      "400 Inference-Header",
    );
  });
});
