import { type Lineup, releaseAll, startBackends } from "../backends/registry.ts";
import { asSardonyxError, throwIfAborted } from "../errors.ts";
import { ConstantFolder } from "../execution/compute-constants.ts";
import { Program } from "../execution/program.ts";
import { RunControl } from "../execution/run-control.ts";
import { checkSupport } from "../execution/unsupported.ts";
import { analyse } from "../graph/analyse.ts";
import type { Graph, ValueInfo } from "../graph/graph.ts";
import { graphsIn } from "../graph/typed-graph.ts";
import { findOperator } from "../operators/registry.ts";
import { rewriteGraph } from "../rewrites/pipeline.ts";
import { DEFAULT_MEMORY_LIMIT, type SessionOptions } from "./options.ts";

export interface Compiled {
  /** In the order that the program takes them. */
  readonly inputs: readonly ValueInfo[];
  readonly lineup: Lineup;
  readonly program: Program;
  /** The name of an operator of the model by which the rows of a batch change one another, if there is one. */
  readonly rowMixer: string | undefined;
}

/** Makes a model ready for one choice of inputs, and starts the backends for it. */
export async function compile(source: Graph, inputs: readonly ValueInfo[], options: SessionOptions): Promise<Compiled> {
  throwIfAborted(options.signal);
  const { graph, unknown } = analyse(source, inputs, findOperator);
  const nodes = graphsIn(graph).flatMap((part) => part.nodes);
  const rowMixer = nodes.find(({ operator }) => operator.mixesRows)?.operator.name;
  const { threads, memoryLimit = DEFAULT_MEMORY_LIMIT } = options;
  const lineup = await startBackends(options, { threads, memoryLimit });
  const backends = lineup.started;
  try {
    const folder = new ConstantFolder(backends, new RunControl(memoryLimit, options.signal));
    await rewriteGraph(graph, { backends, computeConstants: (node, isStrict) => folder.compute(node, isStrict) });
    checkSupport(graph, unknown, lineup);
    const program = new Program(graph, { backends, memoryLimit });
    program.prepare();
    throwIfAborted(options.signal);
    return { inputs, lineup, program, rowMixer };
  } catch (error) {
    await releaseAll(backends);
    throw asSardonyxError(error, "Preparing the model");
  }
}
