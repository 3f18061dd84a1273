// Attention that is written in parts reaches a backend as one node.
import { expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { createWasmBackend } from "@sardonyx/backend-wasm";
import { floats, ints, noise, open, operatorsOf, scalar, valuesOf } from "../helpers/sessions.ts";

const wasm = createWasmBackend({ name: "attention-wasm" });
const TRANSPOSED = ["kt = Transpose(k)", { perm: [0, 1, 3, 2] }];
const PRODUCT = [TRANSPOSED, "raw = MatMul(q, kt)"];
const BLEND = ["p = Softmax(s)", "y = MatMul(p, v)"];
const repeated = (name) => [
  `${name}5 = Unsqueeze(${name}, two)`,
  `${name}Twice = Expand(${name}5, twice)`,
  `${name}All = Reshape(${name}Twice, allHeads)`,
];

function model(nodes, outputs = ["y"]) {
  const inputs = [
    ...["q", "k", "v"].map((name) => `${name}: float32[?, ?, ?, 4]`),
    "bias: float32[?, ?]",
  ];
  const numbers = { c: scalar(0.5), zero: scalar(0), least: scalar(-3.4e38) };
  const constants = {
    ...numbers,
    two: ints([2]),
    twice: ints([1, 1, 2, 1, 1]),
    allHeads: ints([0, 4, -1, 4]),
  };
  return { inputs, constants, nodes, outputs };
}

function feeds(queries, keys, heads = 2) {
  const [k, v] = [2, 3].map((seed) => noise([1, 2, keys, 4], seed));
  return { q: noise([1, heads, queries, 4]), k, v, bias: noise([queries, keys]) };
}

test.each([
  [
    "GPT-2",
    [
      ...PRODUCT,
      "d = Div(raw, c)",
      "seen = Less(bias, c)",
      "w = Where(seen, d, least)",
      "s = Add(w, bias)",
      ...BLEND,
    ],
  ],
  ["T5", [...PRODUCT, "s = Add(raw, bias)", ...BLEND]],
  ["Whisper", [TRANSPOSED, "qs = Mul(q, c)", "s = MatMul(qs, kt)", ...BLEND]],
  [
    "Gemma 2",
    [...PRODUCT, "d = Div(raw, c)", "t = Tanh(d)", "m = Mul(t, c)", "s = Add(m, bias)", ...BLEND],
  ],
  [
    "scaled_dot_product_attention",
    [
      ...[
        TRANSPOSED,
        "qs = Mul(q, c)",
        "ks = Mul(kt, c)",
        "raw = MatMul(qs, ks)",
        "s = Add(raw, bias)",
      ],
      ...[
        "p = Softmax(s)",
        "isBlind = IsNaN(p)",
        "w = Where(isBlind, zero, p)",
        "y = MatMul(w, v)",
      ],
    ],
  ],
  [
    "Llama",
    [
      ...[
        ...repeated("k"),
        ...repeated("v"),
        ["kt = Transpose(kAll)", TRANSPOSED[1]],
        "raw = MatMul(q, kt)",
      ],
      ...["m = Mul(raw, c)", "s = Add(m, bias)", "p = Softmax(s)", "y = MatMul(p, vAll)"],
    ],
  ],
])("the attention of %s is one node", async (name, nodes) => {
  const [session, reference] = [
    await open(model(nodes), [wasm]),
    await open(model(nodes), [cpuBackend]),
  ];
  expect(operatorsOf(session).filter((operator) => /Attend|MatMul|Softmax/.test(operator))).toEqual(
    ["Attend"],
  );
  const given = feeds(3, 5, name === "Llama" ? 4 : 2);
  const expected = valuesOf((await reference.run(given)).y).map((value) =>
    expect.closeTo(value, 5),
  );
  expect(valuesOf((await session.run(given)).y)).toEqual(expected);
});

test("weights that are an output keep their parts", async () => {
  const session = await open(model([TRANSPOSED, "s = MatMul(q, kt)", ...BLEND], ["y", "p"]), [
    wasm,
  ]);
  expect(operatorsOf(session)).toContain("Softmax");
});

test.each([1, 20])("with no keys, %d queries give zeros, as the parts do", async (queries) => {
  const session = await open(model([TRANSPOSED, "s = MatMul(q, kt)", ...BLEND]), [wasm]);
  const { y } = await session.run(feeds(queries, 0));
  expect(y).toEqual(floats(new Float32Array(8 * queries), [1, 2, queries, 4]));
});
