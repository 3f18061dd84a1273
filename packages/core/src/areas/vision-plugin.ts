export { type Forest, forestOf, type TreeNode } from "../geometry/forest.ts";
export { findList, oncePerNode, requiredList, samplesOf } from "../geometry/ml.ts";
export { GRU_ACTIVATIONS, RNN_ACTIVATIONS } from "../geometry/recurrent.ts";
