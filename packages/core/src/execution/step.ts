import type { Value } from "../graph/typed-graph.ts";
import type { RunControl } from "./run-control.ts";
import type { RunValues } from "./run-values.ts";

/** A piece of a graph that runs as a whole: a stage, or a node that core runs. */
export interface Step {
  readonly reads: readonly Value[];
  readonly writes: readonly Value[];
  /** Whether `run` is done reading values on the host by the time that it first waits. */
  readonly readsAtOnce: boolean;
  /** Does ahead of time what the first run would otherwise do. */
  prepare(): void;
  run(values: RunValues, control: RunControl): Promise<void>;
}
