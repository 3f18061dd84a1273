import type { Kernel } from "../kernel.ts";
import { blockGatherKernels } from "../kernels/block-gather.ts";
import { linearAttentionKernels } from "../kernels/linear-attention.ts";
import { quantisationKernels } from "../kernels/quantisation.ts";
import { quantisedProductKernels } from "../kernels/quantised-products.ts";

export const languageArea: readonly Kernel[] = [
  ...blockGatherKernels,
  ...linearAttentionKernels,
  ...quantisationKernels,
  ...quantisedProductKernels,
];
