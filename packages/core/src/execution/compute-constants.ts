import type { StartedBackend } from "../backends/contract.ts";
import { SardonyxError } from "../errors.ts";
import { createNode } from "../graph/builder.ts";
import { canEvaluate } from "../graph/infer.ts";
import { isParameter, type Node, newGraph, newValue, type Value } from "../graph/typed-graph.ts";
import { evaluateConstants } from "../rewrites/fold-constants.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { placeNode } from "./place.ts";
import { Program } from "./program.ts";
import type { RunControl } from "./run-control.ts";

/** Runs one node whose inputs are all constants. Undefined if nothing can, or if they are invalid and not `isStrict`. */
export async function computeConstants(
  node: Node,
  isStrict: boolean,
  backends: readonly StartedBackend[],
  control: RunControl,
): Promise<readonly Tensor[] | undefined> {
  // The constants are fed, so that the backend does not keep them as weights.
  const inputs = node.inputs.map((input, index) => {
    return input && newValue(input.name, isParameter(node, index) ? input : { type: input.type, dims: input.dims });
  });
  const outputNames = node.outputs.map(({ name }) => name);
  const copy = createNode({ ...node, inputs }, outputNames);
  const graph = newGraph(
    inputs.filter((input) => input !== undefined),
    [...copy.outputs],
    [copy],
  );
  if (!placeNode(copy, backends).owner)
    return canEvaluate(node, node.inputs) ? evaluateConstants(node, isStrict) : undefined;

  const feeds = node.inputs
    .filter((input): input is Value => input !== undefined)
    .map(({ constant }) => constant as Tensor);
  try {
    return (await new Program(graph, backends).run(feeds, control)) as Tensor[];
  } catch (error) {
    if (!(error instanceof SardonyxError) || error.code !== "INVALID_FEED") throw error;
    if (isStrict) throw new SardonyxError("INVALID_MODEL", error.message);
    return undefined;
  }
}
