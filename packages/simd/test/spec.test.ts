import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { runSpec } from "@sardonyx/kernel-spec";
import { BUILDS } from "./hosts.ts";

const LEFT_TO_CPU = /^(Dropout|BatchNormalization) .*training/;
const OWN_OPERATORS = new Set(
  `Abs Add And ArgMax ArgMin AveragePool BatchNormalization Cast CastLike Ceil Clip Concat ConstantOfShape Conv
  ConvTranspose Cos Div Dropout Equal Erf Exp Expand Flatten Floor Gather GatherElements Gelu Gemm
  GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual HardSigmoid HardSwish Identity If LSTM
  LayerNormalization LeakyRelu Less LessOrEqual Log LogSoftmax MatMul Max MaxPool Mean Min Mod Mul Neg Not Or
  PRelu Pad Pow Range Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin
  ReduceProd ReduceSum ReduceSumSquare Relu Reshape Resize Round Shape Sigmoid Sign Sin Size Slice Softmax
  Softplus Split Sqrt Squeeze Sub Sum Swish Tanh Tile Transpose Unsqueeze Where Xor
  Acos Acosh Asin Asinh Atan Atanh Compress Cosh CumSum DFT DeformConv GRU GatherND GridSample MaxUnpool
  NonMaxSuppression NonZero OneHot RNN RoiAlign STFT ScatterElements ScatterND Sinh Tan TopK`.split(/\s+/),
);
const BESIDE_FLOAT32 = ["float32", "int32", "int64", "bool"];

/** Whether the kernels must run a case with no fallback: one of float32 data, with indices and masks beside it. */
function isRequired({ operator, title, types }) {
  const data = operator === "Where" ? types[1] : types[0];
  const isFloat32 = data === "float32" && types.every((type) => BESIDE_FLOAT32.includes(type));
  return isFloat32 && OWN_OPERATORS.has(operator) && !LEFT_TO_CPU.test(`${operator} ${title}`);
}

for (const { backend, missing } of BUILDS) {
  const results = missing ? [] : await runSpec(backend, { fallback: cpuBackend });

  describe(`the kernel specification on ${backend.name}`, () => {
    if (missing) test.skip(missing, () => {});
    for (const result of results) {
      test(`${result.operator} ${result.title}`, () => {
        expect(result.status, result.message).toBeOneOf(isRequired(result) ? ["passed"] : ["passed", "declined"]);
      });
    }
  });
}
