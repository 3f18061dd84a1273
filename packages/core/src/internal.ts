// What the monorepo's own packages share. It is no public API, so they depend on core's exact
// version.

export type { GpuAccess, Turns, TurnsResult } from "./backends/contract.ts";
export { RunControl } from "./execution/run-control.ts";
export { findMiscalculation } from "./execution/self-test.ts";
export { blockGatherGeometry } from "./geometry/block-gather.ts";
export { defaultLabelOf, oncePerNode } from "./geometry/ml.ts";
export {
  channelsLast,
  counterAlong,
  denseIn,
  isBroadcast,
  isDense,
  laneStarts,
  type MergedAxes,
  mergeAxes,
  type Order,
  orderOf,
  reshapeView,
  reverseView,
} from "./geometry/views.ts";
export { AttentionLayout } from "./lowering/attention.ts";
export { needsExactZeros } from "./lowering/exact-zeros.ts";
export {
  type FusionPolicy,
  type Group,
  groupNodes,
  lastNodeOf,
  nodesOf,
} from "./lowering/groups.ts";
export {
  declinesTypes,
  type KernelSignature,
  KernelTable,
  type TypeSet,
  typeSet,
} from "./lowering/kernel-table.ts";
export { series } from "./lowering/series.ts";
export {
  CASTABLE,
  COMPUTABLE,
  type Combination,
  declinesFormula,
  declinesQuantising,
  FLOAT,
  identityOf,
  isInteger,
  isWhole,
  isWide,
  MOVABLE,
  QUANTISABLE,
} from "./lowering/shader-types.ts";
export {
  isScalar,
  type KernelRules,
  kernelMaker,
  outerValues,
  prepareTrees,
  type ShaderKernel,
  type Tree,
} from "./lowering/trees.ts";
export { broadcast, narrow, restride, transpose, tryReshape, type View } from "./lowering/view.ts";
export {
  Bindings,
  blameOperands,
  emitGroup,
  type PlanWriter,
  type PreparedGroup,
  prepareWalk,
} from "./lowering/walk.ts";
export { WeightCache } from "./lowering/weight-cache.ts";
export { Append } from "./operators/append.ts";
export { Attend } from "./operators/attend.ts";
export * from "./operators/composite.ts";
export { ExpertMatMul } from "./operators/expert-matmul.ts";
export { ForestScores } from "./operators/ml/forest-scores.ts";
export * from "./operators/on-demand.ts";
export { Rotate } from "./operators/rotate.ts";
export type { Automaton } from "./regex/automaton.ts";
export { immediateReader } from "./session/device-tensor.ts";
export { promiseUnchanging } from "./session/held-feeds.ts";
export { findRowMixer, gpuDeviceOf, keepBeyondRelease } from "./session/session.ts";
export { createWhileLoading, type OpenModel } from "./session/streaming.ts";
export { itemTypeOf } from "./tensor/data-types.ts";
export { deriveTensor, type Origin, originOf } from "./tensor/derived.ts";
export { isKnown } from "./tensor/dims.ts";
export { formatBytes } from "./tensor/memory.ts";
export { peek, recomputed, storageOf } from "./tensor/peek.ts";
export { asBytes, borrowing, readBytes } from "./tensor/stored.ts";
export { type ByteStore, StoredRange } from "./tensor/stored-range.ts";
