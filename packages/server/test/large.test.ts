import { describe, expect, test } from "bun:test";
import { echo, input, NEGATE, outcomeOf, serve, splitBinary, until } from "./support.ts";

/** It answers with as many zeros as it is asked for. */
const ZEROS = { inputs: ["x: int64[1]"], nodes: ["y = ConstantOfShape(x)"] };
const BINARY = { parameters: { binary_data_output: true } };

const count = (zeros) => [input([zeros], [1], "INT64")];
const withData = (shape, data, datatype = "FP32") =>
  `{"inputs":[{"data":${data},"name":"x","datatype":"${datatype}","shape":[${shape}]}]}`;
const range = (length, make) => Array.from({ length }, (_, index) => make(index));

describe("JSON of many pieces", () => {
  test.each([
    ["FP32", "float32", (index) => index / 4],
    ["FP16", "float16", (index) => index % 1000],
    ["INT64", "int64", (index) => -index],
    ["BOOL", "bool", (index) => index % 3 === 0],
    ["BYTES", "string", (index) => `],["é\\${index}`],
  ])("keeps every %s, flat or nested", async (datatype, type, make) => {
    const { infer } = await serve(echo(type));
    const flat = range(90_000, (index) => make(index + 1));
    const nested = range(30_000, (row) => flat.slice(3 * row, 3 * row + 3));
    for (const data of [flat, nested]) {
      expect(await outcomeOf(infer([input(data, [30_000, 3], datatype)]))).toEqual(flat);
    }
  });

  test("names a bad element by its place in the whole", async () => {
    const { infer } = await serve(NEGATE);
    const data = range(90_000, (index) => (index === 80_000 ? null : 1));
    expect(await outcomeOf(infer([input(data)]))).toStartWith(
      '400 Element 80000 of input "x" is null',
    );
  });

  test("lets the event loop turn while it is read", async () => {
    const { infer, runs } = await serve(NEGATE);
    const pending = infer([
      input(
        range(500_000, () => [0]),
        [500_000, 1],
      ),
    ]);
    let turns = 0;
    for (; runs.length === 0; turns++) await new Promise(setImmediate);
    expect(turns).toBeGreaterThan(30);
    expect(await outcomeOf(pending)).toHaveLength(500_000);
  });

  test("may come before binary data", async () => {
    const { infer } = await serve({
      ...NEGATE,
      nodes: ["a = Neg(x)", "b = Abs(x)"],
      outputs: ["a", "b"],
    });
    const data = range(200_000, (index) => index + 1);
    const outputs = [{ name: "a" }, { name: "b", parameters: { binary_data: true } }];
    const { json, bytes } = await splitBinary(await infer([input(data)], { outputs }));
    expect(json.outputs[0].data).toEqual(data.map((value) => -value));
    expect(bytes).toEqual(Buffer.from(Float32Array.from(data).buffer));
  });
});

test("many strings in binary let the event loop turn while they are read", async () => {
  const { postBinary, runs } = await serve(echo("string"));
  const strings = Buffer.from("\x03\0\0\0€".repeat(100_000));
  const heading = {
    name: "x",
    datatype: "BYTES",
    shape: [100_000],
    parameters: { binary_data_size: strings.length },
  };
  const pending = postBinary({ inputs: [heading], ...BINARY }, strings);
  let turns = 0;
  for (; runs.length === 0; turns++) await new Promise(setImmediate);
  expect(turns).toBeGreaterThan(10);
  expect((await splitBinary(await pending)).bytes).toEqual(strings);
});

