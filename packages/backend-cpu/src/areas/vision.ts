import type { Kernel } from "../kernel.ts";
import { featureKernels } from "../kernels/ml-features.ts";
import { treeKernels } from "../kernels/ml-trees.ts";
import { vectorModelKernels } from "../kernels/ml-vectors.ts";
import { regionKernels } from "../kernels/regions.ts";
import { samplingKernels } from "../kernels/sampling.ts";
import { suppressionKernels } from "../kernels/suppression.ts";

export const visionArea: readonly Kernel[] = [
  ...featureKernels,
  ...treeKernels,
  ...vectorModelKernels,
  ...regionKernels,
  ...samplingKernels,
  ...suppressionKernels,
];
