import { type Lineup, releaseAll, startBackends } from "../backends/registry.ts";
import { asSardonyxError, throwIfAborted } from "../errors.ts";
import { ConstantFolder } from "../execution/compute-constants.ts";
import { Program } from "../execution/program.ts";
import { RunControl } from "../execution/run-control.ts";
import { checkSupport } from "../execution/unsupported.ts";
import { analyse } from "../graph/analyse.ts";
import type { Graph, ValueInfo } from "../graph/graph.ts";
import type { TypedGraph } from "../graph/typed-graph.ts";
import { findOperator } from "../operators/registry.ts";
import { rewriteGraph } from "../rewrites/pipeline.ts";
import { DEFAULT_MEMORY_LIMIT, type SessionOptions } from "./options.ts";

/** A model made ready for one choice of inputs, with the backends that were started for it. */
export interface Engine {
  /** In the order that the program takes them. */
  readonly inputs: readonly ValueInfo[];
  readonly graph: TypedGraph;
  readonly lineup: Lineup;
  readonly program: Program;
  readonly memoryLimit: number;
}

export async function startEngine(
  source: Graph,
  inputs: readonly ValueInfo[],
  options: SessionOptions,
): Promise<Engine> {
  throwIfAborted(options.signal);
  const { graph, unknown } = analyse(source, inputs, findOperator);
  const { threads, memoryLimit = DEFAULT_MEMORY_LIMIT } = options;
  const lineup = await startBackends(options, { threads, memoryLimit });
  const { started } = lineup;
  try {
    const folder = new ConstantFolder(started, new RunControl(memoryLimit, options.signal));
    await rewriteGraph(graph, {
      backends: started.map(({ backend }) => backend),
      computeConstants: (node, isStrict) => folder.compute(node, isStrict),
    });
    checkSupport(graph, unknown, lineup);
    const program = new Program(graph, started);
    program.prepare();
    throwIfAborted(options.signal);
    return { inputs, graph, lineup, program, memoryLimit };
  } catch (error) {
    await releaseAll(started);
    throw asSardonyxError(error, "Preparing the model");
  }
}
