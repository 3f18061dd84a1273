// Shape inference for one set of input shapes. The typed graph holds what is true of every run, and
// stays as it is. A planner lays over it the dims, and the contents of shape arithmetic, that hold
// for these inputs.

import { SardonyxError } from "../errors.ts";
import { blameNode, describeType } from "../graph/describe.ts";
import { canEvaluate, evaluate, inferDims } from "../graph/infer.ts";
import { type Fact, factOf, type Node, type Value } from "../graph/typed-graph.ts";
import { isCheapToEvaluate } from "../rewrites/fold-constants.ts";
import { checkRoom, footprintOf } from "../tensor/memory.ts";
import { isTooLargeToPlan, MOST_PLANNED_ELEMENTS } from "./shape-arithmetic.ts";

/** What is known of a graph's values once the shapes of its inputs are. */
export class Planner {
  readonly #facts = new Map<Value, Fact>();
  readonly #memoryLimit: number;
  #evaluatedBytes = 0;

  constructor(memoryLimit = Number.POSITIVE_INFINITY) {
    this.#memoryLimit = memoryLimit;
  }

  /** Without a fact of its own, a value has those that hold in every run. */
  readonly factOf = (value: Value): Fact => this.#facts.get(value) ?? value;

  set(value: Value, fact: Fact): void {
    if (!value.constant) this.#facts.set(value, fact);
  }

  /** Finds the dims of a node's outputs, and their contents too if `mode` says so. */
  visit(node: Node, mode: "dims" | "contents" | "contents if cheap"): void {
    const inputs = node.inputs.map((input) => input && this.factOf(input));
    try {
      const shapes = inferDims(node, inputs);
      const isEvaluated =
        mode === "contents" ||
        (mode !== "dims" && canEvaluate(node, inputs) && isCheapToEvaluate(node, shapes));
      if (isEvaluated && !node.operator.isReshape) {
        for (const [index, { type }] of node.outputs.entries()) {
          this.#reserve({ type, dims: shapes[index] });
        }
      }
      const tensors = isEvaluated ? evaluate(node, inputs, shapes) : undefined;
      for (let index = 0; index < node.outputs.length; index++) {
        const output = node.outputs[index];
        const fact = tensors
          ? factOf(tensors[index])
          : { type: output.type, dims: shapes[index], constant: undefined };
        this.#facts.set(output, fact);
      }
    } catch (error) {
      throw blameNode(error, node, inputs);
    }
  }

  /** Gives a node the outputs of a visited one that does the same. */
  copyFacts(from: Node, to: Node): void {
    for (let index = 0; index < to.outputs.length; index++) {
      this.#facts.set(to.outputs[index], this.factOf(from.outputs[index]));
    }
  }

  /**
   * Refuses a visited node whose output cannot fit, before any backend has planned or run anything.
   * Visit all nodes first: where a wild size breaks a later node's rule, that rule names the cause
   * better.
   */
  checkOutputsFit(node: Node): void {
    if (node.operator.isReshape) return;
    try {
      for (const output of node.outputs) this.#checkSize(this.factOf(output));
    } catch (error) {
      throw blameNode(error, node, node.inputs);
    }
  }

  #checkSize(output: Fact): void {
    checkRoom(footprintOf(output), this.#memoryLimit, () => `its output, ${describeType(output)},`);
  }

  /** For an output that is about to be evaluated. */
  #reserve(output: Fact): void {
    this.#checkSize(output);
    if (isTooLargeToPlan(output)) {
      const problem = `its output, ${describeType(output)}, decides a shape or a branch`;
      throw new SardonyxError(
        "OUT_OF_MEMORY",
        `${problem}, so it may have ${MOST_PLANNED_ELEMENTS} elements at most.`,
      );
    }
    this.#evaluatedBytes += footprintOf(output);
    checkRoom(this.#evaluatedBytes, this.#memoryLimit, () => "the values that decide shapes");
  }
}
