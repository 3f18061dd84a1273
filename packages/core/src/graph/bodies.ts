import { OperandError } from "../errors.ts";
import { commonDims, type Dims } from "../tensor/dims.ts";
import { analyseDims, inferDims } from "./infer.ts";
import {
  capturesOf,
  type Fact,
  type Node,
  ownInputs,
  type TypedGraph,
  type Value,
} from "./typed-graph.ts";

/** Forgets what does not hold for the facts too. Returns whether there was any. */
function loosen(inputs: readonly Value[], facts: readonly (Fact | undefined)[]): boolean {
  let hasChanged = false;
  for (const [index, input] of inputs.entries()) {
    const dims = commonDims([input.dims, facts[index]?.dims]);
    hasChanged ||= dims?.length !== input.dims?.length || `${dims}` !== `${input.dims}`;
    input.dims = dims;
  }
  return hasChanged;
}

/**
 * A body is first analysed with the dims of its first call, but what a loop carries may change
 * shape. This loosens the dims in a node's bodies until they hold in every call.
 */
export function settleBodies(node: Node, isStrict: boolean): void {
  for (const body of Object.values(node.bodies)) {
    const nextInputs = () => [
      ...(node.operator.bodyInputs?.(ownInputs(node, node.inputs), node.attributes, body.outputs) ??
        []),
      ...capturesOf(node, node.inputs),
    ];
    while (loosen(body.inputs, nextInputs())) {
      for (const inner of body.nodes) settleBodies(inner, false);
    }
  }
  analyseDims(node, isStrict);
}

/**
 * The dims of a body's outputs for inputs of these dims, as far as they can be told without running
 * it.
 */
export function predictDims(
  body: TypedGraph,
  inputs: readonly (Dims | undefined)[],
): (Dims | undefined)[] {
  const predicted = new Map(body.inputs.map((input, index) => [input, inputs[index]]));
  const dimsOf = (value: Value) => predicted.get(value) ?? value.dims;
  for (const node of body.nodes) {
    try {
      const facts = node.inputs.map((input) => input && { ...input, dims: dimsOf(input) });
      for (const [index, dims] of inferDims(node, facts).entries()) {
        predicted.set(node.outputs[index], dims);
      }
    } catch (error) {
      // A body that never runs need not fit its inputs.
      if (!(error instanceof OperandError)) throw error;
    }
  }
  return body.outputs.map(dimsOf);
}
