import type { Kernel } from "../kernel.ts";

export const visionArea: readonly Kernel[] = [];
