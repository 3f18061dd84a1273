import { fed, list, type Range, type Row, row, scalar, weights } from "../row.ts";

const IMAGE = [1, 32, 96, 96];
const TOKENS = [1, 384, 768];
const NEAR_ONE: Range = [0.99, 1.01];

/** Dims, and the axis to work along: each in turn, then very short and very long ones. */
const LINES: readonly (readonly [number[], number])[] = [
  [[64, 64, 64], 0],
  [[64, 64, 64], 1],
  [[64, 64, 64], 2],
  [[90000, 3], 1],
  [[90000, 3], 0],
  [[3, 90000], 0],
  [[1, 260000], 1],
];
const SOME_LINES = [LINES[1], LINES[2], LINES[3]];
const RARER = [
  "ReduceMin",
  "ReduceProd",
  "ReduceL1",
  "ReduceL2",
  "ReduceSumSquare",
  "ReduceLogSum",
  "ReduceLogSumExp",
];

const sums = [
  ...["ReduceSum", "ReduceMean", "ReduceMax"].flatMap((operator) =>
    LINES.map(([dims, axis]) => row(operator, [fed(dims), list([axis])])),
  ),
  ...RARER.flatMap((operator) =>
    SOME_LINES.map(([dims, axis]) => row(operator, [fed(dims, "float32", NEAR_ONE), list([axis])])),
  ),
  ...["ReduceSum", "ReduceMax"].flatMap((operator) =>
    SOME_LINES.map(([dims, axis]) => row(operator, [fed(dims, "int64"), list([axis])])),
  ),
  row("ReduceSum", [fed([512, 512], "int32"), list([1])]),
  row("ReduceSum", [fed([512, 512], "float64"), list([1])]),
  row("ReduceMean", [fed([512, 512], "int32"), list([1])]),
  row("ReduceMax", [fed([512, 512], "uint8"), list([1])]),
  row("ReduceMean", [fed([8, 32, 32, 32]), list([0, 2, 3])]),
  ...["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"].flatMap((operator) => [
    row(operator, [fed([1, 3, 360, 320])], {}, { opset: 21 }),
    row(operator, [fed([1, 2048, 7, 7])], {}, { opset: 21 }),
  ]),
  ...LINES.map(([dims, axis]) => row("CumSum", [fed(dims), scalar(axis, "int64")])),
  ...SOME_LINES.map(([dims, axis]) => row("CumSum", [fed(dims, "int64"), scalar(axis, "int64")])),
  row("CumProd", [fed([512, 512]), scalar(1, "int64")]),
  row("CumSum", [fed([1, 32000, 9]), scalar(1, "int64")]),
  row("CumSum", [fed([512, 512]), scalar(1, "int64")], { reverse: 1, exclusive: 1 }),
];

const selections = [
  ...LINES.map(([dims, axis]) => row("ArgMax", [fed(dims)], { axis })),
  row("ArgMax", [fed([512, 512], "int32")], { axis: 1 }),
  row("ArgMax", [fed([1, 21, 128, 128], "uint8")], { axis: 1 }),
  row("ArgMin", [fed([512, 512])], { axis: 1 }),
  row("Hardmax", [fed([512, 512])]),
  ...LINES.map(([dims, axis]) => row("TopK", [fed(dims), list([2])], { axis }, { outputs: 2 })),
  ...[1, 50, 1000, 50000].map((k) => row("TopK", [fed([1, 50000]), list([k])], {}, { outputs: 2 })),
  ...[1, 20, 256].map((k) =>
    row("TopK", [fed([256, 256]), list([k])], { largest: 0 }, { outputs: 2 }),
  ),
  row("TopK", [fed([9, 30000]), list([5])], { axis: 0 }, { outputs: 2 }),
  row("TopK", [fed([16, 4000], "int64"), list([100])], {}, { outputs: 2 }),
];

const channelVectors = [weights([32]), weights([32])];
const normalisations = [
  ...LINES.map(([dims, axis]) => row("Softmax", [fed(dims)], { axis })),
  ...SOME_LINES.map(([dims, axis]) => row("LogSoftmax", [fed(dims)], { axis })),
  ...SOME_LINES.map(([dims, axis]) => row("LpNormalization", [fed(dims)], { axis })),
  row("Softmax", [fed([1, 16, 4, 8400])], { axis: 1 }),
  ...[TOKENS, [16384, 16], [60000, 4]].flatMap((dims) => [
    row("LayerNormalization", [fed(dims), weights(dims.slice(-1)), weights(dims.slice(-1))]),
    row("RMSNormalization", [fed(dims), weights(dims.slice(-1))]),
  ]),
  row("SimplifiedLayerNormalization", [fed(TOKENS), weights([768])]),
  ...[IMAGE, [8192, 32], [64, 32, 4, 4]].map((dims) =>
    row("BatchNormalization", [
      fed(dims),
      ...channelVectors,
      weights([32]),
      weights([32], "float32", NEAR_ONE),
    ]),
  ),
  ...[IMAGE, [1, 32, 8000], [64, 32, 4, 4]].map((dims) =>
    row("InstanceNormalization", [fed(dims), ...channelVectors]),
  ),
  row("GroupNormalization", [fed(IMAGE), ...channelVectors], { num_groups: 8 }),
  row("MeanVarianceNormalization", [fed(IMAGE)]),
  row("LRN", [fed([1, 96, 55, 55])], { size: 5 }),
  ...["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"].map((operator) =>
    row(operator, [fed([256, 1000]), fed([256], "int64", [0, 999])]),
  ),
];

export const reductions: readonly Row[] = [...sums, ...selections, ...normalisations];
