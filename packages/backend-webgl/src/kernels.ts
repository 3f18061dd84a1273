import { KernelTable, MOVABLE } from "@sardonyx/core/internal";
import type { Node } from "@sardonyx/core/plugin";
import type { Kernel } from "./kernel.ts";
import { convolutionKernels } from "./kernels/convolution.ts";
import { declinesElementwise, extremumKernels, hasFormula } from "./kernels/elementwise.ts";
import { gatherKernels } from "./kernels/gather.ts";
import { matMulKernels } from "./kernels/matmul.ts";
import { movementKernels } from "./kernels/movement.ts";
import { normalisationKernels } from "./kernels/normalisation.ts";
import { poolKernels } from "./kernels/pool.ts";
import { quantisationKernels } from "./kernels/quantisation.ts";
import { reduceKernels } from "./kernels/reduce.ts";
import { resamplingKernels } from "./kernels/resampling.ts";

const KERNELS = new KernelTable(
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
  ].flat(),
  { movable: MOVABLE, noun: "shader" },
);

/** Undefined for a view, and for a node that has a formula. */
export function kernelOf(node: Node): Kernel | undefined {
  return KERNELS.kernelOf(node);
}

/** True, or else why the backend cannot run a node. */
export function supports(node: Node): true | string {
  return hasFormula(node) ? (declinesElementwise(node) ?? true) : KERNELS.supports(node, "webgl");
}
