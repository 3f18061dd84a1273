import {
  AffineGrid,
  BitCast,
  Compress,
  DeformConv,
  DFT,
  EyeLike,
  GridSample,
  MaxUnpool,
  NegativeLogLikelihoodLoss,
  NonMaxSuppression,
  NonZero,
  OneHot,
  RoiAlign,
  SoftmaxCrossEntropyLoss,
  STFT,
} from "@sardonyx/core/internal";
import type { Operator } from "@sardonyx/core/plugin";

/** The definitions that core does not hold, and that the kernels run: whole, or as their expansions. */
export const SIMD_OPERATORS: readonly Operator[] = [
  AffineGrid,
  BitCast,
  Compress,
  DeformConv,
  DFT,
  EyeLike,
  GridSample,
  MaxUnpool,
  NegativeLogLikelihoodLoss,
  NonMaxSuppression,
  NonZero,
  OneHot,
  RoiAlign,
  SoftmaxCrossEntropyLoss,
  STFT,
];
