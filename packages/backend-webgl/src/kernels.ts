import type { Node } from "@sardonyx/core/plugin";
import { declinesTypes, type Kernel } from "./kernel.ts";
import { convolutionKernels } from "./kernels/convolution.ts";
import { declinesElementwise, extremumKernels, isElementwise } from "./kernels/elementwise.ts";
import { gatherKernels } from "./kernels/gather.ts";
import { matMulKernels } from "./kernels/matmul.ts";
import { movementKernels } from "./kernels/movement.ts";
import { normalisationKernels } from "./kernels/normalisation.ts";
import { poolKernels } from "./kernels/pool.ts";
import { quantisationKernels } from "./kernels/quantisation.ts";
import { reduceKernels } from "./kernels/reduce.ts";
import { resamplingKernels } from "./kernels/resampling.ts";

const KERNELS = new Map(
  [
    convolutionKernels,
    extremumKernels,
    gatherKernels,
    matMulKernels,
    movementKernels,
    normalisationKernels,
    poolKernels,
    quantisationKernels,
    reduceKernels,
    resamplingKernels,
  ].flatMap((family) => family.map((kernel) => [kernel.operator, kernel])),
);

/** For a node that is supported, and is not elementwise. */
export function kernelOf(node: Node): Kernel {
  return KERNELS.get(node.operator) as Kernel;
}

/** Why the backend cannot run a node, if it cannot. */
export function findRefusal(node: Node): string | undefined {
  if (isElementwise(node)) return declinesElementwise(node);
  const kernel = KERNELS.get(node.operator);
  return kernel ? (declinesTypes(node, kernel.types) ?? kernel.declines?.(node)) : "webgl has no shader for it";
}
