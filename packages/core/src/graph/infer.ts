import { check, OperandError } from "../errors.ts";
import { checkRank, type Dims, formatDims, isKnown } from "../tensor/dims.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { blameNode } from "./describe.ts";
import { checkInputTypes } from "./inputs.ts";
import type { Operand, Operator } from "./operator.ts";
import { type Fact, type Node, ownInputs } from "./typed-graph.ts";

type Facts = readonly (Fact | undefined)[];

/** Sets the types of a node's outputs. */
export function inferTypes(node: Node): void {
  const { operator, attributes, outputs } = node;
  const inputs = ownInputs(node, node.inputs);
  try {
    checkInputTypes(operator.inputs, inputs);
    const most = operator.outputs ?? 1;
    check(
      outputs.length <= most,
      () => `it has ${outputs.length} outputs, but can have ${most} at most`,
    );
    const types =
      operator.types?.(inputs, attributes, node) ?? outputs.map(() => (inputs[0] as Fact).type);
    check(
      types.length >= outputs.length,
      () => `it has ${outputs.length} outputs, but makes only ${types.length}`,
    );
    for (const [index, output] of outputs.entries()) output.type = types[index];
  } catch (error) {
    throw blameNode(error, node, inputs, "INVALID_MODEL");
  }
}

/**
 * The dims of a node's outputs, as far as the facts about its inputs tell. It throws an
 * `OperandError`.
 */
export function inferDims(node: Node, facts: Facts): readonly (Dims | undefined)[] {
  const inputs = ownInputs(node, facts);
  if (node.operator.looseShapes) return node.operator.looseShapes(inputs, node.attributes, node);
  if (!node.operator.shapes || inputs.some((input) => input && !input.dims)) return [];
  const shapes = node.operator.shapes(inputs as readonly Operand[], node.attributes, node);
  for (const dims of shapes) if (dims) checkDims(dims);
  return shapes;
}

function checkDims(dims: Dims): void {
  checkRank(dims.length);
  for (const size of dims) {
    if (size < 0 || size > Number.MAX_SAFE_INTEGER) {
      throw new OperandError(`${formatDims(dims)} is not a valid shape`);
    }
  }
}

/** Whether core can compute an operator once for many runs, given the contents of its inputs. */
export function isFoldable({ evaluate, isRandom }: Operator): boolean {
  return evaluate !== undefined && !isRandom;
}

/** Whether core can compute a node's outputs from these facts. */
export function canEvaluate({ operator }: Node, facts: Facts): boolean {
  if (operator.measure) return isKnown(facts[0]?.dims);
  return isFoldable(operator) && facts.every((fact) => !fact || fact.constant);
}

/** Computes the outputs of a node that `canEvaluate`. It throws an `OperandError`. */
export function evaluate(
  node: Node,
  facts: Facts,
  shapes: readonly (Dims | undefined)[],
): readonly Tensor[] {
  const { operator, attributes } = node;
  if (operator.measure) return [operator.measure(facts[0]?.dims as Dims, attributes)];
  const inputs = facts.map((fact) => fact?.constant);
  return operator.evaluate?.(inputs, attributes, shapes as readonly Dims[]) ?? [];
}

/**
 * Records on a node's outputs the dims that hold in every run. Shapes that do not fit are an error
 * only if `isStrict`: a body may be valid for just the shapes that lead to it.
 */
export function analyseDims(node: Node, isStrict: boolean): void {
  let shapes: readonly (Dims | undefined)[] = [];
  try {
    shapes = inferDims(node, node.inputs);
  } catch (error) {
    if (isStrict || !(error instanceof OperandError)) {
      throw blameNode(error, node, node.inputs, "INVALID_MODEL");
    }
  }
  for (const [index, output] of node.outputs.entries()) output.dims = shapes[index];
}
