import { dataArea } from "./areas/data.ts";
import { languageArea } from "./areas/language.ts";
import { tensorsArea } from "./areas/tensors.ts";
import { visionArea } from "./areas/vision.ts";
import { activationCases } from "./cases/activation.ts";
import { arithmeticCases } from "./cases/arithmetic.ts";
import { castCases } from "./cases/cast.ts";
import { controlCases } from "./cases/control.ts";
import { convolutionCases } from "./cases/convolution.ts";
import { gatherCases } from "./cases/gather.ts";
import { logicCases } from "./cases/logic.ts";
import { mathsCases } from "./cases/maths.ts";
import { matMulCases } from "./cases/matmul.ts";
import { movementCases } from "./cases/movement.ts";
import { normalisationCases } from "./cases/normalisation.ts";
import { padCases } from "./cases/pad.ts";
import { poolCases } from "./cases/pool.ts";
import { recurrentCases } from "./cases/recurrent.ts";
import { reduceCases } from "./cases/reduce.ts";
import { resizeCases } from "./cases/resize.ts";
import { shapeCases } from "./cases/shape.ts";
import type { SpecCase } from "./spec.ts";

export const CASES: readonly SpecCase[] = [
  ...activationCases,
  ...arithmeticCases,
  ...castCases,
  ...controlCases,
  ...convolutionCases,
  ...gatherCases,
  ...logicCases,
  ...mathsCases,
  ...matMulCases,
  ...movementCases,
  ...normalisationCases,
  ...padCases,
  ...poolCases,
  ...recurrentCases,
  ...reduceCases,
  ...resizeCases,
  ...shapeCases,
  ...tensorsArea,
  ...visionArea,
  ...languageArea,
  ...dataArea,
];
