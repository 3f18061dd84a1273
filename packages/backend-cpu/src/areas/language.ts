import type { Kernel } from "../kernel.ts";

export const languageArea: readonly Kernel[] = [];
