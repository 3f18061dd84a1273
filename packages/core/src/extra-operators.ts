// The definitions that only backend-cpu runs, and their geometry. It registers them, so an app without it does not pay.

import type { Operator } from "./operators/define.ts";
import * as extra from "./operators/extra.ts";

export { blockGatherGeometry } from "./geometry/block-gather.ts";
export { type Forest, forestOf, type TreeNode } from "./geometry/forest.ts";
export { findList, oncePerNode, requiredList, samplesOf } from "./geometry/ml.ts";
export * from "./operators/extra.ts";

export const EXTRA_OPERATORS: readonly Operator[] = /* @__PURE__ */ Object.values(extra);
