import { activationCases } from "./cases/activation.ts";
import { arithmeticCases } from "./cases/arithmetic.ts";
import { attentionCases } from "./cases/attention.ts";
import { bitsCases } from "./cases/bits.ts";
import { castCases } from "./cases/cast.ts";
import { channelsLastCases } from "./cases/channels-last.ts";
import { controlCases } from "./cases/control.ts";
import { converterCases } from "./cases/converters.ts";
import { convolutionCases } from "./cases/convolution.ts";
import { detectionCases } from "./cases/detection.ts";
import { diffusionCases } from "./cases/diffusion.ts";
import { einsumCases } from "./cases/einsum.ts";
import { expertCases } from "./cases/experts.ts";
import { fusedCases } from "./cases/fused.ts";
import { gatherCases } from "./cases/gather.ts";
import { logicCases } from "./cases/logic.ts";
import { iterationCases } from "./cases/loop.ts";
import { lossCases } from "./cases/loss.ts";
import { mathsCases } from "./cases/maths.ts";
import { matMulCases } from "./cases/matmul.ts";
import { microsoftAliasCases } from "./cases/microsoft-aliases.ts";
import { microsoftAttentionCases } from "./cases/microsoft-attention.ts";
import { microsoftGateCases } from "./cases/microsoft-gates.ts";
import { microsoftStateSpaceCases } from "./cases/microsoft-state-space.ts";
import { microsoftTextCases } from "./cases/microsoft-text.ts";
import { featureCases } from "./cases/ml-features.ts";
import { treeCases } from "./cases/ml-trees.ts";
import { vectorModelCases } from "./cases/ml-vectors.ts";
import { movementCases } from "./cases/movement.ts";
import { normalisationCases } from "./cases/normalisation.ts";
import { optionalCases } from "./cases/optional.ts";
import { padCases } from "./cases/pad.ts";
import { poolCases } from "./cases/pool.ts";
import { qLinearCases } from "./cases/qlinear.ts";
import { quantisationCases } from "./cases/quantisation.ts";
import { quantisedLayerCases } from "./cases/quantised-layers.ts";
import { quantisedProductCases } from "./cases/quantised-products.ts";
import { randomCases } from "./cases/random.ts";
import { rearrangeCases } from "./cases/rearrange.ts";
import { recurrentCases } from "./cases/recurrent.ts";
import { reduceCases } from "./cases/reduce.ts";
import { resizeCases } from "./cases/resize.ts";
import { samplingCases } from "./cases/sampling.ts";
import { scatterCases } from "./cases/scatter.ts";
import { searchCases } from "./cases/search.ts";
import { selectionCases } from "./cases/selection.ts";
import { sequenceCases } from "./cases/sequence.ts";
import { shapeCases } from "./cases/shape.ts";
import { signalCases } from "./cases/signal.ts";
import { stringCases } from "./cases/strings.ts";
import { structureCases } from "./cases/structure.ts";
import { trigonometryCases } from "./cases/trigonometry.ts";
import { windowCases } from "./cases/windows.ts";
import type { SpecCase } from "./spec.ts";

export const CASES: readonly SpecCase[] = [
  ...activationCases,
  ...arithmeticCases,
  ...attentionCases,
  ...bitsCases,
  ...castCases,
  ...channelsLastCases,
  ...controlCases,
  ...converterCases,
  ...convolutionCases,
  ...detectionCases,
  ...diffusionCases,
  ...einsumCases,
  ...expertCases,
  ...featureCases,
  ...fusedCases,
  ...gatherCases,
  ...iterationCases,
  ...logicCases,
  ...lossCases,
  ...mathsCases,
  ...matMulCases,
  ...microsoftAliasCases,
  ...microsoftAttentionCases,
  ...microsoftGateCases,
  ...microsoftStateSpaceCases,
  ...microsoftTextCases,
  ...movementCases,
  ...normalisationCases,
  ...optionalCases,
  ...padCases,
  ...poolCases,
  ...qLinearCases,
  ...quantisationCases,
  ...quantisedLayerCases,
  ...quantisedProductCases,
  ...randomCases,
  ...rearrangeCases,
  ...recurrentCases,
  ...reduceCases,
  ...resizeCases,
  ...samplingCases,
  ...scatterCases,
  ...searchCases,
  ...selectionCases,
  ...sequenceCases,
  ...shapeCases,
  ...signalCases,
  ...stringCases,
  ...structureCases,
  ...treeCases,
  ...trigonometryCases,
  ...vectorModelCases,
  ...windowCases,
];
