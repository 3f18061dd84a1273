// What the monorepo's own packages share. It is no public API, so they depend on core's exact version.

export { findMiscalculation } from "./execution/self-test.ts";
export { needsExactZeros } from "./lowering/exact-zeros.ts";
export * from "./operators/composite.ts";
export * from "./operators/on-demand.ts";
export type { Automaton } from "./regex/automaton.ts";
