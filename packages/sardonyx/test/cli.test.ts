import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadModel, Tensor } from "sardonyx";
import { version } from "../package.json";
import { decodeNpy } from "../src/cli/npy.ts";
import { DIGITS, SEVEN, workspace } from "./helpers/cli.ts";
import { echoModel, modelProto } from "./helpers/onnx.ts";

const { folder, sardonyx, json, write } = workspace();
const WORDS = "zero one two three four five six seven eight nine".split(" ");

write({
  "echo.onnx": echoModel(["x", "float32"]),
  "unknown.onnx": modelProto({
    inputs: [["x", "float32", ["n"]]],
    outputs: [["y", "float32"]],
    nodes: [
      ["Relu", ["x"], ["a"]],
      ["Frobnicate", ["a"], ["y"]],
    ],
    props: { author: "us" },
  }),
});

describe("every command", () => {
  test.each(["run", "inspect", "bench", "check", "serve"])(
    "%s has help, and needs an operand",
    async (command) => {
      const { code, stdout } = await sardonyx(command, "--help");
      expect(code).toBe(0);
      for (const flag of ["--json", "--backends", "--threads"]) expect(stdout).toContain(flag);
      expect((await sardonyx(command)).code).toBe(2);
    },
  );

  test("--version", async () => expect((await sardonyx("--version")).stdout).toBe(`${version}\n`));

  test.each([
    [[], 2, "Usage: sardonyx COMMAND"],
    [["walk"], 2, 'no command "walk"'],
    [["run", "echo.onnx", "--fast"], 2, "--fast"],
    [["run", "echo.onnx", "--threads", "0"], 2, "--threads takes whole numbers from 1 up"],
    [["run", "echo.onnx", "--fit", "cover"], 2, "one of stretch, crop, letterbox"],
    [["run", "absent.onnx"], 1, "absent.onnx"],
    [["run", "echo.onnx", "1", "--backends", "abacus"], 1, '"abacus" is not registered'],
    [["run", DIGITS, "--memory-limit", "1024"], 1, 'Option "memoryLimit" allows'],
    [["bench", "unknown.onnx"], 1, "Frobnicate"],
  ])("%j fails with no stack", async (args, code, message) => {
    const result = await sardonyx(...args);
    expect(result).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
    expect(result.stderr).not.toMatch(/^\s+at /m);
  });

  test("an error has its code in JSON", async () => {
    const { stdout } = await sardonyx("run", "unknown.onnx", "--json");
    expect(JSON.parse(stdout).error.code).toBe("UNSUPPORTED_MODEL");
  });

  test("names from a model stay text", async () => {
    const name = "x\x1b[2J\n\x9b\u202e";
    write({ "names.onnx": echoModel([name, "float32", [name]]) });
    for (const args of [
      ["inspect", "--nodes"],
      ["run"],
      ["run", "--json"],
      ["run", "[[[1]]]"],
      ["bench", "--runs=1"],
    ]) {
      const { stdout, stderr } = await sardonyx(args[0], "names.onnx", ...args.slice(1));
      expect(stdout + stderr).toContain("x\\u001b[2J");
      expect(stdout + stderr).not.toMatch(/[^\n -~]/);
    }
  });
});

