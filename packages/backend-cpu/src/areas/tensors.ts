import type { Kernel } from "../kernel.ts";
import { bitsKernels } from "../kernels/bits.ts";
import { einsumKernels } from "../kernels/einsum.ts";
import { gatherKernels } from "../kernels/gather.ts";
import { lossKernels } from "../kernels/loss.ts";
import { searchKernels } from "../kernels/search.ts";
import { selectionKernels } from "../kernels/selection.ts";
import { signalKernels } from "../kernels/signal.ts";
import { structureKernels } from "../kernels/structure.ts";

export const tensorsArea: readonly Kernel[] = [
  ...bitsKernels,
  ...einsumKernels,
  ...gatherKernels,
  ...lossKernels,
  ...searchKernels,
  ...selectionKernels,
  ...signalKernels,
  ...structureKernels,
];
