import { expect, test } from "bun:test";
import { Tensor } from "@sardonyx/core";
import { loadModel } from "@sardonyx/onnx-loader";
import { float, floats, info, model, node, subgraph, tensor } from "./onnx-writer.ts";
import { expectClose, expectError, f32, i64, run, runGraph } from "./support.ts";

const f64 = (values, dims?) => new Tensor("float64", values, dims);
const row = f32([1, 2, 3, 4]);
const square = f32([1, 2, 3, 4], [2, 2]);
const cube = f32([1, 2, 3, 4], [1, 2, 2]);
const image = f32([1, 2, 3, 4], [1, 1, 2, 2]);
const wide = f32([1, 2, 3, 4, 5, 6], [1, 1, 2, 3]);
const [ones, zeros] = [f32([1, 1]), f32([0, 0])];
const exact = { epsilon: float(0) };

/** Opset, operator, attributes, inputs, outputs. */
const BY_VALUE = [
  [1, "Relu", { consumed_inputs: [0] }, [f32([-1, 2])], f32([0, 2])],
  [1, "Cast", { to: "INT64" }, [row], i64([1, 2, 3, 4])],
  [6, "Clip", { min: float(2), max: float(3) }, [f64([1, 2.5, 4])], f64([2, 2.5, 3])],
  [6, "Clip", { max: float(3) }, [f32([-9, 4])], f32([-9, 3])],
  [6, "Add", { broadcast: 1 }, [square, f32([10, 20])], f32([11, 22, 13, 24], [2, 2])],
  [6, "Add", { broadcast: 1, axis: 0 }, [square, f32([10, 20])], f32([11, 12, 23, 24], [2, 2])],
  [6, "Mul", { broadcast: 1, axis: 1 }, [cube, f32([2], [1, 1, 1])], f32([2, 4, 6, 8], [1, 2, 2])],
  [
    6,
    "Less",
    { broadcast: 1, axis: 1 },
    [cube, f32([3, 0])],
    new Tensor("bool", [1, 1, 0, 0], [1, 2, 2]),
  ],
  [6, "PRelu", {}, [f32([-1, -1, -1, 1], [1, 2, 2]), f32([2, 3])], f32([-2, -2, -3, 1], [1, 2, 2])],
  [6, "Gemm", { broadcast: 1 }, [square, square, ones], f32([8, 11, 16, 23], [2, 2])],
  [11, "ReduceSum", { axes: [0], keepdims: 0 }, [square], f32([4, 6])],
  [17, "ReduceMean", { axes: [-1] }, [square], f32([1.5, 3.5], [2, 1])],
  [13, "ReduceMax", {}, [square], f32([4], [1, 1])],
  [1, "Concat", {}, [square, square], f32([1, 2, 1, 2, 3, 4, 3, 4], [2, 4])],
  [9, "OneHot", {}, [i64([1, -1]), i64([2]), f32([0, 1])], f32([0, 1, 0, 0], [2, 2])],
  [1, "Pad", { paddings: [1, 0] }, [ones], f32([0, 1, 1])],
  [10, "Pad", { pads: [0, 1], value: float(5) }, [f64([1])], f64([1, 5])],
  [1, "Reshape", { shape: [0, -1] }, [cube], f32([1, 2, 3, 4], [1, 4])],
  [9, "Slice", { starts: [1], ends: [2n ** 63n - 1n], axes: [1] }, [square], f32([2, 4], [2, 1])],
  [1, "Split", {}, [row, f32([1, 3])], f32([1]), f32([2, 3, 4])],
  [11, "Split", { split: [3, 1] }, [row], f32([1, 2, 3]), f32([4])],
  [13, "Split", {}, [row], f32([1, 2]), f32([3, 4])],
  [11, "Squeeze", { axes: [0] }, [image], cube],
  [11, "Unsqueeze", { axes: [0, 1] }, [square], image],
  [1, "Tile", {}, [square, f32([2], []), f32([1], [])], f32([1, 2, 1, 2, 3, 4, 3, 4], [2, 4])],
  [12, "Softmax", {}, [f32([0, 0, 0, 0], [1, 2, 2])], f32([0.25, 0.25, 0.25, 0.25], [1, 2, 2])],
  [
    12,
    "Softmax",
    { axis: -1 },
    [f32([0, 0, 0, 0], [1, 2, 2])],
    f32([0.5, 0.5, 0.5, 0.5], [1, 2, 2]),
  ],
  [12, "LogSoftmax", { axis: 1 }, [f32([], [2, 3, 0])], f32([], [2, 3, 0])],
  [6, "Dropout", { is_test: 1, ratio: float(0.9) }, [ones], ones, ones],
  [10, "Dropout", { ratio: float(0.9) }, [ones], ones, new Tensor("bool", [1, 1])],
  [
    6,
    "BatchNormalization",
    { ...exact, is_test: 1, spatial: 1 },
    [cube, ones, zeros, f32([1, 3]), ones],
    f32([0, 1, 0, 1], [1, 2, 2]),
  ],
  [7, "BatchNormalization", { ...exact, spatial: 0 }, [cube, square, square, square, square], cube],
  [7, "BatchNormalization", { ...exact, spatial: 0 }, [cube, ones, zeros, zeros, ones], cube],
  [
    ...[
      9,
      "BatchNormalization",
      { ...exact, momentum: float(0.5) },
      [cube, ones, zeros, zeros, ones],
    ],
    ...[
      f32([-1, 1, -1, 1], [1, 2, 2]),
      f32([0.75, 1.75]),
      f32([0.625, 0.625]),
      f32([1.5, 3.5]),
      f32([0.25, 0.25]),
    ],
  ],
  [
    8,
    "MeanVarianceNormalization",
    { normalize_variance: 0 },
    [image],
    f32([-1.5, -0.5, 0.5, 1.5], [1, 1, 2, 2]),
  ],
  [
    ...[
      1,
      "Upsample",
      { height_scale: float(1), width_scale: float(2), mode: "bilinear" },
      [image],
    ],
    f32([1, 1.5, 2, 2, 3, 3.5, 4, 4], [1, 1, 2, 4]),
  ],
  [7, "Upsample", { scales: floats([1.5]) }, [row], f32([1, 1, 2, 3, 3, 4])],
  [9, "Upsample", {}, [row, f32([1.5])], f32([1, 1, 2, 3, 3, 4])],
  [10, "Resize", {}, [row, f32([1.5])], f32([1, 1, 2, 3, 3, 4])],
  [10, "Resize", {}, [row, f32([0.75])], f32([1, 3, 4])],
  [10, "Resize", {}, [wide, f32([1, 1, 1.5, 0.75])], f32([1, 3, 1, 3, 4, 6], [1, 1, 3, 2])],
  [10, "Resize", { mode: "linear" }, [row, f32([0.5])], f32([1, 3])],
  [8, "Affine", { alpha: float(2), beta: float(1) }, [f64([1, 2])], f64([3, 5])],
  [8, "Scale", { scale: float(3) }, [ones], f32([3, 3])],
  [8, "ScaledTanh", { alpha: float(2), beta: float(3) }, [f32([0.5])], f32([2 * Math.tanh(1.5)])],
  [
    8,
    "ParametricSoftplus",
    { alpha: float(2), beta: float(3) },
    [f32([1])],
    f32([2 * Math.log(1 + Math.exp(3))]),
  ],
  [
    8,
    "ImageScaler",
    { scale: float(2), bias: floats([1, 5]) },
    [row.reshape([1, 2, 1, 2])],
    f32([3, 5, 11, 13], [1, 2, 1, 2]),
  ],
  [8, "Crop", { border: [1, 0, 0, 1] }, [wide], f32([2, 3], [1, 1, 1, 2])],
  [8, "Crop", { border: [1, 0, 0, 0], scale: [2, 1] }, [wide], f32([2, 5], [1, 1, 2, 1])],
  [9, "DynamicSlice", {}, [row, i64([1]), i64([3])], f32([2, 3])],
  [
    8,
    "ConstantFill",
    { input_as_shape: 1, extra_shape: [1], value: float(7), dtype: 7 },
    [i64([2])],
    i64([7, 7], [2, 1]),
  ],
  [8, "ConstantFill", { shape: [2] }, [], zeros],
];

