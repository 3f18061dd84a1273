import { bitsCases } from "../cases/bits.ts";
import { einsumCases } from "../cases/einsum.ts";
import { lossCases } from "../cases/loss.ts";
import { randomCases } from "../cases/random.ts";
import { rearrangeCases } from "../cases/rearrange.ts";
import { scatterCases } from "../cases/scatter.ts";
import { searchCases } from "../cases/search.ts";
import { selectionCases } from "../cases/selection.ts";
import { signalCases } from "../cases/signal.ts";
import { structureCases } from "../cases/structure.ts";
import { trigonometryCases } from "../cases/trigonometry.ts";
import type { SpecCase } from "../spec.ts";

export const tensorsArea: readonly SpecCase[] = [
  ...bitsCases,
  ...einsumCases,
  ...lossCases,
  ...randomCases,
  ...rearrangeCases,
  ...scatterCases,
  ...searchCases,
  ...selectionCases,
  ...signalCases,
  ...structureCases,
  ...trigonometryCases,
];
