import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { Tensor } from "@sardonyx/core";
import {
  createRemoteBackend,
  floats,
  noise,
  open,
  operatorsOf,
  placementOf,
  scalar,
} from "../helpers/sessions.ts";

const levels = (type, dims, most = 60) =>
  new Tensor(
    type,
    [...noise(dims, 3).data].map((value) => Math.round((value * most) / 2)),
    dims,
  );

const X_SCALE = 0.02;
const W_SCALES = [0.01, 0.02, 0.005];
const SHARED = {
  xScale: scalar(X_SCALE),
  xZero: scalar(120, "uint8"),
  wScale: floats(W_SCALES),
  wZero: new Tensor("int8", [0, 3, -5]),
  yScale: scalar(0.037),
  yZero: scalar(130, "uint8"),
};
const FIRST = {
  levels: "q = QuantizeLinear(x, xScale, xZero)",
  input: "a = DequantizeLinear(q, xScale, xZero)",
};
const RESULT = "y = QuantizeLinear(p, yScale, yZero)";

// The weights have 3 entries on every axis, so that scales along the wrong one still make a valid
// model.
const CONV = {
  constants: {
    ...SHARED,
    w: levels("int8", [3, 3, 3, 3]),
    b: levels("int32", [3], 5000),
    bScale: floats(W_SCALES.map((scale) => scale * X_SCALE)),
  },
  steps: {
    ...FIRST,
    weights: ["f = DequantizeLinear(w, wScale, wZero)", { axis: 0 }],
    bias: ["c = DequantizeLinear(b, bScale)", { axis: 0 }],
    product: ["p = Conv(a, f, c)", { pads: [1, 0, 1, 2], strides: [2, 1] }],
    result: RESULT,
  },
};
const MAT_MUL = {
  constants: { ...SHARED, w: levels("int8", [3, 3]) },
  steps: {
    ...FIRST,
    weights: "f = DequantizeLinear(w, wScale, wZero)",
    product: "p = MatMul(a, f)",
    result: RESULT,
  },
};

const changed = (model, constants, steps = {}) => ({
  constants: { ...model.constants, ...constants },
  steps: { ...model.steps, ...steps },
});
const partsOf = ({ constants, steps }, outputs = ["y"]) => ({
  inputs: ["x: float32[batch, 3, 4, 3]"],
  constants,
  nodes: Object.values(steps),
  outputs,
});

/**
 * The operators that a model runs as. Its levels must be those of the product in floats, but for a
 * rare tie.
 */
async function rewritten(model, outputs?) {
  const [session, literal] = [
    await open(partsOf(model, outputs)),
    await open(partsOf(model, ["y", "p"])),
  ];
  const feeds = { x: noise([2, 3, 4, 3]) };
  const [{ y: actual }, { y: expected }] = [await session.run(feeds), await literal.run(feeds)];
  expect([actual.type, actual.dims]).toEqual([expected.type, expected.dims]);
  const errors = [...actual.data].map((level, index) => Math.abs(level - expected.data[index]));
  expect(errors.reduce((sum, error) => sum + error)).toBeLessThanOrEqual(1);
  return operatorsOf(session);
}

const PER_TENSOR = {
  wScale: scalar(0.01),
  wZero: scalar(2, "int8"),
  bScale: floats([0.01 * X_SCALE]),
};
const NO_ZERO_POINTS = {
  levels: "q = QuantizeLinear(x, xScale)",
  input: "a = DequantizeLinear(q, xScale)",
  weights: ["f = DequantizeLinear(w, wScale)", { axis: -4 }],
  result: ["y = QuantizeLinear(p, yScale)", { output_dtype: "int8" }],
};

describe.each([
  ["Conv", CONV],
  ["MatMul", MAT_MUL],
])("a quantised %s", (name, model) => {
  const fused = ["QuantizeLinear", `QLinear${name}`];

  test("works on integers, with scales for each channel or for the tensor", async () => {
    expect(await rewritten(model)).toEqual(fused);
    expect(await rewritten(changed(model, PER_TENSOR))).toEqual(fused);
  });

  test("takes weights that the model itself quantises", async () => {
    const { w, ...constants } = changed(model, PER_TENSOR).constants;
    const steps = { rounded: "w = QuantizeLinear(real, wScale, wZero)", ...model.steps };
    expect(await rewritten({ constants: { ...constants, real: noise(w.dims) }, steps })).toEqual(
      fused,
    );
  });

  test("stays if its floats are an output, or are read elsewhere", async () => {
    expect(await rewritten(model, ["y", "p"])).toContain(name);
    expect(await rewritten(changed(model, {}, { other: "z = Abs(p)" }), ["y", "z"])).toContain(
      name,
    );
  });

  test("leaves its input in floats for another reader", async () => {
    expect(await rewritten(model, ["y", "a"])).toEqual([
      "QuantizeLinear",
      "DequantizeLinear",
      `QLinear${name}`,
    ]);
  });

  test("stays on a better backend that has it only in floats", async () => {
    const backends = [createRemoteBackend({ lacks: [`QLinear${name}`] }), cpuBackend];
    expect(placementOf(await open(partsOf(model), backends))).toContain(`${name} remote`);
  });
});

test.each([
  ["no bias", changed(CONV, {}, { product: "p = Conv(a, f)" })],
  ["no zero points", changed(CONV, {}, NO_ZERO_POINTS)],
])("a quantised Conv with %s works on integers", async (_, model) => {
  expect(await rewritten(model)).toEqual(["QuantizeLinear", "QLinearConv"]);
});

const weightsAlong = (axis) => ({ weights: ["f = DequantizeLinear(w, wScale, wZero)", { axis }] });
const THREE = { scales: floats([0.02, 0.03, 0.04]), zeros: new Tensor("int32", [0, 900, 0]) };

test.each([
  [
    "a bias in other units",
    changed(CONV, { bScale: floats(W_SCALES.map((scale) => scale * X_SCALE * 1.001)) }),
  ],
  [
    "a bias with a zero point",
    changed(CONV, THREE, { bias: ["c = DequantizeLinear(b, bScale, zeros)", { axis: 0 }] }),
  ],
  ["a bias of floats", changed(CONV, { real: noise([3]) }, { product: "p = Conv(a, f, real)" })],
  [
    "a bias that could overflow the sums",
    changed(CONV, { b: new Tensor("int32", [2 ** 31 - 9, 0, 0]) }),
  ],
  ["scales for each input channel", changed(CONV, {}, weightsAlong(1))],
  ["scales for each row of a matrix", changed(MAT_MUL, {}, weightsAlong(0))],
  [
    "an input with several scales",
    changed(MAT_MUL, THREE, { input: "a = DequantizeLinear(q, scales)" }),
  ],
  [
    "a result with several scales",
    changed(CONV, THREE, { result: "y = QuantizeLinear(p, scales)" }),
  ],
  ["a result of 16 bits", changed(CONV, { yZero: scalar(0, "int16") })],
  [
    "weights of 16 bits",
    changed(MAT_MUL, { ...PER_TENSOR, w: levels("int16", [3, 3]), wZero: scalar(0, "int16") }),
  ],
  ["a negative scale", changed(MAT_MUL, { yScale: scalar(-0.037) })],
])("a product with %s stays in floats", async (_, model) => {
  expect((await rewritten(model)).filter((operator) => operator.startsWith("QLinear"))).toEqual([]);
});
