// A model's outputs as a session describes them, and as a call asks for them.

import type { ValueInfo } from "../graph/graph.ts";
import type { Value } from "../graph/typed-graph.ts";

export function describeOutput({ name, type, dims }: ValueInfo, inferred: Value): ValueInfo {
  const inferredDims = inferred.dims?.map((size) => (Number.isNaN(size) ? "?" : size));
  return { name, type: type ?? inferred.type, dims: dims ?? inferredDims };
}

/** Some of a model's outputs. */
export interface Selection {
  /** In the model's order. */
  readonly positions: readonly number[];
  /**
   * An object with a property for each, in the order asked for. Its copies may be assigned to under
   * any name.
   */
  readonly template: Readonly<Record<string, undefined>>;
}

export function selectOutputs(outputs: readonly ValueInfo[], names: readonly string[]): Selection {
  const wanted = new Set(names);
  const positions = outputs.flatMap(({ name }, position) => (wanted.has(name) ? [position] : []));
  return { positions, template: Object.fromEntries(names.map((name) => [name, undefined])) };
}
