import { describe, expect, test } from "bun:test";
import { cast } from "@sardonyx/core/plugin";
import { floats, graph, ints, noise, open, operatorsOf, scalar } from "../helpers/sessions.ts";

const numbers = (values, type?) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, scalar(value, type)]));

const GELU = {
  constants: numbers({ root: Math.SQRT2, one: 1, half: 0.5 }),
  nodes: ["a = Div(x, root)", "b = Erf(a)", "c = Add(b, one)", "d = Mul(x, c)", "y = Mul(d, half)"],
};
const TANH_GELU = {
  constants: numbers({
    three: 3,
    small: 0.044715,
    root: Math.sqrt(2 / Math.PI),
    one: 1,
    half: 0.5,
  }),
  nodes: [
    ...[
      "a = Pow(x, three)",
      "b = Mul(small, a)",
      "c = Add(x, b)",
      "d = Mul(c, root)",
      "e = Tanh(d)",
    ],
    ...["f = Add(one, e)", "g = Mul(x, half)", "y = Mul(g, f)"],
  ],
};
const SILU = { nodes: ["a = Sigmoid(x)", "y = Mul(a, x)"] };
const QUICK_GELU = {
  constants: numbers({ alpha: 1.702 }),
  nodes: ["a = Mul(alpha, x)", "b = Sigmoid(a)", "y = Mul(x, b)"],
};
const HARD_SWISH = {
  constants: numbers({ three: 3, zero: 0, top: 6, six: 6 }),
  nodes: ["a = Add(x, three)", "b = Clip(a, zero, top)", "c = Mul(x, b)", "y = Div(c, six)"],
};
const hardGate = (alpha) => ({ nodes: [["a = HardSigmoid(x)", { alpha }], "y = Mul(x, a)"] });
const LAYER_NORM = {
  constants: {
    ...numbers({ two: 2, epsilon: 0.25 }),
    axes: ints([-1]),
    scale: noise([4], 2),
    bias: noise([4], 3),
  },
  nodes: [
    ...["a = ReduceMean(x, axes)", "b = Sub(x, a)", "c = Pow(b, two)", "d = ReduceMean(c, axes)"],
    ...[
      "e = Add(d, epsilon)",
      "f = Sqrt(e)",
      "g = Div(b, f)",
      "h = Mul(g, scale)",
      "y = Add(h, bias)",
    ],
  ],
};
const rmsNorm = (square, ...division) => ({
  constants: { ...LAYER_NORM.constants, one: scalar(1) },
  nodes: [
    square,
    "b = ReduceMean(a, axes)",
    "c = Add(b, epsilon)",
    "d = Sqrt(c)",
    ...division,
    "y = Mul(scale, f)",
  ],
});
const RMS_NORM = rmsNorm("a = Pow(x, two)", "e = Div(one, d)", "f = Mul(x, e)");

/** What a Softmax of an opset before 13 is loaded as. */
const oldSoftmax = (axis, shape = "s = Shape(x)") => ({
  constants: {},
  nodes: [
    shape,
    ["a = Flatten(x)", { axis }],
    "b = Softmax(a)",
    ["y = Reshape(b, s)", { allowzero: 1 }],
  ],
});

/** A convolution from 4 channels to 6, and then one more node. */
function afterConv(operator, weightDims, attributes, last) {
  const [scale, shift, mean, bias] = [2, 3, 4, 5].map((seed) => noise([6], seed));
  const variance = floats([1, 2, 3, 4, 5, 6]);
  return {
    constants: {
      w: noise(weightDims),
      bias,
      scale,
      shift,
      mean,
      variance,
      perChannel: noise([6, 1, 1], 6),
    },
    nodes: [[`a = ${operator}(x, w, bias)`, attributes], last],
  };
}
const BATCH_NORM = ["y = BatchNormalization(a, scale, shift, mean, variance)", { epsilon: 0.5 }];
const CONV_NORM = afterConv("Conv", [6, 2, 2, 2], { group: 2, pads: [1, 0, 0, 1] }, BATCH_NORM);
const CONV_MUL = afterConv("Conv", [6, 4, 1, 1], {}, "y = Mul(perChannel, a)");
const CONV_ADD = afterConv("Conv", [6, 4, 1, 1], {}, "y = Add(a, perChannel)");
const padded = (pad, conv) => ({
  constants: { pads: ints([0, 0, 1, 0, 0, 0, 2, 3]), fill: scalar(0), w: noise([6, 4, 2, 2]) },
  nodes: [
    ["a = Pad(x, pads, fill)", pad],
    ["y = Conv(a, w)", conv],
  ],
});
const PAD_CONV = padded({}, { pads: [0, 1, 1, 0], strides: [2, 1] });

const X = "x: float32[batch, 4, 3, 4]";
const middlesOf = (parts) =>
  graph(parts)
    .nodes.slice(0, -1)
    .map(({ outputs }) => outputs[0]);
const changed = (parts, constants) => ({
  ...parts,
  constants: { ...parts.constants, ...constants },
});

