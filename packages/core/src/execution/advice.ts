// What to tell the owner of a model whose operator has no definition.

/**
 * The operators of `on-demand.ts`, which core names without holding them. A test keeps the two the
 * same.
 */
export const ON_DEMAND: Readonly<Record<string, string>> = {
  "": `AffineGrid Bernoulli BitCast BlackmanWindow Col2Im Compress DFT DeformConv Det EyeLike GlobalLpPool GridSample
    HammingWindow HannWindow LpPool MaxRoiPool MaxUnpool MelWeightMatrix Multinomial NegativeLogLikelihoodLoss
    NonMaxSuppression NonZero OneHot RandomNormal RandomNormalLike RandomUniform RandomUniformLike RegexFullMatch
    ReverseSequence RoiAlign STFT SoftmaxCrossEntropyLoss StringConcat StringNormalizer StringSplit TfIdfVectorizer Unique`,
  "ai.onnx.ml": `ArrayFeatureExtractor Binarizer CategoryMapper FeatureVectorizer Imputer LabelEncoder LinearClassifier
    LinearRegressor Normalizer OneHotEncoder SVMClassifier SVMRegressor Scaler TreeEnsemble TreeEnsembleClassifier
    TreeEnsembleRegressor`,
  "com.microsoft": "CropAndResize DynamicTimeWarping Inverse MurmurHash3 Tokenizer",
};

export const REGISTER_CPU =
  "Every operator is in @sardonyx/backend-cpu: call registerBackend(cpuBackend), and use it too.";

const FOR_ONE_PROCESSOR =
  "onnxruntime saved this file for the processor that it ran on, with its weights in a private layout. Use the " +
  "original model, or save it again with the graph optimisation level ORT_ENABLE_EXTENDED or lower.";

const WITH_SEARCH =
  "This file has onnxruntime's text generation built in. Export the model again without it, as " +
  "`optimum-cli export onnx` does, and run the loop of generation in your program or in Transformers.js.";

const FOR_ONE_PROVIDER =
  "onnxruntime optimised or compiled this file for one of its GPU or NPU providers. Use the original model, or " +
  "optimise it again for the CPU.";

const SEARCHES =
  /^(BeamSearch|WhisperBeamSearch|GreedySearch|Sampling|DecoderMasked\w+|NGramRepeatBlock)$/;
const PROVIDERS_OWN =
  /^(QOrdered\w+|\w+WithOrder|Packed\w+|\w+Padding|\w*RelativePositionBias|(Decoder|Longformer|Paged)Attention|EPContext|Snpe|BiasSoftmax|BiasDropout|FusedMatMulActivation|GemmFloat8)$/;

export function adviceFor(domain: string, name: string): string {
  if (Object.hasOwn(ON_DEMAND, domain) && ON_DEMAND[domain].split(/\s+/).includes(name)) {
    return REGISTER_CPU;
  }
  if (domain === "com.microsoft.nchwc") return FOR_ONE_PROCESSOR;
  if (domain === "com.ms.internal.nhwc") return FOR_ONE_PROVIDER;
  if (domain === "com.microsoft" && SEARCHES.test(name)) return WITH_SEARCH;
  if (domain === "com.microsoft" && PROVIDERS_OWN.test(name)) return FOR_ONE_PROVIDER;
  return "An operator of your own can be added with registerOperator.";
}
