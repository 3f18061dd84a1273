import { predictDims } from "../graph/bodies.ts";
import { blameNode } from "../graph/describe.ts";
import type { RunContext } from "../graph/operator.ts";
import { capturesOf, type Node, ownInputs, type TypedGraph, type Value } from "../graph/typed-graph.ts";
import type { HostValue } from "../tensor/tensor.ts";
import type { Program } from "./program.ts";
import type { RunControl } from "./run-control.ts";
import type { RunValues } from "./run-values.ts";
import type { Step } from "./step.ts";

/** A node that core runs itself, on host values: control flow, and the operators of sequences. */
export class CoreStep implements Step {
  readonly reads: readonly Value[];
  readonly writes: readonly Value[];
  readonly readsAtOnce = false;
  readonly #node: Node;
  readonly #bodies: ReadonlyMap<string, Program>;

  constructor(node: Node, compile: (body: TypedGraph) => Program) {
    this.#node = node;
    this.reads = node.inputs.filter((input) => input !== undefined);
    this.writes = node.outputs;
    this.#bodies = new Map(Object.entries(node.bodies).map(([name, body]) => [name, compile(body)]));
  }

  /** A body is prepared when it first runs, so that a branch that is never taken costs nothing. */
  prepare(): void {}

  async run(values: RunValues, control: RunControl): Promise<void> {
    const node = this.#node;
    for (const value of this.reads) if (!values.isOnHost(value)) await values.download(value);
    const inputs = node.inputs.map((input) => input && values.host(input));
    const captures = capturesOf(node, inputs) as HostValue[];
    const call = async (body: string, bodyInputs: readonly HostValue[]) => {
      await control.pause();
      return (this.#bodies.get(body) as Program).run([...bodyInputs, ...captures], control);
    };
    const predict: RunContext["predict"] = (body, dims) => {
      const captured = capturesOf(node, node.inputs).map((input) => input && values.describe(input).dims);
      return predictDims(node.bodies[body], [...dims, ...captured]);
    };
    try {
      const outputs = (await node.operator.run?.(ownInputs(node, inputs), node.attributes, {
        node,
        call,
        predict,
        memoryLimit: control.memoryLimit,
      })) as HostValue[];
      for (const [index, output] of node.outputs.entries()) values.setHost(output, outputs[index]);
    } catch (error) {
      const described = node.inputs.map((input) => input && values.describe(input));
      throw blameNode(error, node, described);
    }
  }
}
