import { Tensor } from "sardonyx";
import { floats, graph, ints, noise, scalar } from "../../../core/test/graphs.ts";

/**
 * Convolutions, a squeeze-and-excite gate, a residual, attention and a classifier, with a symbolic
 * batch and size.
 */
export const network = () =>
  graph({
    inputs: ["x: float32[batch, 3, height, width]"],
    constants: {
      stem: noise([8, 3, 3, 3]),
      bias: noise([8], 2),
      depthwise: noise([8, 1, 3, 3], 3),
      pointwise: noise([8, 8, 1, 1], 4),
      shape: ints([0, 8, -1]),
      gain: noise([8], 5),
      tokens: ints([1]),
      classes: noise([8, 5], 6),
    },
    nodes: [
      ["a = Conv(x, stem, bias)", { strides: [2, 2], pads: [1, 1, 1, 1] }],
      "b = Relu(a)",
      ["c = Conv(b, depthwise)", { group: 8, pads: [1, 1, 1, 1] }],
      "d = Conv(c, pointwise)",
      "e = Add(d, b)",
      "f = GlobalAveragePool(e)",
      "g = Sigmoid(f)",
      "h = Mul(e, g)",
      "i = Reshape(h, shape)",
      ["j = Transpose(i)", { perm: [0, 2, 1] }],
      "k = LayerNormalization(j, gain)",
      ["l = Transpose(k)", { perm: [0, 2, 1] }],
      "m = MatMul(k, l)",
      "n = Softmax(m)",
      "o = MatMul(n, k)",
      ["p = ReduceMean(o, tokens)", { keepdims: 0 }],
      "y = MatMul(p, classes)",
    ],
  });

export const residual = () =>
  graph({
    inputs: ["x: float32[batch, 4, 6, 6]"],
    constants: { w: noise([4, 4, 3, 3]), bias: noise([4], 2) },
    nodes: [["a = Conv(x, w, bias)", { pads: [1, 1, 1, 1] }], "b = Add(a, x)", "y = Relu(b)"],
  });

const names = (prefix, length) => Array.from({ length }, (_, index) => prefix + index);

function manyInputs(node, attributes, dimsOf) {
  const inputs = names("x", 40);
  return {
    parts: {
      inputs: inputs.map((name) => `${name}: float32[?, ?]`),
      nodes: [[`y = ${node}(${inputs.join(", ")})`, attributes]],
    },
    feeds: Object.fromEntries(inputs.map((name, index) => [name, noise(dimsOf(index), index)])),
  };
}

/** Models in which one result has `side` squared terms. */
export const LONG_LOOPS = {
  AveragePool: (side) => ({
    parts: {
      inputs: ["x: float32[1, 4, ?, ?]"],
      nodes: [["y = AveragePool(x)", { kernel_shape: [side, side] }]],
    },
    feeds: { x: noise([1, 4, side, side]) },
  }),
  MatMul: (side) => ({
    parts: { inputs: ["a: float32[1, ?]", "b: float32[?, 2]"], nodes: ["y = MatMul(a, b)"] },
    feeds: { a: noise([1, side * side]), b: noise([side * side, 2], 2) },
  }),
  Conv: (side) => ({
    parts: {
      inputs: ["x: float32[1, 1, ?, ?]", "w: float32[1, 1, ?, ?]"],
      nodes: ["y = Conv(x, w)"],
    },
    feeds: { x: noise([1, 1, side, side]), w: noise([1, 1, side, side], 2) },
  }),
};

