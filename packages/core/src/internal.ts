// What the monorepo's own packages share. It is no public API, so they depend on core's exact version.

export type { Turns, TurnsResult } from "./backends/contract.ts";
export { RunControl } from "./execution/run-control.ts";
export { findMiscalculation } from "./execution/self-test.ts";
export { blockGatherGeometry } from "./geometry/block-gather.ts";
export { defaultLabelOf, oncePerNode } from "./geometry/ml.ts";
export {
  channelsLast,
  denseIn,
  isBroadcast,
  isDense,
  type MergedAxes,
  mergeAxes,
  type Order,
  orderOf,
  reshapeView,
  reverseView,
} from "./geometry/views.ts";
export { AttentionLayout } from "./lowering/attention.ts";
export { needsExactZeros } from "./lowering/exact-zeros.ts";
export { type FusionPolicy, type Group, groupNodes, lastNodeOf, nodesOf } from "./lowering/groups.ts";
export { declinesTypes, type KernelSignature, KernelTable, type TypeSet, typeSet } from "./lowering/kernel-table.ts";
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
export { findRowMixer, keepBeyondRelease } from "./session/session.ts";
export { createWhileLoading, type OpenModel } from "./session/streaming.ts";
export { deriveTensor, type Origin, originOf } from "./tensor/derived.ts";
export { isKnown } from "./tensor/dims.ts";
export { formatBytes } from "./tensor/memory.ts";
export { peek, recomputed, storageOf } from "./tensor/peek.ts";
export { asBytes, borrowing, readBytes } from "./tensor/stored.ts";
export { type ByteStore, StoredRange } from "./tensor/stored-range.ts";
