import type { SpecCase } from "../spec.ts";

export const visionArea: readonly SpecCase[] = [];
