// The definitions that `/operators` lacks, and their geometry.

import type { Operator } from "./graph/operator.ts";
import * as composite from "./operators/composite.ts";
import * as onDemand from "./operators/on-demand.ts";

export { blockGatherGeometry } from "./geometry/block-gather.ts";
export { type Forest, forestOf, type TreeNode } from "./geometry/forest.ts";
export { findList, oncePerNode, requiredList, samplesOf } from "./geometry/ml.ts";
export * from "./operators/detection.ts";
export * from "./operators/flex-attention.ts";
export * from "./operators/loss.ts";
export * from "./operators/microsoft/fused-layers.ts";
export * from "./operators/microsoft/qlinear.ts";
export * from "./operators/microsoft/quantisation.ts";
export * from "./operators/ml/features.ts";
export * from "./operators/ml/maps.ts";
export * from "./operators/ml/models.ts";
export * from "./operators/random.ts";
export * from "./operators/sampling.ts";
export * from "./operators/search.ts";
export * from "./operators/signal.ts";
export * from "./operators/state-space.ts";
export * from "./operators/strings.ts";
export * from "./operators/structure.ts";
export * from "./operators/windows.ts";

export const EXTRA_OPERATORS: readonly Operator[] = /* @__PURE__ */ Object.values({
  ...composite,
  ...onDemand,
});