for (const [index, [opset, operator, attributes, inputs, ...expected]] of BY_VALUE.entries()) {
  test(`${operator} at opset ${opset} computes what it did then (${index})`, async () => {
    const feeds = inputs.map((value, position) => [`x${position}`, value]);
    const outputs = expected.map((_, position) => `y${position}`);
    const nodes = [node(operator, Object.keys(Object.fromEntries(feeds)), outputs, attributes)];
    const fed = await run({ opset, nodes, outputs }, Object.fromEntries(feeds));
    const fixed = await run({
      opset,
      nodes,
      outputs,
      initializers: feeds.map(([name, value]) => tensor(name, value)),
    });
    for (const [position, name] of outputs.entries()) {
      expectClose(fed[name], expected[position]);
      expectClose(fixed[name], expected[position]);
    }
  });
}

/** The node that makes `y`, with constants in place of their names. */
async function upgraded(opset, operator, attributes, inputs = ["x"], parts = {}) {
  const opsets = { "": opset, "ai.onnx.ml": opset };
  const { nodes, constants } = await loadModel(
    model({ opsets, nodes: [node(operator, inputs, ["y"], attributes)], ...parts }),
  );
  const last = nodes.find(({ outputs }) => outputs.includes("y"));
  return [last.operator, last.attributes, last.inputs.map((name) => constants.get(name) ?? name)];
}

