import type { DataType } from "@sardonyx/core";
import { DATA_TYPES } from "@sardonyx/core/plugin";
import { fed, type Range, type Row, row, scalar, weights } from "../row.ts";

const IMAGE = [1, 32, 96, 96];
const PICTURE = [1, 360, 320, 3];
const TOKENS = [1, 384, 768];
const POSITIVE: Range = [0.5, 2];

const UNARY = [
  ...["Abs", "Neg", "Floor", "Ceil", "Round", "Sign", "Reciprocal", "Exp", "Erf", "IsNaN", "IsInf"],
  ...["Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh", "Asinh", "Atanh"],
  ...[
    "Relu",
    "LeakyRelu",
    "ThresholdedRelu",
    "Elu",
    "Celu",
    "Selu",
    "Gelu",
    "Mish",
    "Swish",
    "Shrink",
  ],
  ...["Sigmoid", "HardSigmoid", "HardSwish", "Softplus", "Softsign"],
];
const ARITHMETIC = ["Add", "Sub", "Mul", "Div", "Max", "Min"];
const COMPARISONS = ["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"];

/** By a number, a channel, a row, a column, a short last axis, and each by the other. */
const BROADCASTS = [
  [IMAGE, []],
  [IMAGE, [32, 1, 1]],
  [TOKENS, [768]],
  [TOKENS, [384, 1]],
  [PICTURE, [3]],
  [PICTURE, [360, 320, 1]],
  [[60000, 2], [2]],
  [
    [512, 1],
    [1, 512],
  ],
  [
    [300, 1, 4],
    [1, 300, 4],
  ],
];

const CASTS: readonly (readonly [DataType, DataType])[] = [
  ...(["int64", "int32", "uint8", "int8", "bool", "float64"] as const).flatMap((type) => [
    ["float32", type] as const,
    [type, "float32"] as const,
  ]),
  ["int64", "int32"],
  ["int32", "int64"],
  ["bool", "int64"],
  ["int64", "bool"],
  ["uint8", "int32"],
];

function onPair(operator: string, type: DataType, attributes?: Row["attributes"]): Row {
  return row(operator, [fed(IMAGE, type), fed(IMAGE, type)], attributes);
}

const unary = [
  ...UNARY.map((operator) => row(operator, [fed(IMAGE)])),
  ...["Sqrt", "Log"].map((operator) => row(operator, [fed(IMAGE, "float32", POSITIVE)])),
  ...["Abs", "Neg", "Sign"].map((operator) => row(operator, [fed(IMAGE, "int64", [-9, 9])])),
  ...["Sqrt", "Neg", "Tanh"].map((operator) => row(operator, [fed(IMAGE, "float64", POSITIVE)])),
  row("Acosh", [fed(IMAGE, "float32", [1, 9])]),
  row("Sin", [fed(IMAGE, "float32", [0, 1e5])], {}, { remark: "of large angles" }),
  row("Gelu", [fed(TOKENS)], { approximate: "tanh" }),
  row("Relu", [fed([1, 8])]),
  row("Relu", [fed([1, 64, 256, 256])]),
  row("Relu", [fed(IMAGE, "int8")]),
  row("Not", [fed(IMAGE, "bool")]),
  row("BitwiseNot", [fed(IMAGE, "int32")]),
  row("Clip", [fed(IMAGE), scalar(0), scalar(0.5)]),
  row("Clip", [fed(IMAGE), fed([], "float32", [-1, 0]), fed([], "float32", [0, 1])]),
  row("Clip", [fed(IMAGE, "int64"), scalar(9, "int64"), scalar(500, "int64")]),
  row("Clip", [fed(IMAGE, "uint8"), scalar(9, "uint8"), scalar(200, "uint8")]),
];

