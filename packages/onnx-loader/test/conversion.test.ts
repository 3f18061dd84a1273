import { describe, expect, test } from "bun:test";
import { Tensor } from "@sardonyx/core";
import { cast } from "@sardonyx/core/plugin";
import { loadModel } from "@sardonyx/onnx-loader";
import { convertTypes } from "@sardonyx/onnx-loader/convert";
import { decodeModelProto, encodeModelProto, tensorOf } from "@sardonyx/onnx-loader/proto";
import {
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
import { expectError, f32, i64, runGraph } from "./support.ts";

const [LEAST, LARGEST] = [-(2n ** 63n), 2n ** 63n - 1n];
const [FLOAT, INT32, INT64, FLOAT16] = [1, 6, 7, 10];
const i32 = (values, dims?) => new Tensor("int32", values, dims);
const f16 = (values, dims?) => cast(f32(values, dims), "float16");
const constants = (values) => Object.entries(values).map(([name, value]) => tensor(name, value));

/** Running it also checks that no node has mixed types. */
function convert(name, parts, options?) {
  const { proto, report } = convertTypes(decodeModelProto(model(parts)), name, options);
  return {
    proto,
    report,
    operators: proto.graph.node.map(({ opType }) => opType),
    stored: Object.fromEntries(
      proto.graph.initializer.map((proto) => [proto.name, tensorOf(proto)]),
    ),
    run: async (feeds = {}) => runGraph(await loadModel(encodeModelProto(proto)), feeds),
  };
}

describe("int64 to int32", () => {
  const narrow = (parts) => convert("int64-to-int32", parts);
  const ends = { inputs: [info("x", "int64", [4])], outputs: [info("y", "int64")] };
  const x = i32([5, 9, 7, 8]);

  test("casts where ONNX demands int64, once for each value", async () => {
    const { report, operators, stored, run } = narrow({
      ...ends,
      initializers: constants({ shape: i64([2, 2]) }),
      nodes: [
        node("Reshape", ["x", "shape"], ["a"]),
        node("Reshape", ["a", "shape"], ["b"]),
        node("Shape", ["b"], ["dims"]),
        node("Expand", ["b", "dims"], ["c"]),
        node("ArgMax", ["c"], ["y"], { axis: 1, keepdims: 0 }),
      ],
    });
    expect(await run({ x })).toEqual({ y: i32([1, 1]) });
    expect(operators).toEqual(["Cast", "Reshape", "Reshape", "Shape", "Expand", "ArgMax", "Cast"]);
    expect(stored).toEqual({ shape: i32([2, 2]) });
    const kept = { Reshape: 2, Shape: 1, Expand: 1, ArgMax: 1 };
    expect(report).toMatchObject({
      inputs: ["x"],
      outputs: ["y"],
      constants: 1,
      insertedCasts: 2,
      kept,
    });
  });

  test("converts every kind of constant, and the attributes that name the type", async () => {
    const { report, run } = narrow({
      ...ends,
      sparseInitializers: [sparse("few", i64([100]), i64([2]), [4])],
      nodes: [
        node("Constant", [], ["dims"], { value_ints: [4] }),
        node("Constant", [], ["one"], { value_int: 1 }),
        node("Constant", [], ["half"], { value_floats: floats([2.5]) }),
        node("Cast", ["half"], ["two"], { to: INT64 }),
        node("ConstantOfShape", ["dims"], ["tens"], { value: i64([10]) }),
        ...["few", "one", "two", "tens"].map((name, at) =>
          node("Add", [at ? `s${at}` : "x", name], [at < 3 ? `s${at + 1}` : "y"]),
        ),
      ],
    });
    expect(await run({ x })).toEqual({ y: i32([18, 22, 120, 21]) });
    expect(report).toMatchObject({ constants: 4, retypedNodes: 2, insertedCasts: 1 });
  });

  test("clamps Slice bounds, also on their way through other nodes", async () => {
    const { report, run } = narrow({
      ...ends,
      initializers: constants({
        start: i64([LARGEST]),
        end: i64([LEAST], []),
        axes: i64([0]),
        step: i64([-1]),
      }),
      nodes: [
        node("Unsqueeze", ["end", "axes"], ["ends"]),
        node("Slice", ["x", "start", "ends", "axes", "step"], ["y"]),
      ],
    });
    expect(await run({ x })).toEqual({ y: i32([8, 7, 9, 5]) });
    expect(report.clamped).toEqual(["end", "start"]);
  });

  test.each(
    Object.entries({
      arithmetic: [node("Add", ["x", "big"], ["y"])],
      "a bound that is also added": [
        node("Slice", ["x", "big", "big"], ["a"]),
        node("Add", ["a", "big"], ["y"]),
      ],
      "a bound that is also an output": [
        node("Identity", ["big"], ["y"]),
        node("Slice", ["x", "y", "y"], ["a"]),
      ],
      "a filler": [node("ConstantOfShape", ["x"], ["y"], { value: i64([2 ** 31]) })],
    }),
  )("refuses a value that does not fit, in %s", async (_, nodes) => {
    const attempt = () =>
      narrow({ ...ends, initializers: constants({ big: i64([2 ** 31]) }), nodes });
    await expectError(attempt, "UNSUPPORTED_MODEL", "holds 2147483648, which does not fit int32");
  });

  test("converts a Loop, but for its counter and an endless trip count", async () => {
    const body = subgraph({
      inputs: [info("turn", "int64", []), info("go", "bool", []), info("sum", "int64")],
      nodes: [
        node("Add", ["sum", "x"], ["next"]),
        node("Less", ["turn", "one"], ["again"]),
        node("Identity", ["turn"], ["seen"]),
      ],
      outputs: ["again", info("next", "int64"), "seen"],
    });
    const { stored, run } = narrow({
      ...ends,
      outputs: [info("y", "int64"), info("turns", "int64")],
      initializers: constants({
        trips: i64([LARGEST], []),
        one: i64([1], []),
        yes: new Tensor("bool", [1], []),
      }),
      nodes: [node("Loop", ["trips", "yes", "x"], ["y", "turns"], { body })],
    });
    expect(await run({ x })).toEqual({ y: i32([15, 27, 21, 24]), turns: i32([0, 1]) });
    expect([stored.trips.type, stored.one.type]).toEqual(["int64", "int32"]);
  });

  test("gives both branches of an If one type", async () => {
    const { run } = narrow({
      inputs: [...ends.inputs, info("which", "bool", [])],
      outputs: ends.outputs,
      nodes: [
        node("If", ["which"], ["y"], {
          then_branch: subgraph({
            nodes: [node("Shape", ["x"], ["a"])],
            outputs: [info("a", "int64")],
          }),
          else_branch: subgraph({ nodes: [node("Neg", ["x"], ["a"])], outputs: ["a"] }),
        }),
      ],
    });
    expect(await run({ x, which: new Tensor("bool", [1], []) })).toEqual({ y: i32([4]) });
    expect(await run({ x, which: new Tensor("bool", [0], []) })).toEqual({
      y: i32([-5, -9, -7, -8]),
    });
  });

  test("inlines functions, whose calls may differ in type", async () => {
    const body = [
      node("Cast", ["in"], ["cast"], { to: reference("type") }),
      node("Add", ["cast", "cast"], ["out"]),
    ];
    const { proto, run } = narrow({
      inputs: ends.inputs,
      outputs: [info("y", "int64"), info("z", "float32")],
      opsets: { "": 21, local: 1 },
      functions: [localFunction("local::Twice", ["in"], ["out"], body)],
      nodes: [
        node("local::Twice", ["x"], ["y"], { type: INT64 }),
        node("local::Twice", ["y"], ["z"], { type: FLOAT }),
      ],
    });
    expect(await run({ x })).toEqual({ y: i32([10, 18, 14, 16]), z: f32([20, 36, 28, 32]) });
    expect(proto.functions).toEqual([]);
  });

  test("leaves an unknown operator its types", () => {
    const nodes = [node("mine::Hash", ["x"], ["hash"]), node("Add", ["hash", "x"], ["y"])];
    const { proto, operators } = narrow({ ...ends, opsets: { "": 21, mine: 1 }, nodes });
    expect(operators).toEqual(["Cast", "Hash", "Cast", "Add"]);
    expect([0, 2].map((at) => proto.graph.node[at].attribute[0].i.toNumber())).toEqual([
      INT64,
      INT32,
    ]);
  });

  test("refuses a sequence that would need a Cast, and nodes out of order", async () => {
    const sequence = {
      inputs: [info("x", "sequence<int64>")],
      opsets: { mine: 1 },
      nodes: [node("mine::Sum", ["x"], ["y"])],
    };
    await expectError(() => narrow(sequence), "UNSUPPORTED_MODEL", "Cast takes only tensors");
    const nodes = [node("Neg", ["a"], ["y"]), node("Neg", ["x"], ["a"])];
    await expectError(
      () => narrow({ ...ends, nodes }),
      "INVALID_MODEL",
      '"a" is read before it is defined',
    );
  });

  test("does not change the model that it is given", () => {
    const proto = decodeModelProto(
      model({
        ...ends,
        initializers: constants({ w: i64([1]) }),
        nodes: [node("Add", ["x", "w"], ["y"])],
      }),
    );
    const before = encodeModelProto(proto);
    convertTypes(proto, "int64-to-int32");
    expect(encodeModelProto(proto)).toEqual(before);
  });
});

test("float16 to float32 widens weights and Casts, also for onnxruntime's operators", async () => {
  const { operators, stored, run } = convert("float16-to-float32", {
    opsets: { "": 21, "com.microsoft": 1 },
    inputs: [info("x", "float16", [1])],
    outputs: [info("y", "float16")],
    initializers: constants({ w: f16([60000]) }),
    nodes: [
      node("Mul", ["x", "w"], ["a"]),
      node("Cast", ["a"], ["b"], { to: FLOAT16 }),
      node("com.microsoft::Gelu", ["b"], ["y"]),
    ],
  });
  expect(await run({ x: f32([4]) })).toEqual({ y: f32([240000]) });
  expect({ operators, stored }).toEqual({
    operators: ["Mul", "Cast", "Gelu"],
    stored: { w: f32([60000]) },
  });
});

describe("float32 to float16", () => {
  const round = (parts, options?) => convert("float32-to-float16", parts, options);
  const ends = { inputs: [info("x", "float32", ["n"])], outputs: [info("y", "float32")] };
  const sumWith = (values) => ({
    ...ends,
    initializers: constants({ w: f32(values) }),
    nodes: [node("Add", ["x", "w"], ["y"])],
  });

  test.each([
    [19, ["Cast", "IsInf"]],
    [20, ["IsInf"]],
  ])("keeps opset %d, and what IsInf takes there", (opset, expected) => {
    const { proto, operators } = round({
      ...ends,
      outputs: [info("y", "bool")],
      nodes: [node("IsInf", ["x"], ["y"])],
      opset,
    });
    expect([proto.opsetImport[0].version.toNumber(), operators]).toEqual([opset, expected]);
  });

  test("keeps infinities, and reports values that vanish", () => {
    const { stored, report } = round(sumWith([-Infinity, 65519, 1e-12]));
    expect(stored.w).toEqual(f16([-Infinity, 65504, 0]));
    expect(report).toMatchObject({ clamped: [], zeroed: ["w"] });
  });

  test("refuses a value that would overflow, unless it may clamp", async () => {
    await expectError(
      () => round(sumWith([65520])),
      "UNSUPPORTED_MODEL",
      '"w" holds 65520, which does not fit float16',
    );
    const { stored, report } = round(sumWith([-3e38]), { clamp: true });
    expect([stored.w, report.clamped]).toEqual([f16([-65504]), ["w"]]);
  });

  test("sets the type of operators that default to float32", async () => {
    const nodes = [
      node("Shape", ["x"], ["dims"]),
      node("ConstantOfShape", ["dims"], ["zeros"]),
      node("Max", ["x", "zeros"], ["y"]),
    ];
    expect(await round({ ...ends, nodes }).run({ x: f16([-1, 2]) })).toEqual({ y: f16([0, 2]) });
  });

  test("keeps Resize's scales exact, though a weight shares them", async () => {
    const nodes = [node("Mul", ["x", "scales"], ["a"]), node("Resize", ["a", "", "scales"], ["y"])];
    const { run } = round({ ...ends, initializers: constants({ scales: f32([1 / 3]) }), nodes });
    expect((await run({ x: f16([3, 3, 3, 3, 3, 3]) })).y).toEqual(f16([1, 1]));
  });

  test("scales the sums of an integer product in float32", async () => {
    const initializers = constants({
      a: new Tensor("uint8", [200, 200], [1, 2]),
      b: new Tensor("uint8", [250, 250], [2, 1]),
      step: f32([1e-5]),
    });
    const nodes = [
      node("MatMulInteger", ["a", "b"], ["sums"]),
      node("Cast", ["sums"], ["wide"], { to: FLOAT }),
      node("Mul", ["x", "step"], ["scale"]),
      node("Mul", ["wide", "scale"], ["y"]),
    ];
    expect(await round({ ...ends, initializers, nodes }).run({ x: f16([2 ** -10]) })).toEqual({
      y: f16([2 ** -10], [1, 1]),
    });
  });

  test("works out sizes in float32", async () => {
    const nodes = [
      node("Shape", ["x"], ["dims"]),
      node("Cast", ["dims"], ["length"], { to: FLOAT }),
      node("Mul", ["length", "factor"], ["longer"]),
      node("Cast", ["longer"], ["sizes"], { to: INT64 }),
      node("Resize", ["x", "", "", "sizes"], ["y"]),
    ];
    const { run } = round({ ...ends, initializers: constants({ factor: f32([3]) }), nodes });
    expect((await run({ x: f16(new Array(1001).fill(1)) })).y.dims).toEqual([3003]);
  });
});
