// What the monorepo's own packages share. It is no public API, so they depend on core's exact version.

export type { Turns, TurnsResult } from "./backends/contract.ts";
export { findMiscalculation } from "./execution/self-test.ts";
export {
  channelsLast,
  denseIn,
  isBroadcast,
  isDense,
  mergeAxes,
  type Order,
  orderOf,
  reshapeView,
} from "./geometry/views.ts";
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
export * from "./operators/composite.ts";
export * from "./operators/on-demand.ts";
export type { Automaton } from "./regex/automaton.ts";
export { findRowMixer } from "./session/session.ts";
