import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { FAMILY_NAMES } from "@sardonyx/kernel-spec/random";
import { ACCURACIES } from "./page/accuracy.js";
import { EDGES } from "./page/models.js";
import { lacksChromium, TIMEOUT, usePage } from "./page.ts";

// For a longer hunt: RANDOM_SEED=7 RANDOM_SCALE=20 bun test packages/backend-webgl/test/kernels
const SEED = Number(process.env.RANDOM_SEED ?? 1);
const SCALE = Number(process.env.RANDOM_SCALE ?? 1);
/** Nearly every model compiles shaders of its own, which takes a software renderer a tenth of a second each. */
const MODELS = 4;

const OWN_OPERATORS = new Set(
  `Abs Acos Acosh Add And ArgMax ArgMin Asin Asinh Atan Atanh Attention AveragePool BatchNormalization BitShift
  BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Cast Ceil Celu Clip Concat ConstantOfShape Conv ConvTranspose Cos Cosh
  CumProd CumSum DepthToSpace DequantizeLinear Div Einsum Elu Equal Erf Exp Expand Flatten Floor Gather GatherElements
  GatherND Gelu Gemm GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual GroupNormalization HardSigmoid HardSwish
  Hardmax InstanceNormalization IsInf IsNaN LRN LayerNormalization LeakyRelu Less LessOrEqual Log LogSoftmax
  LpNormalization MatMul Max MaxPool Mean Min Mish Mod Mul Neg Not Or PRelu Pad Pow RMSNormalization Range Reciprocal
  ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare
  Relu Reshape Resize Round Selu Sigmoid Sign Sin Sinh Slice Softmax Softplus Split Sqrt Squeeze Sub Sum Swish Tan Tanh
  Tile Transpose Trilu Unsqueeze Where Xor`.split(/\s+/),
);
const OWN_TYPES = /^(float32|float16|bool|u?int(8|16|32|64))$/;
const LEFT_TO_OTHERS = /^BatchNormalization .*training|^LRN .*wide|^(Resize|ReduceL2) .*(integer|int8|int32)/;

/** Families of operators that have no shader. */
const OTHERS_FAMILIES =
  /topK|recurrence|dynamic|integer|qLinear|block|experts|linearAttention|scatter|slices|running|counted|forest|grid|roi|deform|suppression|fourier|narrow|unpooling/i;

setDefaultTimeout(TIMEOUT * SCALE);

describe.skipIf(lacksChromium)("webgl at WebGL 2's least limits", () => {
  const { play } = usePage();

  test("passes the kernel specification", async () => {
    const results = await play("spec");
    expect(results.filter(({ status }) => status === "failed")).toEqual([]);
    const required = results.filter(({ operator, title, types }) => {
      const isOwn = OWN_OPERATORS.has(operator) && types.every((type) => OWN_TYPES.test(type));
      return isOwn && !LEFT_TO_OTHERS.test(`${operator} ${title}`);
    });
    expect(required.length).toBeGreaterThan(400);
    expect(required.filter(({ status }) => status !== "passed")).toEqual([]);
  });

  test.each(FAMILY_NAMES)("agrees with cpu on random %s", async (family) => {
    const isOthers = OTHERS_FAMILIES.test(family);
    const models = (isOthers || family === "largeMatMul" ? 1 : MODELS) * SCALE;
    const declined = await play("random", family, { seed: SEED, models });
    expect(declined.filter(({ message }) => !isOthers && !message.includes("float64"))).toEqual([]);
  });

  test.each(Object.keys(EDGES))("agrees with cpu on %s", async (name) => {
    expect(await play("edge", name)).toBe("same");
  });

  test.each(ACCURACIES)("%s is accurate over its whole range", async (operator, arity, least, greatest, allowed) => {
    expect(await play("accuracy", operator, arity, least, greatest)).toBeLessThanOrEqual(allowed);
  });
});