function fed(parts, name) {
  const { [name]: tensor, ...constants } = parts.constants;
  return {
    ...parts,
    constants,
    inputs: [X, `${name}: ${tensor.type}[${tensor.dims.join(", ")}]`],
    feeds: { [name]: tensor },
  };
}

/**
 * The operators that a model runs as. Its outputs must be those that it has when every value is
 * kept.
 */
async function rewritten({ inputs = [X], outputs = ["y"], feeds, ...parts }) {
  const session = await open({ ...parts, inputs, outputs });
  const literal = await open({ ...parts, inputs, outputs: [...outputs, ...middlesOf(parts)] });
  const allFeeds = { x: noise([2, 4, 3, 4], 7), ...feeds };
  const [actual, expected] = [await session.run(allFeeds), await literal.run(allFeeds)];
  for (const name of outputs) {
    expect(actual[name].dims).toEqual(expected[name].dims);
    const wanted = expected[name].data;
    const isClose = (value, index) =>
      Object.is(value, wanted[index]) || Math.abs(value - wanted[index]) < 1e-5;
    expect(actual[name].data.every(isClose)).toBeTrue();
  }
  return operatorsOf(session);
}

async function expectUnfused(parts) {
  const written = graph(parts).nodes.map(({ operator }) => operator);
  expect(await rewritten(parts)).toEqual(written);
}

describe.each([
  ["GELU", GELU, "Gelu"],
  ["GELU with tanh", TANH_GELU, "Gelu"],
  ["SiLU", SILU, "Swish"],
  ["quick GELU", QUICK_GELU, "Swish"],
  ["hard swish from Clip", HARD_SWISH, "HardSwish"],
  ["hard swish from HardSigmoid", hardGate(1 / 6), "HardSwish"],
  ["layer normalisation", LAYER_NORM, "LayerNormalization"],
  ["RMS normalisation", RMS_NORM, "RMSNormalization"],
  [
    "RMS normalisation by Reciprocal",
    rmsNorm("a = Mul(x, x)", "e = Reciprocal(d)", "f = Mul(e, x)"),
    "RMSNormalization",
  ],
  ["RMS normalisation by Div", rmsNorm("a = Pow(x, two)", "f = Div(x, d)"), "RMSNormalization"],
  ["Conv and BatchNormalization", CONV_NORM, "Conv"],
  ["Conv and Mul", CONV_MUL, "Conv"],
  ["Conv and Add", CONV_ADD, "Conv"],
  [
    "ConvTranspose and BatchNormalization",
    afterConv("ConvTranspose", [4, 6, 2, 2], {}, BATCH_NORM),
    "ConvTranspose",
  ],
  [
    "ConvTranspose in groups",
    afterConv("ConvTranspose", [4, 3, 2, 2], { group: 2 }, BATCH_NORM),
    "ConvTranspose",
  ],
  ["Pad and Conv", PAD_CONV, "Conv"],
  ["Pad and a VALID Conv", padded({}, { auto_pad: "VALID" }), "Conv"],
])("%s", (_, parts, fused) => {
  test(`becomes one ${fused}`, async () => {
    expect(await rewritten(parts)).toEqual([fused]);
  });

  // Layer normalisation is whole without its bias, and what follows its centring is an RMS
  // normalisation.
  const middles = parts === LAYER_NORM ? middlesOf(parts).slice(2, -1) : middlesOf(parts);

  test("stays if a middle value is an output", async () => {
    for (const middle of middles) await expectUnfused({ ...parts, outputs: ["y", middle] });
  });

  test("stays if a middle value is read elsewhere", async () => {
    for (const middle of middles) {
      await expectUnfused({
        ...parts,
        nodes: [...parts.nodes, `z = Abs(${middle})`],
        outputs: ["y", "z"],
      });
    }
  });
});

