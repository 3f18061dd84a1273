import { Tensor } from "sardonyx";
import { EDGES as SHARED_EDGES } from "../../../backend-webgl/test/page/models.js";
import { floats, graph, ints, noise } from "../../../core/test/graphs.ts";

export { network, residual } from "../../../backend-webgl/test/page/models.js";

/**
 * One layer of a language model, as the model builder writes it: the lengths of its cache come from
 * the mask.
 */
export const decoder = () =>
  graph({
    inputs: [
      "tokens: int64[1, new]",
      "mask: int64[1, total]",
      "pastKeys: float32[1, 2, past, 16]",
      "pastValues: float32[1, 2, past, 16]",
    ],
    constants: {
      embeddings: noise([50, 64]),
      toKeys: noise([64, 32], 2),
      head: noise([64, 50], 3),
      cosines: noise([300, 8], 4),
      sines: noise([300, 8], 5),
      one: ints([1]),
      second: new Tensor("int64", [1], []),
    },
    nodes: [
      ["count = ReduceSum(mask, one)", { keepdims: 0 }],
      "last = Sub(count, one)",
      ["lasts = Cast(last)", { to: 6 }],
      "shape = Shape(mask)",
      "length = Gather(shape, second)",
      ["total = Cast(length)", { to: 6 }],
      "x = Gather(embeddings, tokens)",
      "k = MatMul(x, toKeys)",
      [
        "seen, presentKeys, presentValues = com.microsoft.GroupQueryAttention(x, k, k, pastKeys, pastValues, lasts, total, cosines, sines)",
        { num_heads: 4, kv_num_heads: 2, do_rotary: 1, scale: 0.002 },
      ],
      "logits = MatMul(seen, head)",
    ],
    outputs: ["logits", "presentKeys", "presentValues"],
  });

/**
 * A table of 147 MB, which is more than a binding holds by default: as embeddings, as the tied
 * head, and sliced in a tree that has all the operands that one shader can bind.
 */
export function largeTable() {
  const [rows, columns] = [36_000, 1024];
  const data = new Float32Array(rows * columns).map((_, index) => (index % 1031) / 512 - 1);
  const terms = [0, 1, 2, 3, 4, 5];
  return graph({
    inputs: ["tokens: int64[?]"],
    constants: {
      table: new Tensor("float32", data, [rows, columns]),
      start: ints([0]),
      ...Object.fromEntries(terms.map((term) => [`term${term}`, noise([columns], term)])),
    },
    nodes: [
      "x = Gather(table, tokens)",
      "head = Transpose(table)",
      "y = MatMul(x, head)",
      "end = Shape(tokens)",
      "sum0 = Slice(table, start, end)",
      ...terms.map((term) => `sum${term + 1} = Add(sum${term}, term${term})`),
    ],
    outputs: ["y", "sum6"],
  });
}

const bytes = (type, dims, seed) => {
  const levels = Array.from(
    noise(dims, seed).data,
    (value) => Math.round(value * 63.5) + (type === "uint8" ? 128 : 0),
  );
  return new Tensor(type, levels, dims);
};
const indices = (dims, size) =>
  ints(
    Array.from(noise(dims).data, (value) => Math.floor((value + 2) * 1e4) % size),
    dims,
  );

/** A model of fed inputs whose sizes are all symbolic. */
function fed(feeds, nodes, more = {}) {
  const inputs = Object.entries(feeds).map(
    ([name, { type, dims }]) => `${name}: ${type}[${dims.map(() => "?").join(", ")}]`,
  );
  return { parts: { inputs, nodes, ...more }, feeds };
}

/** The edges of webgl, but for those of its textures and loops, and then this design's own. */
export const EDGES = {
  ...Object.fromEntries(
    Object.entries(SHARED_EDGES).filter(([name]) => !/square texture|window of/.test(name)),
  ),
  "the whole numbers around subnormal ones": () =>
    fed(
      { x: floats([1e-40, -1e-40, 0, -0, -0.5, -1, 1.5]) },
      ["below = Floor(x)", "above = Ceil(x)"],
      {
        outputs: ["below", "above"],
      },
    ),
  "a sum of lanes that are cut into parts": () =>
    fed({ x: noise([3, 50_001]) }, ["y = ReduceSumSquare(x, last)"], {
      constants: { last: ints([1]) },
    }),
  "more lanes than a grid has workgroups": () =>
    fed({ x: noise([8200, 8, 33]) }, ["y = ReduceMax(x, last)"], {
      constants: { last: ints([2]) },
    }),
  "a running sum of a long lane": () =>
    fed({ x: indices([2, 5000], 1000) }, [["y = CumSum(x, last)", { reverse: 1, exclusive: 1 }]], {
      constants: { last: ints([1]) },
    }),
  "a TopK of several passes, with ties": () =>
    fed({ x: indices([2, 5000], 700) }, ["y, places = TopK(x, k)"], {
      constants: { k: ints([300]) },
      outputs: ["y", "places"],
    }),
  "a scatter of many updates to few places": () =>
    fed(
      { x: noise([9]), places: indices([3000], 7), updates: noise([3000], 2) },
      [
        ["sums = ScatterElements(x, places, updates)", { reduction: "add" }],
        "y = ScatterElements(x, places, updates)",
      ],
      { outputs: ["y", "sums"] },
    ),
  "a product of bytes over several tiles": () =>
    fed(
      {
        a: bytes("uint8", [37, 131], 1),
        b: bytes("int8", [131, 70], 2),
        rows: bytes("uint8", [37], 3),
        columns: bytes("int8", [70], 4),
      },
      ["y = MatMulInteger(a, b, rows, columns)"],
    ),
  "attention of a prompt over several blocks of keys, with wide values": () =>
    fed({ q: noise([1, 2, 70, 24]), k: noise([1, 1, 70, 24], 2), v: noise([1, 1, 70, 150], 3) }, [
      ["y = Attention(q, k, v)", { is_causal: 1 }],
    ]),
  "attention of one query over several shares of keys": () =>
    fed({ q: noise([1, 2, 1, 24]), k: noise([1, 1, 300, 24], 2), v: noise([1, 1, 300, 150], 3) }, [
      "y = Attention(q, k, v)",
    ]),
  "a sequence that takes several dispatches": () =>
    fed(
      {
        x: noise([900, 1, 3]),
        w: noise([2, 24, 3], 2),
        r: new Tensor(
          "float32",
          noise([2, 24, 8], 3).data.map((value) => value / 20),
          [2, 24, 8],
        ),
      },
      [["y = GRU(x, w, r)", { direction: "bidirectional", hidden_size: 8 }]],
    ),
};
