import { attentionCases } from "../cases/attention.ts";
import { fusedCases } from "../cases/fused.ts";
import { microsoftAttentionCases } from "../cases/microsoft-attention.ts";
import { quantisationCases } from "../cases/quantisation.ts";
import { quantisedProductCases } from "../cases/quantised-products.ts";
import type { SpecCase } from "../spec.ts";

export const languageArea: readonly SpecCase[] = [
  ...attentionCases,
  ...fusedCases,
  ...microsoftAttentionCases,
  ...quantisationCases,
  ...quantisedProductCases,
];
