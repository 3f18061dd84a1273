import type { Kernel } from "../kernel.ts";

export const dataArea: readonly Kernel[] = [];
