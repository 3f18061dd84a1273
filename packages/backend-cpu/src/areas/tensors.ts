import type { Kernel } from "../kernel.ts";
import { selectionKernels } from "../kernels/selection.ts";

export const tensorsArea: readonly Kernel[] = [...selectionKernels];
