import type { SpecCase } from "../spec.ts";

export const languageArea: readonly SpecCase[] = [];
