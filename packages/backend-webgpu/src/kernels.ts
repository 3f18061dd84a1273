import {
  AffineGrid,
  BitCast,
  EyeLike,
  GlobalLpPool,
  GridSample,
  KernelTable,
  LpPool,
  MOVABLE,
  NegativeLogLikelihoodLoss,
  OneHot,
  ReverseSequence,
  SoftmaxCrossEntropyLoss,
} from "@sardonyx/core/internal";
import type { Node, Operator } from "@sardonyx/core/plugin";
import type { Kernel } from "./kernel.ts";
import { attention } from "./kernels/attention.ts";
import { blockKernels } from "./kernels/blocks.ts";
import { cacheKernels } from "./kernels/cache.ts";
import { convolutionKernels } from "./kernels/convolution.ts";
import { declinesElementwise, extremumKernels, hasFormula } from "./kernels/elementwise.ts";
import { gatherKernels } from "./kernels/gather.ts";
import { gridSample } from "./kernels/grid-sample.ts";
import { linearAttention } from "./kernels/linear-attention.ts";
import { matMulKernels } from "./kernels/matmul.ts";
import { movementKernels } from "./kernels/movement.ts";
import { normalisationKernels } from "./kernels/normalisation.ts";
import { poolKernels } from "./kernels/pool.ts";
import { quantisationKernels } from "./kernels/quantisation.ts";
import { recurrentKernels } from "./kernels/recurrent.ts";
import { reduceKernels } from "./kernels/reduce.ts";
import { resamplingKernels } from "./kernels/resampling.ts";
import { sortingKernels } from "./kernels/sorting.ts";

/**
 * The definitions that core does not hold, and that the shaders run: whole, or as their expansions.
 */
export const OPERATORS: readonly Operator[] = [
  AffineGrid,
  BitCast,
  EyeLike,
  GlobalLpPool,
  GridSample,
  LpPool,
  NegativeLogLikelihoodLoss,
  OneHot,
  ReverseSequence,
  SoftmaxCrossEntropyLoss,
];

const KERNELS = new KernelTable(
  [
    attention,
    blockKernels,
    cacheKernels,
    convolutionKernels,
    extremumKernels,
    gatherKernels,
    gridSample,
    linearAttention,
    matMulKernels,
    movementKernels,
    normalisationKernels,
    poolKernels,
    quantisationKernels,
    recurrentKernels,
    reduceKernels,
    resamplingKernels,
    sortingKernels,
  ].flat(),
  { movable: MOVABLE, noun: "shader" },
);

/** Undefined for a view, and for a node that has a formula. */
export function kernelOf(node: Node): Kernel | undefined {
  return KERNELS.kernelOf(node);
}

/** True, or else why the backend cannot run a node. */
export function supports(node: Node): true | string {
  return hasFormula(node) ? (declinesElementwise(node) ?? true) : KERNELS.supports(node, "webgpu");
}