describe("JSON is refused", () => {
  test.each([
    ["[".repeat(8e6), "nested more than 35 deep"],
    [withData([1, 1], "[".repeat(8e6)), "nested more than 35 deep"],
    [`{"x":[${"{},".repeat(1e6)}{}]}`, "over 100000 parts"],
    ["NaN ".repeat(1e6), "over 100000 parts"],
    [withData([1, 1], "[1").slice(0, 22), "not valid JSON"],
  ])("before it is parsed, case %#", async (body, cause) => {
    const { post } = await serve(NEGATE);
    expect(await outcomeOf(post(body))).toMatch(new RegExp(`^400 .*${cause}`));
  });

  test.each([
    "[[1][2]]",
    "[[1],[2],]",
    "[,[1],[2]]",
    "[[1]2]",
    "[1[2]]",
    "[1,[2]]",
    "[[[1]],[[2]]]",
    "[[1,],[2]]",
    "[1,,2]",
    "[1 2]",
    "[1 2,3]",
    "[1,{}]",
    '[1,"2""3"]',
    "[[1},[2]]",
    "[[1],[]]",
  ])("with the data %s", async (data) => {
    const { post, runs } = await serve(NEGATE);
    expect(await outcomeOf(post(withData([2, 1], data)))).toStartWith("400 ");
    expect(runs).toEqual([]);
  });

  test("for an answer of too many values, which binary carries", async () => {
    const { infer } = await serve(ZEROS);
    expect(await outcomeOf(infer(count(2 ** 24 + 1)))).toMatch(
      /^400 The answer has 16777217 values.* Ask for binary/,
    );
    const { bytes } = await splitBinary(await infer(count(2 ** 24 + 1), BINARY));
    expect(bytes).toHaveLength(4 * (2 ** 24 + 1));
  });
});

describe("a long answer keeps its place in the queue", () => {
  test.each([
    ["is read", (response) => response.arrayBuffer()],
    ["is cancelled", (response) => response.body.cancel()],
    ["loses its client", (_, client) => client.abort()],
  ])("until it %s", async (_, finish) => {
    const { infer } = await serve(ZEROS, { maxQueue: 1 });
    const client = new AbortController();
    const response = await infer(count(1e6), BINARY, { signal: client.signal });
    expect(await outcomeOf(infer(count(1)))).toStartWith("503 ");
    await finish(response, client);
    expect(await outcomeOf(infer(count(1)))).toEqual([0]);
  });

  test("until its client has stalled for too long, and then breaks off", async () => {
    const { infer, metrics } = await serve(ZEROS, { sendTimeout: 10 });
    const response = await infer(count(1e6));
    await until(async () => /in_flight\S* 0\n/.test(await metrics()));
    await expect(response.text()).rejects.toBeUndefined();
  });
});

test("a run past its deadline gets 504, and the next goes ahead", async () => {
  const { infer, session } = await serve(NEGATE, { runTimeout: 200 });
  const { run } = session;
  session.run = async (feeds, options) => {
    await until(() => options.signal.aborted);
    session.run = run;
    return run(feeds, options);
  };
  expect(await outcomeOf(infer([input([1])]))).toBe("504 The run took over 200 ms.");
  expect(await outcomeOf(infer([input([1])]))).toEqual([-1]);
});

describe("binary data of many pieces", () => {
  const binaryInput = (datatype, size, bytes) => ({
    name: "x",
    datatype,
    shape: [size],
    parameters: { binary_data_size: bytes.length },
  });

  test.each(["", "a", "ab", "abc"])("is read after JSON of any length (id %p)", async (id) => {
    const { postBinary } = await serve(echo("float32"));
    const values = new Float32Array(2 ** 21 + 3).map((_, index) => index);
    const bytes = new Uint8Array(values.buffer);
    const inputs = [binaryInput("FP32", values.length, bytes)];
    const answer = await splitBinary(await postBinary({ id, inputs, ...BINARY }, bytes));
    expect(answer.bytes.equals(bytes)).toBe(true);
  });

  test("is refused for a last byte that is no BOOL", async () => {
    const { postBinary } = await serve(echo("bool"));
    const bytes = new Uint8Array(2 ** 23 + 1).fill(1).fill(2, -1);
    const inputs = [binaryInput("BOOL", bytes.length, bytes)];
    expect(await outcomeOf(postBinary({ inputs }, bytes))).toEndWith("must be 0 or 1.");
  });
});
