import type { Operator } from "@sardonyx/core/plugin";
import type { Kernel } from "./kernel.ts";
import { activationKernels } from "./kernels/activation.ts";
import { alignmentKernels } from "./kernels/alignment.ts";
import { bitsKernels } from "./kernels/bits.ts";
import { blockGatherKernels } from "./kernels/block-gather.ts";
import { convolutionKernels } from "./kernels/convolution.ts";
import { cropKernels } from "./kernels/crop.ts";
import { einsumKernels } from "./kernels/einsum.ts";
import { expertKernels } from "./kernels/experts.ts";
import { gatherKernels } from "./kernels/gather.ts";
import { linearAttentionKernels } from "./kernels/linear-attention.ts";
import { lossKernels } from "./kernels/loss.ts";
import { mathsKernels } from "./kernels/maths.ts";
import { matMulKernels } from "./kernels/matmul.ts";
import { featureKernels } from "./kernels/ml-features.ts";
import { treeKernels } from "./kernels/ml-trees.ts";
import { vectorModelKernels } from "./kernels/ml-vectors.ts";
import { movementKernels } from "./kernels/movement.ts";
import { ngramKernels } from "./kernels/ngrams.ts";
import { normalisationKernels } from "./kernels/normalisation.ts";
import { poolKernels } from "./kernels/pool.ts";
import { quantisationKernels } from "./kernels/quantisation.ts";
import { quantisedProductKernels } from "./kernels/quantised-products.ts";
import { randomKernels } from "./kernels/random.ts";
import { recurrentKernels } from "./kernels/recurrent.ts";
import { reduceKernels } from "./kernels/reduce.ts";
import { regionKernels } from "./kernels/regions.ts";
import { resizeKernels } from "./kernels/resize.ts";
import { samplingKernels } from "./kernels/sampling.ts";
import { searchKernels } from "./kernels/search.ts";
import { selectionKernels } from "./kernels/selection.ts";
import { signalKernels } from "./kernels/signal.ts";
import { stringKernels } from "./kernels/strings.ts";
import { structureKernels } from "./kernels/structure.ts";
import { suppressionKernels } from "./kernels/suppression.ts";
import { tokenKernels } from "./kernels/tokens.ts";

const FAMILIES: readonly (readonly Kernel[])[] = [
  activationKernels,
  alignmentKernels,
  bitsKernels,
  blockGatherKernels,
  convolutionKernels,
  cropKernels,
  einsumKernels,
  expertKernels,
  featureKernels,
  gatherKernels,
  linearAttentionKernels,
  lossKernels,
  mathsKernels,
  matMulKernels,
  movementKernels,
  ngramKernels,
  normalisationKernels,
  poolKernels,
  quantisationKernels,
  quantisedProductKernels,
  randomKernels,
  recurrentKernels,
  reduceKernels,
  regionKernels,
  resizeKernels,
  samplingKernels,
  searchKernels,
  selectionKernels,
  signalKernels,
  stringKernels,
  structureKernels,
  suppressionKernels,
  tokenKernels,
  treeKernels,
  vectorModelKernels,
];

let written: Map<Operator, Kernel> | undefined;

/** The kernel that is written here, or else the `evaluate` of the operator's definition. */
export function findKernel(operator: Operator): Kernel | undefined {
  written ??= new Map(FAMILIES.flat().map((kernel) => [kernel.operator, kernel]));
  return written.get(operator) ?? (operator.evaluate && { operator, compute: operator.evaluate });
}