/** Models at the edges of the design, each as what `graph` takes and its feeds. */
export const EDGES = {
  "a Concat of 40 inputs": () => manyInputs("Concat", { axis: 1 }, (index) => [3, 1 + (index % 5)]),
  "a Max of 40 inputs": () => manyInputs("Max", {}, (index) => [index % 2 ? 1 : 3, 5]),
  "a Sum of 40 inputs": () => manyInputs("Sum", {}, () => [3, 5]),
  "an axis longer than a texture's side": () => ({
    parts: {
      inputs: ["x: float32[2, ?]"],
      nodes: ["a = Softmax(x)", ["y = ArgMax(a)", { axis: 1 }]],
      outputs: ["a", "y"],
    },
    feeds: { x: noise([2, 70001]) },
  }),
  "a tensor larger than a square texture": () => ({
    parts: {
      inputs: ["x: int32[?]", "picks: int64[?]"],
      constants: { three: scalar(3, "int32") },
      nodes: ["a = Mul(x, three)", "y = Gather(a, picks)"],
    },
    feeds: {
      x: new Tensor(
        "int32",
        new Int32Array(2048 * 2048 * 4 + 5).map((_, index) => index),
      ),
      picks: ints([0, 4194305, 4194312, 9000001, 13000002, -1]),
    },
  }),
  "arithmetic that a compiler would regroup": () => ({
    parts: {
      inputs: ["x: float32[?]"],
      constants: { large: floats([1.5 * 2 ** 23]), half: floats([0.5]), huge: floats([1e30]) },
      nodes: [
        "raised = Add(x, large)",
        "rounded = Sub(raised, large)",
        "lowered = Sub(half, x)",
        "absorbed = Add(lowered, x)",
        "tiny = Div(x, huge)",
        "scaled = Mul(tiny, huge)",
        "rescaled = Mul(scaled, huge)",
        "nothing = Sub(x, x)",
        "isAbove = Less(large, x)",
        "isKept = Not(isAbove)",
        ["mask = Cast(isKept)", { to: 1 }],
        "masked = Mul(x, mask)",
      ],
      outputs: ["rounded", "absorbed", "rescaled", "nothing", "masked"],
    },
    feeds: { x: floats([-2.5, 0.3, 4e9, Number.POSITIVE_INFINITY, Number.NaN]) },
  }),
  "a product that only the fed shapes broadcast": () => ({
    parts: {
      inputs: ["a: float32[?, 3]", "b: float32[?, 5]"],
      constants: { w: noise([3, 5]) },
      nodes: ["c = MatMul(a, w)", "y = Add(c, b)"],
    },
    feeds: { a: noise([1, 3]), b: noise([6, 5], 2) },
  }),
  "a product whose rows have NaN beside them": () => ({
    parts: {
      inputs: ["x: float32[2, 8]"],
      constants: { start: ints([0]), end: ints([5]), axis: ints([1]), w: noise([5, 3]) },
      nodes: ["a = Slice(x, start, end, axis)", "y = MatMul(a, w)"],
    },
    feeds: {
      x: new Tensor(
        "float32",
        noise([16]).data.map((value, index) => (index % 8 < 5 ? value : Number.NaN)),
        [2, 8],
      ),
    },
  }),
  "a grouped Conv whose groups share their weights, but not their bias": () => ({
    parts: {
      inputs: ["x: float32[1, 6, 3, 3]", "filter: float32[1, 8, 1, 1]"],
      constants: {
        shape: ints([3, 2, 1, 1]),
        bias: noise([3]),
        start: ints([0]),
        end: ints([8]),
        axis: ints([1]),
        step: ints([4]),
      },
      nodes: [
        "a = Slice(filter, start, end, axis, step)",
        "w = Expand(a, shape)",
        ["y = Conv(x, w, bias)", { group: 3 }],
      ],
    },
    feeds: { x: noise([1, 6, 3, 3]), filter: noise([1, 8, 1, 1]) },
  }),
  "a pooling window of 108 by 108": () => LONG_LOOPS.AveragePool(108),
  "a product of depth 199,809": () => LONG_LOOPS.MatMul(447),
  "a Conv window of 220 by 220": () => LONG_LOOPS.Conv(220),
  "an ArgMax of subnormal numbers": () => ({
    parts: { inputs: ["x: float32[2, 3]"], nodes: [["y = ArgMax(x)", { axis: 1 }]] },
    feeds: { x: new Tensor("float32", [1e-42, 3e-42, 2e-42, -3e-42, -2e-42, -1e-42], [2, 3]) },
  }),
  "the whole numbers around subnormal ones": () => ({
    parts: {
      inputs: ["x: float32[7]"],
      nodes: ["below = Floor(x)", "above = Ceil(x)"],
      outputs: ["below", "above"],
    },
    feeds: { x: new Tensor("float32", [1e-40, -1e-40, 0, -0, -0.5, -1, 1.5], [7]) },
  }),
  "outputs that are views of an input and of each other": () => ({
    parts: {
      inputs: ["x: float32[2, 3]"],
      nodes: ["a = Flatten(x)", "b = Neg(x)", ["c = Flatten(b)", { axis: 0 }]],
      outputs: ["a", "b", "c"],
    },
    feeds: { x: noise([2, 3]) },
  }),
};
