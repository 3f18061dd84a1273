import type { StartedBackend } from "../backends/contract.ts";
import { SardonyxError } from "../errors.ts";
import { createNode } from "../graph/builder.ts";
import { blameNode } from "../graph/describe.ts";
import { canEvaluate } from "../graph/infer.ts";
import { isParameter, type Node, newGraph, newValue, type Value } from "../graph/typed-graph.ts";
import { evaluateConstants } from "../rewrites/fold-constants.ts";
import { sizeOf } from "../tensor/dims.ts";
import { checkRoom, footprintOf } from "../tensor/memory.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { copyOut } from "./ownership.ts";
import { placeNode } from "./place.ts";
import { Program } from "./program.ts";
import type { RunControl } from "./run-control.ts";

/** How many elements folding may add to a model in all. Forty nodes that each double a constant ask for terabytes. */
const MOST_ADDED_ELEMENTS = 2 ** 24;

function sumOver(values: Iterable<Value | undefined>, measure: (value: Value) => number): number {
  return [...values].reduce((sum: number, value) => sum + (value ? measure(value) : 0), 0);
}

function countOf({ dims }: Value): number {
  return (dims && sizeOf(dims)) || 0;
}

/** Computes the nodes of one model whose inputs are all constants. What it has no room for is left to the runs. */
export class ConstantFolder {
  readonly #backends: readonly StartedBackend[];
  readonly #control: RunControl;
  #bytes = 0;
  #addedElements = 0;

  constructor(backends: readonly StartedBackend[], control: RunControl) {
    this.#backends = backends;
    this.#control = control;
  }

  /** Undefined if nothing can compute the node, or if its constants are invalid and not `isStrict`. */
  async compute(node: Node, isStrict: boolean): Promise<readonly Tensor[] | undefined> {
    // The constants are fed, so that the backend does not keep them as weights.
    const inputs = node.inputs.map((input, index) => {
      return input && newValue(input.name, isParameter(node, index) ? input : { type: input.type, dims: input.dims });
    });
    const outputNames = node.outputs.map(({ name }) => name);
    const copy = createNode({ ...node, inputs }, outputNames);
    const bytes = this.#bytes + sumOver(node.outputs, footprintOf);
    const growth = Math.max(sumOver(node.outputs, countOf) - sumOver(new Set(node.inputs), countOf), 0);

    let tensors: readonly Tensor[] | undefined;
    if (placeNode(copy, this.#backends).owner) {
      const fits = bytes <= this.#control.memoryLimit && this.#addedElements + growth <= MOST_ADDED_ELEMENTS;
      if (fits) tensors = await this.#run(copy, node, isStrict);
    } else if (canEvaluate(node, node.inputs)) {
      this.#checkRoom(node, bytes);
      tensors = evaluateConstants(node, isStrict);
    }
    if (tensors) {
      this.#bytes = bytes;
      this.#addedElements += growth;
    }
    return tensors;
  }

  /** For a node that no backend could run later. */
  #checkRoom(node: Node, bytes: number): void {
    try {
      checkRoom(bytes, this.#control.memoryLimit, () => "the model's computed constants");
    } catch (error) {
      throw blameNode(error, node, node.inputs);
    }
  }

  async #run(copy: Node, original: Node, isStrict: boolean): Promise<Tensor[] | undefined> {
    const inputs = copy.inputs.filter((input) => input !== undefined);
    const program = new Program(newGraph(inputs, [...copy.outputs], [copy]), {
      backends: this.#backends,
      memoryLimit: this.#control.memoryLimit,
    });
    const feeds = original.inputs.flatMap((input) => input?.constant ?? []);
    try {
      return (await copyOut(await program.run(feeds, this.#control))) as Tensor[];
    } catch (error) {
      if (!(error instanceof SardonyxError)) throw error;
      if (error.code === "INVALID_FEED" && isStrict) throw new SardonyxError("INVALID_MODEL", error.message);
      if (error.code === "INVALID_FEED" || error.code === "OUT_OF_MEMORY") return undefined;
      throw error;
    } finally {
      program.dispose();
    }
  }
}
