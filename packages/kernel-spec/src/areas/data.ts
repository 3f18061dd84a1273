import type { SpecCase } from "../spec.ts";

export const dataArea: readonly SpecCase[] = [];
