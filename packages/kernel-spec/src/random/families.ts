import { attentionInParts, groupedAttention, standardAttention } from "./families/attention.ts";
import { castChain, fusable, unaryChain } from "./families/chains.ts";
import {
  blockEmbedding,
  experts,
  integerBlockProduct,
  linearAttention,
  scatter,
  tiedWeights,
} from "./families/decoders.ts";
import { arithmetic, casts, unaryMaths, where } from "./families/elementwise.ts";
import { counted, forest, runningSum, slices } from "./families/indexing.ts";
import { argExtreme, imageNorm, layerNorm, reduction, softmax, topK } from "./families/lanes.ts";
import { gather, pad, resize } from "./families/movement.ts";
import { gemm, largeMatMul, matMul } from "./families/products.ts";
import {
  blockProduct,
  dynamicMatMul,
  dynamicQuantise,
  integerConv,
  largeMatMulInteger,
  matMulInteger,
  qLinearMatMul,
  quantise,
} from "./families/quantised.ts";
import { deformConv, gridSample, roiAlign, suppression } from "./families/sampling.ts";
import { attention, recurrence } from "./families/sequences.ts";
import { fourier, narrowConv, narrowPooling, unpooling } from "./families/signals.ts";
import { views } from "./families/views.ts";
import {
  conv,
  conv3x3,
  convTranspose,
  depthwiseConv,
  pooling,
  signalConv,
} from "./families/windows.ts";

export const FAMILIES = {
  conv,
  conv3x3,
  signalConv,
  depthwiseConv,
  convTranspose,
  pooling,
  matMul,
  largeMatMul,
  gemm,
  arithmetic,
  unaryMaths,
  casts,
  where,
  reduction,
  softmax,
  layerNorm,
  imageNorm,
  argExtreme,
  topK,
  gather,
  pad,
  resize,
  views,
  fusable,
  unaryChain,
  castChain,
  attention,
  recurrence,
  quantise,
  dynamicMatMul,
  dynamicQuantise,
  matMulInteger,
  largeMatMulInteger,
  qLinearMatMul,
  integerConv,
  blockProduct,
  groupedAttention,
  standardAttention,
  attentionInParts,
  integerBlockProduct,
  blockEmbedding,
  tiedWeights,
  experts,
  linearAttention,
  scatter,
  slices,
  runningSum,
  counted,
  forest,
  gridSample,
  roiAlign,
  deformConv,
  suppression,
  fourier,
  narrowConv,
  narrowPooling,
  unpooling,
};

export type FamilyName = keyof typeof FAMILIES;

export const FAMILY_NAMES = Object.keys(FAMILIES) as readonly FamilyName[];
