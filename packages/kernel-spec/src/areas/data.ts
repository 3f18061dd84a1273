import { iterationCases } from "../cases/loop.ts";
import { optionalCases } from "../cases/optional.ts";
import { sequenceCases } from "../cases/sequence.ts";
import { stringCases } from "../cases/strings.ts";
import type { SpecCase } from "../spec.ts";

export const dataArea: readonly SpecCase[] = [...iterationCases, ...optionalCases, ...sequenceCases, ...stringCases];