describe("run", () => {
  test("summarises an output", async () => {
    const { stdout } = await sardonyx(
      "run",
      "echo.onnx",
      '[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, "NaN"]',
    );
    expect(stdout).toContain("x_out: float32[12]\n    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ...]");
    expect(stdout).toContain("min 1, max 11, mean 6, 1 NaN");
  });

  test("downloads a model, with no progress bar in a pipe", async () => {
    using server = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: () => new Response(Bun.file(DIGITS)),
    });
    const result = await sardonyx("run", `${server.url}digits.onnx`, SEVEN, "--top", "1");
    expect(result).toEqual({ code: 0, stdout: expect.stringMatching(/^ +7 +0\.9/m), stderr: "" });
  });

  test.each([
    ["labels.txt", `\ufeff${WORDS.join(" \r\n")}\r\n\r\n`],
    ["list.json", JSON.stringify(WORDS)],
    ["config.json", JSON.stringify({ id2label: { ...WORDS }, layers: 2 })],
  ])("names classes from %s", async (name, content) => {
    write({ [name]: content });
    const [best] = (await json("run", DIGITS, SEVEN, "--labels", name)).outputs.probabilities.top;
    expect([best.length, best[0].label]).toEqual([5, "seven"]);
  });

  test("refuses labels that are one too many", async () => {
    write({ "shifted.txt": ["background", ...WORDS].join("\n") });
    expect((await sardonyx("run", DIGITS, SEVEN, "--labels", "shifted.txt")).stderr).toContain(
      "has 11 labels",
    );
  });

  test("ranks each row of a batch", async () => {
    const { outputs } = await json(
      "run",
      "echo.onnx",
      "[[[0], [0]], [[-99], [5]]]",
      "--top",
      "1",
      "--softmax",
    );
    expect(outputs.x_out.top).toEqual([[{ index: 0, score: 0.5 }], [{ index: 1, score: 1 }]]);
  });

  test("saves outputs under safe, distinct names", async () => {
    const names = ["../up", "a/b", "A:b", "con", "..", "__proto__"];
    write({
      "many.onnx": modelProto({
        inputs: [["x", "float32"]],
        outputs: names.map((name) => [name, "float32"]),
        nodes: names.map((name) => ["Neg", ["x"], [name]]),
      }),
    });
    await json("run", "many.onnx", "[[1, 2]]", "--save", "out/new");
    const files = ["A_b-2.npy", "_con.npy", "a_b.npy", "output.npy", "proto__.npy", "up.npy"];
    expect(readdirSync(join(folder, "out/new")).sort()).toEqual(files);
    expect(decodeNpy(readFileSync(join(folder, "out/new/up.npy")))).toEqual(
      new Tensor("float32", [-1, -2], [1, 2]),
    );
    expect(Object.keys((await json("run", "many.onnx", "1", "--output", "con")).outputs)).toEqual([
      "con",
    ]);
  });

  test("--output names any inner value", async () => {
    const [inner] = (await loadModel(DIGITS)).nodes[0].outputs;
    expect(Object.keys((await json("run", DIGITS, "--output", inner)).outputs)).toEqual([inner]);
  });
});

describe("inspect", () => {
  test("describes a model", async () => {
    const report = await json("inspect", DIGITS, "--backends", "cpu");
    expect(report.inputs).toEqual([
      { name: "pixels", type: "float32", dims: ["batch", 1, 28, 28] },
    ]);
    expect(report.operators[0]).toEqual({ operator: "Conv", nodes: 9 });
    expect(report.weights).toEqual([
      { type: "float32", tensors: 20, elements: 17386, bytes: 4 * 17386 },
    ]);
    expect(new Set(report.placement.map(({ backend }) => backend))).toEqual(new Set(["cpu"]));
  });

  test("describes a model that cannot run, and says why", async () => {
    const { code, stdout } = await sardonyx("inspect", "unknown.onnx");
    expect(code).toBe(1);
    expect(stdout).toMatch(/author +us.*x +float32\[n\].*1 +Relu.*It cannot run.*Frobnicate/s);
  });
});

test("bench times runs and operators", async () => {
  const { runs, milliseconds, operators } = await json(
    "bench",
    DIGITS,
    "--runs",
    "3",
    "--backends",
    "cpu",
  );
  expect(runs).toBe(3);
  expect(Object.keys(milliseconds)).toEqual(["load", "create", "first", "min", "median", "p90"]);
  expect(operators.find(({ operator }) => operator === "Conv")).toMatchObject({
    backend: "cpu",
    nodes: 9,
  });
  expect((await sardonyx("bench", DIGITS, "--seconds", "0")).stdout).toMatch(
    /steady run.*1 run;.*% +Conv/s,
  );
});
