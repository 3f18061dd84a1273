import { predictDims } from "../graph/bodies.ts";
import { type ControlContext, dimsOf, type RunValue } from "../graph/control-flow.ts";
import { blameNode } from "../graph/describe.ts";
import {
  capturesOf,
  type Node,
  ownInputs,
  type TypedGraph,
  type Value,
} from "../graph/typed-graph.ts";
import type { HostValue } from "../tensor/tensor.ts";
import { iterate } from "./iterate.ts";
import type { Program } from "./program.ts";
import { type Live, read, release } from "./resident.ts";
import type { RunControl } from "./run-control.ts";
import type { RunValues } from "./run-values.ts";
import type { Stage } from "./stage.ts";

async function readAll<T extends RunValue | undefined>(values: readonly T[]): Promise<HostValue[]> {
  const onHost: HostValue[] = [];
  for (const value of values) onHost.push(await read(value as RunValue));
  return onHost;
}

/** A node that core runs itself: control flow, and the operators of sequences. */
export class CoreNode {
  readonly reads: readonly Value[];
  readonly writes: readonly Value[];
  readonly #node: Node;
  readonly #bodies: Readonly<Record<string, Program>>;

  constructor(node: Node, compile: (body: TypedGraph) => Program) {
    this.#node = node;
    this.reads = node.inputs.filter((input) => input !== undefined);
    this.writes = node.outputs;
    this.#bodies = Object.fromEntries(
      Object.entries(node.bodies).map(([name, body]) => [name, compile(body)]),
    );
  }

  allStages(): Stage[] {
    return Object.values(this.#bodies).flatMap((body) => body.allStages());
  }

  dispose(): void {
    for (const body of Object.values(this.#bodies)) body.dispose();
  }

  async run(values: RunValues, control: RunControl): Promise<void> {
    const node = this.#node;
    const inputs = node.inputs.map((input) => input && values.get(input));
    const results: Live[] = [];
    const context = this.#contextFor(capturesOf(node, inputs) as Live[], control, results);
    try {
      const outputs = await this.#compute(ownInputs(node, inputs), context, control);
      for (const [index, output] of node.outputs.entries()) values.set(output, outputs[index]);
    } catch (error) {
      const described = node.inputs.map(
        (input, index) => input && { type: input.type, dims: dimsOf(inputs[index]) },
      );
      throw blameNode(error, node, described);
    } finally {
      for (const result of results) release(result);
    }
  }

  async #compute(
    inputs: readonly (Live | undefined)[],
    context: ControlContext,
    { memoryLimit }: RunControl,
  ): Promise<readonly RunValue[]> {
    const { operator, attributes } = this.#node;
    if (operator.control) return operator.control(inputs, attributes, context);
    const call = async (body: string, given: readonly HostValue[]) =>
      readAll(await context.call(body, given));
    return (
      operator.run?.(await readAll(inputs), attributes, { ...context, memoryLimit, call }) ?? []
    );
  }

  /** What the bodies give is added to `results`, to be released once the node has run. */
  #contextFor(captures: readonly Live[], control: RunControl, results: Live[]): ControlContext {
    const node = this.#node;
    return {
      node,
      read: async (value) => read(value),
      call: async (body, inputs) => {
        await control.pause();
        const outputs = await this.#bodies[body].run([...inputs, ...captures], control);
        results.push(...outputs);
        return outputs;
      },
      iterate: async (body, iteration) => {
        const outcome = await iterate(this.#bodies[body], iteration, captures, control);
        results.push(...(outcome.carried as Live[]));
        return outcome;
      },
      predict: (body, dims) => predictDims(node.bodies[body], [...dims, ...captures.map(dimsOf)]),
    };
  }
}
