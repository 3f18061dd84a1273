import type { Operator } from "@sardonyx/core/plugin";
import { dataArea } from "./areas/data.ts";
import { languageArea } from "./areas/language.ts";
import { tensorsArea } from "./areas/tensors.ts";
import { visionArea } from "./areas/vision.ts";
import type { Kernel } from "./kernel.ts";
import { activationKernels } from "./kernels/activation.ts";
import { convolutionKernels } from "./kernels/convolution.ts";
import { mathsKernels } from "./kernels/maths.ts";
import { matMulKernels } from "./kernels/matmul.ts";
import { movementKernels } from "./kernels/movement.ts";
import { normalisationKernels } from "./kernels/normalisation.ts";
import { poolKernels } from "./kernels/pool.ts";
import { randomKernels } from "./kernels/random.ts";
import { recurrentKernels } from "./kernels/recurrent.ts";
import { reduceKernels } from "./kernels/reduce.ts";
import { resizeKernels } from "./kernels/resize.ts";

const FAMILIES: readonly (readonly Kernel[])[] = [
  activationKernels,
  convolutionKernels,
  mathsKernels,
  matMulKernels,
  movementKernels,
  normalisationKernels,
  poolKernels,
  randomKernels,
  recurrentKernels,
  reduceKernels,
  resizeKernels,
  tensorsArea,
  visionArea,
  languageArea,
  dataArea,
];

let written: Map<Operator, Kernel> | undefined;

/** The kernel that is written here, or else the `evaluate` of the operator's definition. */
export function findKernel(operator: Operator): Kernel | undefined {
  written ??= new Map(FAMILIES.flat().map((kernel) => [kernel.operator, kernel]));
  return written.get(operator) ?? (operator.evaluate && { operator, compute: operator.evaluate });
}