const binary = [
  ...[...ARITHMETIC, ...COMPARISONS, "Sum", "Mean"].map((operator) => onPair(operator, "float32")),
  ...[...ARITHMETIC, "Mod", "Equal", "Less"].flatMap((operator) => [
    onPair(operator, "int64"),
    onPair(operator, "int32"),
  ]),
  ...["Add", "Mul", "Max", "Equal", "Greater"].map((operator) => onPair(operator, "uint8")),
  ...["Add", "Div", "Less"].map((operator) => onPair(operator, "float64")),
  ...["And", "Or", "Xor"].map((operator) => onPair(operator, "bool")),
  ...["BitwiseAnd", "BitwiseOr", "BitwiseXor"].map((operator) => onPair(operator, "int32")),
  ...BROADCASTS.flatMap(([a, b]) => [row("Mul", [fed(a), fed(b)]), row("Less", [fed(a), fed(b)])]),
  ...BROADCASTS.slice(3).map(([a, b]) => row("Add", [fed(a, "int64"), fed(b, "int64")])),
  ...["Div", "Mod", "Equal"].map((operator) =>
    row(operator, [fed(IMAGE, "int64"), scalar(7, "int64")]),
  ),
  ...[2, 3, 0.5, -1, 2.2].map((exponent) =>
    row("Pow", [fed(IMAGE, "float32", POSITIVE), scalar(exponent)]),
  ),
  row("Pow", [fed(IMAGE, "float32", POSITIVE), fed(IMAGE)]),
  row("Pow", [fed(IMAGE, "int64"), scalar(2, "int64")]),
  row("Mod", [fed(IMAGE, "float32", [0, 99]), scalar(1)], { fmod: 1 }),
  row("BitShift", [fed(IMAGE, "uint8"), scalar(4, "uint8")], { direction: "RIGHT" }),
  row("BitShift", [fed(IMAGE, "uint32"), fed(IMAGE, "uint32", [0, 9])], { direction: "LEFT" }),
  row("And", [fed([512, 1], "bool"), fed([1, 512], "bool")]),
  row("PRelu", [fed(IMAGE), weights([32, 1, 1])]),
  row("Sum", [fed(IMAGE), fed(IMAGE), fed(IMAGE), fed(IMAGE)]),
  row("Max", [fed(IMAGE), fed(IMAGE), fed(IMAGE)]),
  row("Add", [fed([1, 8]), fed([1, 8])]),
  ...(["float32", "int64", "uint8"] as const).map((type) =>
    row("Where", [fed(IMAGE, "bool"), fed(IMAGE, type), fed(IMAGE, type)]),
  ),
  row("Where", [fed([1, 1, 160, 160], "bool"), fed([1, 12, 160, 160]), scalar(-1e4)]),
  row("Where", [fed([1, 360, 320, 1], "bool"), fed(PICTURE), scalar(0)]),
];

const conversions = [
  ...CASTS.map(([from, to]) => {
    const input = fed(IMAGE, from, from === "float32" ? [0, 99] : undefined);
    return row("Cast", [input], { to: DATA_TYPES[to].code }, { remark: `to ${to}` });
  }),
  row("CastLike", [fed(IMAGE, "int32"), scalar(0)]),
  row("QuantizeLinear", [fed(IMAGE), scalar(2 ** -7), scalar(128, "uint8")]),
  row("QuantizeLinear", [
    fed(IMAGE),
    weights([32], "float32", [2 ** -6, 2 ** -6]),
    weights([32], "int8", [0, 0]),
  ]),
  row("DequantizeLinear", [fed(IMAGE, "uint8"), scalar(0.01), scalar(128, "uint8")]),
  row("DequantizeLinear", [fed(IMAGE, "int8"), weights([32])]),
  row("DequantizeLinear", [fed([384, 768], "int8"), weights([384, 24])], { block_size: 32 }),
  row("DynamicQuantizeLinear", [fed(TOKENS)], {}, { outputs: 3, tolerance: 0.005 }),
];

export const elementwise: readonly Row[] = [...unary, ...binary, ...conversions];
