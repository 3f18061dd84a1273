import { detectionCases } from "../cases/detection.ts";
import { featureCases } from "../cases/ml-features.ts";
import { treeCases } from "../cases/ml-trees.ts";
import { vectorModelCases } from "../cases/ml-vectors.ts";
import { samplingCases } from "../cases/sampling.ts";
import { windowCases } from "../cases/windows.ts";
import type { SpecCase } from "../spec.ts";

export const visionArea: readonly SpecCase[] = [
  ...windowCases,
  ...samplingCases,
  ...detectionCases,
  ...featureCases,
  ...vectorModelCases,
  ...treeCases,
];
