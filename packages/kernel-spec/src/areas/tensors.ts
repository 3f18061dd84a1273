import type { SpecCase } from "../spec.ts";

export const tensorsArea: readonly SpecCase[] = [];
