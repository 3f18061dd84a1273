import type { StartedBackend } from "../backends/contract.ts";
import { isParameter, type Node, type TypedGraph, type Value } from "../graph/typed-graph.ts";
import type { HostValue } from "../tensor/tensor.ts";
import { CoreStep } from "./core-step.ts";
import { type Placement, place } from "./place.ts";
import type { Program } from "./program.ts";
import type { RunControl } from "./run-control.ts";
import { RunValues } from "./run-values.ts";
import { Stage } from "./stage.ts";
import type { Step } from "./step.ts";

/** Whether a node's shapes cannot be planned before the nodes of the open stage have run. */
function mustWait(node: Node, open: ReadonlySet<Node | undefined>, placements: ReadonlyMap<Node, Placement>): boolean {
  return node.inputs.some((input, index) => {
    const producer = input?.producer as Node;
    return (
      open.has(producer) && (producer.operator.isDynamic || (isParameter(node, index) && placements.has(producer)))
    );
  });
}

/** A graph cut into steps. */
export class Schedule {
  readonly #graph: TypedGraph;
  readonly #steps: Step[] = [];
  /** For each step, the values that nothing needs after it. */
  readonly #expiring: Value[][];

  constructor(graph: TypedGraph, backends: readonly StartedBackend[], compile: (body: TypedGraph) => Program) {
    this.#graph = graph;
    const placements = place(graph, backends);
    const open = new Set<Node>();
    const closeStage = () => {
      if (open.size > 0) this.#steps.push(new Stage([...open], placements));
      open.clear();
    };
    for (const node of graph.nodes) {
      if (node.operator.run || mustWait(node, open, placements)) closeStage();
      if (node.operator.run) this.#steps.push(new CoreStep(node, compile));
      else open.add(node);
    }
    closeStage();

    const needed = new Set(graph.outputs);
    const expiring = this.#steps.toReversed().map(({ reads, writes }) => {
      const last = [...reads, ...writes].filter((value) => !needed.has(value));
      for (const value of last) needed.add(value);
      return last;
    });
    this.#expiring = expiring.reverse();
  }

  /** Whether `run` is done reading its inputs by the time that it first waits. */
  get readsAtOnce(): boolean {
    const { inputs } = this.#graph;
    return this.#steps.length === 1 && this.#steps[0].readsAtOnce && !inputs.some((input) => input.isOutput);
  }

  prepare(): void {
    for (const step of this.#steps) step.prepare();
  }

  /** Returns the outputs at the positions in `wanted`, or else all. */
  async run(inputs: readonly HostValue[], control: RunControl, wanted?: readonly number[]): Promise<HostValue[]> {
    const values = new RunValues(control.downloaded);
    for (const [index, input] of this.#graph.inputs.entries()) values.setHost(input, inputs[index]);
    try {
      for (const [index, step] of this.#steps.entries()) {
        await step.run(values, control);
        for (const value of this.#expiring[index]) values.free(value);
      }
      const outputs = wanted?.map((index) => this.#graph.outputs[index]) ?? this.#graph.outputs;
      for (const output of outputs) if (!values.isOnHost(output)) await values.download(output);
      return outputs.map((output) => values.host(output));
    } finally {
      values.freeAll();
    }
  }
}
