import { selectionCases } from "../cases/selection.ts";
import type { SpecCase } from "../spec.ts";

export const tensorsArea: readonly SpecCase[] = [...selectionCases];
