import type { Kernel } from "../kernel.ts";
import { ngramKernels } from "../kernels/ngrams.ts";
import { stringKernels } from "../kernels/strings.ts";

export const dataArea: readonly Kernel[] = [...ngramKernels, ...stringKernels];
