import { fed, type Row, row, scalar, weights } from "../row.ts";

const MICROSOFT = { domain: "com.microsoft" };

// biome-ignore format: a table
const BY_WEIGHTS = [
  [[64, 384], [384, 384]],
  [[1, 768], [768, 1024]],
  [[4, 768], [768, 1024]],
  [[1, 16], [16, 16]],
  [[60000, 3], [3, 3]],
  [[8000, 64], [64, 1]],
  [[4000, 2], [2, 128]],
];

// biome-ignore format: a table
const BY_INPUTS = [
  [[12, 64, 64], [12, 64, 64]],
  [[12, 1, 64], [12, 64, 512]],
  [[12, 1, 512], [12, 512, 64]],
  [[10000, 3, 3], [10000, 3, 3]],
  [[10000, 4, 4], [10000, 4, 1]],
  [[4000, 1, 32], [4000, 32, 1]],
  [[3, 3], [3, 60000]],
  [[512, 512], [512]],
  [[1, 200000], [200000, 1]],
  [[8, 20000], [20000, 8]],
];

const floats = [
  ...BY_WEIGHTS.map(([a, b]) => row("MatMul", [fed(a), weights(b)])),
  ...BY_INPUTS.map(([a, b]) => row("MatMul", [fed(a), fed(b)])),
  row("MatMul", [weights([128, 257]), fed([1, 257, 300])]),
  ...(["float64", "int32", "int64"] as const).map((type) =>
    row("MatMul", [fed([96, 96], type), fed([96, 96], type)]),
  ),
  row("Gemm", [fed([1, 1024]), weights([1000, 1024]), weights([1000])], { transB: 1 }),
  row("Gemm", [fed([1, 384]), fed([2000, 384])], { transB: 1 }),
  row("Gemm", [fed([256, 128]), fed([256, 128]), fed([128, 128])], {
    transA: 1,
    alpha: { float: 0.5 },
  }),
  row("Einsum", [fed([1, 8, 64, 64]), fed([1, 8, 64, 64])], { equation: "bhid,bhjd->bhij" }),
  row("Einsum", [fed([1, 32, 64]), fed([1, 64, 48, 48])], { equation: "bqc,bchw->bqhw" }),
  row("Einsum", [fed([4000, 64]), fed([4000, 64])], { equation: "ij,ij->i" }),
  row("Einsum", [fed([512]), fed([512])], { equation: "i,j->ij" }),
  row("Det", [fed([4000, 3, 3])]),
  row("Det", [fed([4, 32, 32])]),
];

const zero = scalar(128, "uint8");
const quantised = [
  ...BY_WEIGHTS.slice(0, 3).flatMap(([a, b]) => [
    row(
      "MatMulInteger",
      [fed(a, "uint8"), weights(b, "int8", [-63, 63]), zero],
      {},
      { remark: "of 7 bits" },
    ),
    row("MatMulInteger", [fed(a, "uint8"), weights(b, "uint8"), zero, zero]),
  ]),
  row("MatMulInteger", [fed([12, 64, 64], "uint8"), fed([12, 64, 64], "uint8"), zero, zero]),
  row(
    "QLinearMatMul",
    [
      fed([64, 384], "uint8"),
      scalar(0.01),
      zero,
      weights([384, 384], "uint8"),
      scalar(0.01),
      zero,
      scalar(0.5),
      zero,
    ],
    {},
    { tolerance: 0.005 },
  ),
  ...[1, 64].map((rows) => {
    const inputs = [fed([rows, 768]), weights([768, 24, 16], "uint8"), weights([768, 24])];
    return row(
      "MatMulNBits",
      inputs,
      { K: 768, N: 768, bits: 4, block_size: 32 },
      { ...MICROSOFT, remark: "" },
    );
  }),
  ...["QLinearAdd", "QLinearMul"].map((operator) => {
    const operand = [fed([1, 32, 96, 96], "uint8"), scalar(0.01), zero];
    return row(
      operator,
      [...operand, ...operand, scalar(0.02), zero],
      {},
      { ...MICROSOFT, tolerance: 0.005 },
    );
  }),
  ...["QLinearSigmoid", "QLinearGlobalAveragePool"].map((operator) => {
    const inputs = [fed([1, 32, 96, 96], "uint8"), scalar(0.02), zero, scalar(0.01), zero];
    return row(operator, inputs, {}, { ...MICROSOFT, tolerance: 0.01 });
  }),
];

export const products: readonly Row[] = [...floats, ...quantised];
