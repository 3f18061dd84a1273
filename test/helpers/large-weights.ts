// Models whose weights are large enough to stay in their file, with one for each way that a backend
// takes them.
import { Tensor } from "sardonyx";
import {
  external,
  floats,
  info,
  ints,
  model,
  node,
  noise,
  scalar,
  subgraph,
  tensor,
} from "./files.ts";

const halves = (dims, seed?) => new Tensor(Float16Array.from(noise(dims, seed).data), dims);
const bytes = (dims, most = 255, seed = 1) =>
  new Tensor(
    "uint8",
    Uint8Array.from(noise(dims, seed).data, (value) => Math.abs(value * 7919) % (most + 1)),
    dims,
  );
const FLOAT = 1;
const widened = (name) => node("Cast", [name], [`${name}32`], { to: FLOAT });
const product = (weights = "w", output = "y") => node("MatMul", ["x", weights], [output]);
const branch = (nodes, initializers?) => subgraph({ nodes, outputs: ["z"], initializers });
const nBits = { K: 1024, N: 8300, bits: 4, block_size: 32 };

/** Over 2 MB, so that it is packed in pieces, and with a last panel that is not full. */
const [DEPTH, COLUMNS] = [1031, 1100];

/** `feeds` are those of one run after another. */
export const CASES = {
  "a matrix": () => ({
    nodes: [product()],
    weights: { w: noise([DEPTH, COLUMNS]) },
    feeds: [{ x: noise([2, DEPTH]) }],
  }),
  "a transposed matrix": () => ({
    nodes: [node("Gemm", ["x", "w"], ["y"], { transB: 1 })],
    weights: { w: noise([COLUMNS, DEPTH]) },
    feeds: [{ x: noise([2, DEPTH]) }],
  }),
  "a stack of matrices": () => ({
    nodes: [product()],
    weights: { w: noise([5, 500, 501]) },
    feeds: [{ x: noise([1, 500]) }],
  }),
  "a float16 matrix that is cast": () => ({
    nodes: [widened("w"), product("w32")],
    weights: { w: halves([DEPTH, 2 * COLUMNS]) },
    feeds: [{ x: noise([1, DEPTH]) }],
  }),
  "a float16 table": () => ({
    nodes: [node("Gather", ["w", "x"], ["rows"]), node("Cast", ["rows"], ["y"], { to: FLOAT })],
    weights: { w: halves([2 * COLUMNS, DEPTH]) },
    feeds: [{ x: ints([0, 2199, 1100]) }],
  }),
  "a tied embedding": () => ({
    nodes: [
      node("Transpose", ["w"], ["table"]),
      node("Gather", ["table", "x"], ["rows"]),
      node("MatMul", ["rows", "w"], ["y"]),
    ],
    weights: { w: noise([DEPTH, COLUMNS]) },
    feeds: [{ x: ints([3, 1099]) }],
  }),
  "a weight that is both packed and added": () => ({
    nodes: [product("w", "p"), node("Add", ["p", "w"], ["y"])],
    weights: { w: noise([600, 600]) },
    feeds: [{ x: noise([1, 600]) }],
  }),
  "4-bit blocks with zero points": () => ({
    nodes: [node("com.microsoft::MatMulNBits", ["x", "w", "scales", "zeros"], ["y"], nBits)],
    weights: {
      w: bytes([8300, 32, 16]),
      scales: noise([8300, 32]),
      zeros: bytes([8300, 16], 255, 2),
    },
    feeds: [{ x: noise([1, 1024]) }],
  }),
  "7-bit integers": () => ({
    nodes: [
      node("MatMulInteger", ["x", "w"], ["sums"]),
      node("Cast", ["sums"], ["y"], { to: FLOAT }),
    ],
    weights: { w: bytes([DEPTH, COLUMNS], 127) },
    feeds: [{ x: bytes([2, DEPTH]) }],
  }),
  "8-bit integers with a zero point for each of many columns": () => ({
    nodes: [
      node("MatMulInteger", ["x", "w", "", "zeros"], ["sums"]),
      node("Cast", ["sums"], ["y"], { to: FLOAT }),
    ],
    weights: { w: bytes([64, 17000]), zeros: bytes([17000], 255, 2) },
    feeds: [{ x: bytes([2, 64]) }],
  }),
  "a convolution and its batch normalisation": () => ({
    nodes: [
      node("Conv", ["x", "w"], ["c"]),
      node("BatchNormalization", ["c", "a", "b", "b", "variance"], ["y"]),
    ],
    weights: {
      w: noise([192, 160, 3, 3]),
      a: noise([192], 2),
      b: noise([192], 3),
      variance: floats(Array(192).fill(2)),
    },
    feeds: [{ x: noise([1, 160, 6, 6]) }],
  }),
  "a filter that short signals need in another form": () => ({
    nodes: [node("Conv", ["x", "w"], ["y"])],
    weights: { w: noise([300, 300, 3]) },
    feeds: [{ x: noise([1, 300, 60]) }, { x: noise([1, 300, 5]) }],
  }),
  "few filters, which wide images need as they are": () => ({
    nodes: [node("Conv", ["x", "w"], ["y"])],
    weights: { w: noise([2, 15000, 3, 3]) },
    feeds: [{ x: noise([1, 15000, 3, 3]) }, { x: noise([1, 15000, 3, 40]) }],
  }),
  "weights that are folded": () => ({
    nodes: [
      node("Neg", ["w"], ["a"]),
      node("Concat", ["a", "w"], ["b"], { axis: 1 }),
      product("b"),
    ],
    weights: { w: noise([600, 600]) },
    feeds: [{ x: noise([1, 600]) }],
  }),
  "a Constant node, and an output that is a weight": () => ({
    nodes: [node("Constant", [], ["y"], { value: noise([600, 600]) })],
    weights: {},
    feeds: [{}],
  }),
  "the weights of branches": () => ({
    nodes: [
      node("If", ["go"], ["y"], {
        then_branch: branch([product("w", "z")]),
        else_branch: branch([product("own", "z")], [tensor("own", noise([600, 600], 2))]),
      }),
    ],
    weights: { w: noise([600, 600]) },
    feeds: [1, 0].map((go) => ({ x: noise([1, 600]), go: scalar(go, "bool") })),
  }),
};

/**
 * The files of a case: with its weights embedded, and with them in "weights.bin". Only the inputs'
 * ranks are declared.
 */
export function filesOf({ nodes, weights, feeds: [feeds], outputs = ["y"], feedable = [] }) {
  const given = [...Object.entries(feeds), ...feedable.map((name) => [name, weights[name]])];
  const inputs = given.map(([name, { type, dims }]) =>
    info(
      name,
      type,
      dims.map((_, axis) => `${name}${axis}`),
    ),
  );
  const write = (initializers) =>
    model({ nodes, inputs, outputs, initializers, opsets: { "": 21, "com.microsoft": 1 } });
  // An odd start, so that no weight is aligned.
  const parts = [new Uint8Array(1)];
  const references = Object.entries(weights).map(([name, { type, dims, data }]) => {
    const offset = parts.reduce((sum, part) => sum + part.length, 0);
    parts.push(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
    return external(name, type, dims, { location: "weights.bin", offset: String(offset) });
  });
  return {
    embedded: write(Object.entries(weights).map(([name, value]) => tensor(name, value))),
    graph: write(references),
    data: Buffer.concat(parts),
  };
}
