import { fed, type Range, type Row, row, scalar, weights } from "../row.ts";

const GATES = { RNN: 1, GRU: 3, LSTM: 4 };
const SMALL: Range = [-0.1, 0.1];

function recurrent(
  operator: keyof typeof GATES,
  dims: number[],
  size: number,
  attributes: Row["attributes"] = {},
): Row {
  const [directions, width] = [attributes.direction ? 2 : 1, GATES[operator] * size];
  const matrices = [dims[2], size].map((depth) =>
    weights([directions, width, depth], "float32", SMALL),
  );
  const remark = Object.keys(attributes).join(" ");
  return row(operator, [fed(dims), ...matrices], { hidden_size: size, ...attributes }, { remark });
}

const recurrences = [
  ...(["RNN", "GRU", "LSTM"] as const).flatMap((operator) => [
    recurrent(operator, [100, 1, 64], 128),
    recurrent(operator, [20, 32, 32], 64),
    recurrent(operator, [1000, 1, 2], 8),
    recurrent(operator, [1, 1, 128], 128),
  ]),
  recurrent("LSTM", [50, 1, 64], 64, { direction: "bidirectional" }),
  recurrent("LSTM", [100, 1, 64], 64, { activations: { strings: ["Relu", "Tanh", "Softsign"] } }),
];

const attention = [
  row("Attention", [fed([1, 8, 128, 64]), fed([1, 8, 128, 64]), fed([1, 8, 128, 64])], {
    is_causal: 1,
  }),
  row("Attention", [fed([1, 8, 1, 64]), fed([1, 2, 1024, 64]), fed([1, 2, 1024, 64])]),
  row("Attention", [
    fed([64, 3, 49, 32]),
    fed([64, 3, 49, 32]),
    fed([64, 3, 49, 32]),
    fed([1, 3, 49, 49]),
  ]),
  row("Attention", [fed([256, 4, 8, 8]), fed([256, 4, 8, 8]), fed([256, 4, 8, 8])]),
  ...[0, 1].map((interleaved) =>
    row("RotaryEmbedding", [fed([1, 8, 256, 64]), fed([1, 256, 32]), fed([1, 256, 32])], {
      interleaved,
    }),
  ),
];

const signals = [
  ...[512, 400, 509].map((length) => row("DFT", [fed([32, length, 1])], { onesided: 1 })),
  row("DFT", [fed([1, 16384, 2])]),
  // onnxruntime loses digits at a long prime.
  row("DFT", [fed([1, 10007, 2])], {}, { tolerance: 0.01 }),
  row("DFT", [fed([32, 512, 2])], { inverse: 1 }),
  row("DFT", [fed([4, 64, 64, 2]), undefined, scalar(1, "int64")]),
  ...[512, 400].map((length) =>
    row("STFT", [fed([1, 16000, 1]), scalar(160, "int64"), weights([length])]),
  ),
  row("STFT", [fed([1, 16000, 1]), scalar(5, "int64"), weights([20])]),
  ...["HannWindow", "HammingWindow", "BlackmanWindow"].map((operator) =>
    row(operator, [fed([], "int64", [2048, 2048])]),
  ),
  row("MelWeightMatrix", [
    scalar(80, "int64"),
    scalar(512, "int64"),
    fed([], "int64", [16e3, 16e3]),
    scalar(0),
    scalar(7600),
  ]),
];

/** Their draws differ from the reference's, so only their shapes are checked. */
const DRAWN = { tolerance: Number.POSITIVE_INFINITY, opset: 21 };
const draws = [
  ...["RandomNormal", "RandomUniform"].flatMap((operator) => [
    row(operator, [], { shape: [192, 512] }, DRAWN),
    row(`${operator}Like`, [fed([192, 512])], {}, DRAWN),
  ]),
  row("Bernoulli", [fed([192, 512], "float32", [0, 1])], {}, DRAWN),
  row("Multinomial", [fed([1, 50000])], {}, DRAWN),
];

export const sequences: readonly Row[] = [...recurrences, ...attention, ...signals, ...draws];
