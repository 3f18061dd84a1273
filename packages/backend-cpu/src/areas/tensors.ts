import type { Kernel } from "../kernel.ts";

export const tensorsArea: readonly Kernel[] = [];