test.each([
  [9, "TopK", { k: 3 }, {}, ["x", i64([3])]],
  [17, "DFT", {}, {}, ["x", "", i64([1], [])]],
  [17, "DFT", { axis: 2, inverse: 1 }, { inverse: 1 }, ["x", "", i64([2], [])]],
  [20, "DFT", {}, {}, ["x"]],
  [1, "Selu", {}, { alpha: Math.fround(1.6732), gamma: Math.fround(1.0507) }, ["x"]],
  [16, "GridSample", { mode: "bicubic" }, { mode: "cubic" }, ["x"]],
  [10, "RoiAlign", {}, { coordinate_transformation_mode: "output_half_pixel" }, ["x"]],
  [1, "GRU", { output_sequence: 1, direction: "foward" }, { direction: "forward" }, ["x"]],
  [8, "MeanVarianceNormalization", { across_channels: 1 }, { axes: [0, 1, 2, 3] }, ["x"]],
  [13, "Softmax", {}, {}, ["x"]],
])(
  "at opset %i, %s with %j takes its newest form",
  async (opset, operator, old, attributes, inputs) => {
    expect(await upgraded(opset, operator, old)).toEqual([operator, attributes, inputs]);
  },
);

test("Scatter is ScatterElements", async () => {
  expect(await upgraded(9, "Scatter", { axis: 1 })).toEqual([
    "ScatterElements",
    { axis: 1 },
    ["x"],
  ]);
});

test("GroupNormalization at opset 18 gives each channel its group's scale and bias", async () => {
  const loaded = await loadModel(
    model({
      opset: 18,
      inputs: [info("x", "float32")],
      initializers: [tensor("scale", f32([1, 2])), tensor("bias", f32([3, 4]))],
      nodes: [node("GroupNormalization", ["x", "scale", "bias"], ["y"], { num_groups: 2 })],
    }),
  );
  const outputs = loaded.nodes.at(-1).inputs.map((name) => ({ name }));
  const [, scale, bias] = Object.values(
    await runGraph(
      { ...loaded, nodes: loaded.nodes.slice(0, -1), outputs },
      { x: wide.reshape([1, 6]) },
    ),
  );
  expect([scale, bias]).toEqual([f32([1, 1, 1, 2, 2, 2]), f32([3, 3, 3, 4, 4, 4])]);
});

test("Scan at opset 8 scans the batch, and in it each sequence up to its length", async () => {
  const body = subgraph({ inputs: ["sum", "item"], outputs: ["sum", "item"] });
  const old = { body, num_scan_inputs: 1, directions: [1] };
  const [operator, outer, inputs] = await upgraded(8, "Scan", old, ["lengths", "start", "x"]);
  expect([operator, outer.num_scan_inputs, inputs]).toEqual(["Scan", 3, ["start", "x", "lengths"]]);
  const producerOf = (name) => outer.body.nodes.find(({ outputs }) => outputs.includes(name));
  const [inner, pad] = outer.body.outputs.map(({ name }) => producerOf(name));
  expect(inner).toMatchObject({
    operator: "Scan",
    attributes: { num_scan_inputs: 1, scan_input_directions: [1] },
  });
  expect([producerOf(inner.inputs[1]).operator, pad.operator, pad.inputs[0]]).toEqual([
    "Slice",
    "Pad",
    inner.outputs[1],
  ]);
});

test("the first LabelEncoder maps in the direction that its types or its default tell", async () => {
  const encoder = async (defaults, parts?) => {
    return (
      await upgraded(
        1,
        "ai.onnx.ml::LabelEncoder",
        { classes_strings: ["a", "b"], ...defaults },
        ["x"],
        parts,
      )
    )[1];
  };
  const toIndex = { keys_strings: ["a", "b"], values_int64s: [0, 1], default_int64: 9 };
  const toLabel = { keys_int64s: [0, 1], values_strings: ["a", "b"], default_string: "?" };
  expect(await encoder({ default_int64: 9 })).toEqual(toIndex);
  expect(await encoder({ default_string: "?" })).toEqual(toLabel);
  expect(
    await encoder({ default_int64: 9, default_string: "?" }, { inputs: [info("x", "int64")] }),
  ).toEqual(toLabel);
});

test("upgrades reach into subgraphs", async () => {
  const branch = subgraph({
    nodes: [node("Clip", ["x"], ["z"], { max: float(2) })],
    outputs: ["z"],
  });
  const nodes = [node("If", ["c"], ["y"], { then_branch: branch, else_branch: branch })];
  expect((await run({ opset: 6, nodes }, { x: row, c: new Tensor("bool", [true]) })).y).toEqual(
    f32([1, 2, 2, 2]),
  );
});

test.each([
  ['Slice (opset 9) at node "y": attribute "ends" is missing', [9, "Slice", { starts: [0] }]],
  ['attribute "axes" is not of the type integers', [11, "Squeeze", { axes: "0" }]],
  ["too many for its opset", [11, "Squeeze", { axes: [0] }, ["x", "axes"]]],
  ["input 1 is missing", [9, "Upsample", {}]],
])("an old node that is wrong is refused: %s", (text, old) =>
  expectError(upgraded(...old), "INVALID_MODEL", text),
);

test("an unknown attribute survives an upgrade, for core to refuse", () => {
  const nodes = [node("Softmax", ["x"], ["y"], { temperature: 2 })];
  return expectError(
    run({ opset: 11, nodes }, { x: square }),
    "INVALID_MODEL",
    '"temperature" is unknown',
  );
});
