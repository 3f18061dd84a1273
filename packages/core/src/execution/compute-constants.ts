import type { StartedBackend } from "../backends/contract.ts";
import { SardonyxError } from "../errors.ts";
import { createNode } from "../graph/builder.ts";
import { blameNode } from "../graph/describe.ts";
import { canEvaluate } from "../graph/infer.ts";
import { isParameter, type Node, newGraph, newValue, type Value } from "../graph/typed-graph.ts";
import { evaluateConstants, type Folder } from "../rewrites/fold-constants.ts";
import { sizeOf } from "../tensor/dims.ts";
import { checkRoom, footprintOf } from "../tensor/memory.ts";
import { readWhole } from "../tensor/peek.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { copyOut } from "./ownership.ts";
import { placeNode } from "./place.ts";
import { Program } from "./program.ts";
import type { RunControl } from "./run-control.ts";

/**
 * How many elements folding may add to a model in all. Forty nodes that each double a constant ask
 * for terabytes.
 */
const MOST_ADDED_ELEMENTS = 2 ** 24;

function sumOver(values: Iterable<Value | undefined>, measure: (value: Value) => number): number {
  return [...values].reduce((sum: number, value) => sum + (value ? measure(value) : 0), 0);
}

function countOf({ dims }: Value): number {
  return (dims && sizeOf(dims)) || 0;
}

/** A copy of a node whose inputs are fed, so that a backend does not keep them as weights. */
function copyToFeed(node: Node, twinOf: (input: Value) => Value): Node {
  const inputs = node.inputs.map((input, index) => {
    return input && (isParameter(node, index) ? newValue(input.name, input) : twinOf(input));
  });
  const outputNames = node.outputs.map(({ name }) => name);
  return createNode({ ...node, inputs }, outputNames);
}

function withoutContents({ name, type, dims }: Value): Value {
  return newValue(name, { type, dims });
}

/**
 * Computes the nodes of one model whose inputs are all constants. What it has no room for is left
 * to the runs.
 */
export class ConstantFolder implements Folder {
  readonly #backends: readonly StartedBackend[];
  readonly #control: RunControl;
  readonly #admitted = new WeakSet<Node>();
  #bytes = 0;
  #addedElements = 0;

  constructor(backends: readonly StartedBackend[], control: RunControl) {
    this.#backends = backends;
    this.#control = control;
  }

  admits(node: Node): boolean {
    if (this.#admitted.has(node)) return true;
    const bytes = this.#bytes + sumOver(node.outputs, footprintOf);
    const growth = Math.max(
      sumOver(node.outputs, countOf) - sumOver(new Set(node.inputs), countOf),
      0,
    );
    const fits =
      bytes <= this.#control.memoryLimit && this.#addedElements + growth <= MOST_ADDED_ELEMENTS;
    if (!fits || !this.#hasOwner(node)) return false;
    this.#bytes = bytes;
    this.#addedElements += growth;
    this.#admitted.add(node);
    return true;
  }

  evaluate(node: Node, isStrict: boolean): readonly Tensor[] | undefined {
    if (!canEvaluate(node, node.inputs) || this.#hasOwner(node)) return undefined;
    this.#bytes += sumOver(node.outputs, footprintOf);
    try {
      checkRoom(this.#bytes, this.#control.memoryLimit, () => "the model's computed constants");
    } catch (error) {
      throw blameNode(error, node, node.inputs);
    }
    return evaluateConstants(node, isStrict);
  }

  async run(
    nodes: readonly Node[],
    wanted: readonly Value[],
    isStrict: boolean,
  ): Promise<Tensor[] | undefined> {
    const twins = new Map<Value, Value>();
    const fed: Value[] = [];
    const twinOf = (value: Value) => {
      if (!twins.has(value)) {
        fed.push(value);
        twins.set(value, withoutContents(value));
      }
      return twins.get(value) as Value;
    };
    const copies = nodes.map((node) => {
      const copy = copyToFeed(node, twinOf);
      for (const [index, output] of node.outputs.entries()) twins.set(output, copy.outputs[index]);
      return copy;
    });
    const program = new Program(newGraph(fed.map(twinOf), wanted.map(twinOf), copies), {
      backends: this.#backends,
      memoryLimit: this.#control.memoryLimit,
    });
    try {
      const feeds: Tensor[] = [];
      for (const { constant } of fed) feeds.push(await readWhole(constant as Tensor));
      return (await copyOut(await program.run(feeds, this.#control))) as Tensor[];
    } catch (error) {
      if (!(error instanceof SardonyxError)) throw error;
      if (error.code === "INVALID_FEED" && isStrict) {
        throw new SardonyxError("INVALID_MODEL", error.message);
      }
      if (error.code === "INVALID_FEED" || error.code === "OUT_OF_MEMORY") return undefined;
      throw error;
    } finally {
      program.dispose();
    }
  }

  #hasOwner(node: Node): boolean {
    return placeNode(copyToFeed(node, withoutContents), this.#backends).owner !== undefined;
  }
}