test.each([
  ["GELU with another root", changed(GELU, numbers({ root: 1.42 }))],
  ["GELU with another factor", changed(GELU, numbers({ half: 0.4 }))],
  ["GELU with a fed constant", fed(GELU, "one")],
  [
    "GELU with a constant that raises the rank",
    changed(GELU, { one: floats([1], [1, 1, 1, 1, 1]) }),
  ],
  ["GELU with an exponent that is nearly 3", changed(TANH_GELU, numbers({ three: 3.0000005 }))],
  ["a gate on another value", { nodes: ["a = Neg(x)", "b = Sigmoid(a)", "y = Mul(x, b)"] }],
  ["quick GELU with a factor for each feature", changed(QUICK_GELU, { alpha: noise([4]) })],
  ["hard swish with another bound", changed(HARD_SWISH, numbers({ top: 4 }))],
  ["hard swish with another slope", hardGate(0.2)],
  ["normalisation over another axis", changed(LAYER_NORM, { axes: ints([1]) })],
  ["normalisation over two axes", changed(LAYER_NORM, { axes: ints([-1, -2]) })],
  ["normalisation with another power", changed(LAYER_NORM, numbers({ two: 4 }))],
  ["normalisation with fed axes", fed(LAYER_NORM, "axes")],
  ["normalisation with a scale for each row", changed(LAYER_NORM, { scale: noise([3, 1]) })],
  [
    "normalisation of an unknown rank",
    { ...changed(LAYER_NORM, { axes: ints([3]) }), inputs: ["x: float32"] },
  ],
  ["RMS normalisation over another axis", changed(RMS_NORM, { axes: ints([1]) })],
  ["RMS normalisation with another numerator", changed(RMS_NORM, numbers({ one: 2 }))],
  ["RMS normalisation with a scale for each row", changed(RMS_NORM, { scale: noise([3, 1]) })],
  ["Conv with fed weights", fed(CONV_NORM, "w")],
  ["Conv with a fed bias", fed(CONV_MUL, "bias")],
  ["BatchNormalization with a fed mean", fed(CONV_NORM, "mean")],
  ["Conv and a factor for each column", changed(CONV_MUL, { perChannel: noise([4]) })],
  [
    "Conv and a term that raises the rank",
    changed(CONV_ADD, { perChannel: noise([6, 1, 1, 1, 1]) }),
  ],
  ["Conv and an infinite factor", changed(CONV_MUL, { perChannel: scalar(Infinity) })],
  ["a Pad with ones", changed(PAD_CONV, { fill: scalar(1) })],
  ["a Pad with fed amounts", fed(PAD_CONV, "pads")],
  ["a Pad that crops", changed(PAD_CONV, { pads: ints([0, 0, -1, 0, 0, 0, 0, 0]) })],
  ["a Pad of the batch", changed(PAD_CONV, { pads: ints([1, 0, 0, 0, 0, 0, 0, 0]) })],
  ["a Pad that repeats the edge", padded({ mode: "edge" }, {})],
  ["a Pad before a SAME Conv", padded({}, { auto_pad: "SAME_UPPER" })],
])("%s is left as it is", (_, parts) => expectUnfused(parts));

test("LayerNormalization takes only a constant vector as its bias, and only if nothing else reads it", async () => {
  const unbiased = ["LayerNormalization", "Add"];
  expect(await rewritten({ ...LAYER_NORM, outputs: ["y", "h"] })).toEqual(unbiased);
  expect(await rewritten(fed(LAYER_NORM, "bias"))).toEqual(unbiased);
  expect(await rewritten(changed(LAYER_NORM, { bias: noise([3, 4]) }))).toEqual(unbiased);
});

test.each(["a", "b"])(
  "layer normalisation keeps its centring if value %s is an output",
  async (middle) => {
    const operators = await rewritten({ ...LAYER_NORM, outputs: ["y", middle] });
    expect(operators).toEqual(["ReduceMean", "Sub", "RMSNormalization", "Add"]);
  },
);

test("an old Softmax is not flattened if it is over the last axis, and gets its shape back", async () => {
  const flattened = ["Flatten", "Softmax", "Reshape"];
  expect(await rewritten(oldSoftmax(3))).toEqual(["Softmax"]);
  expect(await rewritten({ ...oldSoftmax(3), inputs: ["x: float32[2, 4, 3, 4]"] })).toEqual([
    "Softmax",
  ]);
  expect(await rewritten(oldSoftmax(2))).toEqual(flattened);
  expect(await rewritten({ ...oldSoftmax(3), outputs: ["y", "b"] })).toEqual(flattened);
  expect(
    await rewritten(changed(oldSoftmax(3, "s = Identity(other)"), { other: ints([8, 12]) })),
  ).toEqual(flattened);
});

test("folding leaves weights alone that another Conv shares", async () => {
  const nodes = [...CONV_MUL.nodes, "z = Conv(x, w, bias)"];
  expect(await rewritten({ ...CONV_MUL, nodes, outputs: ["y", "z"] })).toEqual(["Conv", "Conv"]);
});

test("a float64 pattern needs its constants to float64's precision", async () => {
  const withRoot = (root) => ({
    ...changed(GELU, numbers({ root, one: 1, half: 0.5 }, "float64")),
    inputs: ["x: float64"],
    feeds: { x: cast(noise([5]), "float64") },
  });
  expect(await rewritten(withRoot(Math.SQRT2))).toEqual(["Gelu"]);
  await expectUnfused(withRoot(Math.fround(Math.SQRT2)));
});

test.each([
  ["layer", LAYER_NORM],
  ["RMS", RMS_NORM],
])(
  "a fused %s normalisation still broadcasts a last axis that turns out to be 1",
  async (_, parts) => {
    const inputs = ["x: float32[rows, width]"];
    await using fused = await open({ ...parts, inputs });
    await using inParts = await open({ ...parts, inputs, outputs: ["y", ...middlesOf(parts)] });
    for (const x of [noise([3, 1]), noise([3, 4])]) {
      const [actual, expected] = [await fused.run({ x }), await inParts.run({ x })];
      expect(actual.y.dims).toEqual([3, 4]);
      expect([...actual.y.data]).toEqual(
        [...expected.y.data].map((value) => expect.closeTo(value, 5)),
      );
    }
  },
);
