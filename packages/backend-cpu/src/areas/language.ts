import type { Kernel } from "../kernel.ts";
import { quantisationKernels } from "../kernels/quantisation.ts";
import { quantisedProductKernels } from "../kernels/quantised-products.ts";

export const languageArea: readonly Kernel[] = [...quantisationKernels, ...quantisedProductKernels];
