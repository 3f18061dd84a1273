import { fusable, unaryChain } from "./families/chains.ts";
import { arithmetic, casts, unaryMaths, where } from "./families/elementwise.ts";
import { argExtreme, layerNorm, reduction, softmax } from "./families/lanes.ts";
import { gather, pad, resize } from "./families/movement.ts";
import { gemm, matMul } from "./families/products.ts";
import { views } from "./families/views.ts";
import { conv, conv3x3, convTranspose, depthwiseConv, pooling } from "./families/windows.ts";

export const FAMILIES = {
  conv,
  conv3x3,
  depthwiseConv,
  convTranspose,
  pooling,
  matMul,
  gemm,
  arithmetic,
  unaryMaths,
  casts,
  where,
  reduction,
  softmax,
  layerNorm,
  argExtreme,
  gather,
  pad,
  resize,
  views,
  fusable,
  unaryChain,
};

export type FamilyName = keyof typeof FAMILIES;

export const FAMILY_NAMES = Object.keys(FAMILIES) as readonly FamilyName[];
