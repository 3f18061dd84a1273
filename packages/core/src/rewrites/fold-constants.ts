import { OperandError } from "../errors.ts";
import { resolvePermutation, transposeView } from "../geometry/views.ts";
import { blameNode } from "../graph/describe.ts";
import { dropDeadNodes, type Rewrite, replaceValue } from "../graph/edit.ts";
import { analyseDims, canEvaluate, evaluate } from "../graph/infer.ts";
import { runsInCore } from "../graph/operator.ts";
import { factOf, type Node, newValue, type TypedGraph } from "../graph/typed-graph.ts";
import { Gemm, MatMul } from "../operators/matmul.ts";
import { Transpose } from "../operators/movement.ts";
import { deriveTensor, originOf } from "../tensor/derived.ts";
import { type Dims, sizeOf } from "../tensor/dims.ts";
import type { Tensor } from "../tensor/tensor.ts";

const LARGEST_EVALUATED = 4096;
const LARGEST_FREELY_GROWN = 65536;

/** Whether core computes such outputs itself. Larger ones are work for a backend. */
export function isCheapToEvaluate(node: Node, shapes: readonly (Dims | undefined)[]): boolean {
  const isSmall = (dims: Dims | undefined) => dims && (node.operator.isReshape || sizeOf(dims) <= LARGEST_EVALUATED);
  return shapes.length > 0 && shapes.every(isSmall);
}

/** The outputs of a node that `canEvaluate`. If its constants are invalid, that is an error only if `isStrict`. */
export function evaluateConstants(node: Node, isStrict: boolean): readonly Tensor[] | undefined {
  try {
    const shapes = node.outputs.map(({ dims }) => dims);
    return evaluate(node, node.inputs, shapes);
  } catch (error) {
    if (isStrict || !(error instanceof OperandError)) throw blameNode(error, node, node.inputs, "INVALID_MODEL");
    return undefined;
  }
}

/** Folds shape arithmetic. It also brings each node's dims up to date with what was folded before it. */
export function foldSmallConstants(isStrict: boolean): Rewrite {
  return (node, build) => {
    analyseDims(node, isStrict);
    const shapes = node.outputs.map(({ dims }) => dims);
    if (!canEvaluate(node, node.inputs) || !isCheapToEvaluate(node, shapes)) return undefined;
    return evaluateConstants(node, isStrict)?.map((tensor) => build.constant(tensor));
  };
}

function totalSize(values: Node["inputs"] | Node["outputs"]): number {
  return values.reduce((sum, value) => sum + (value ? sizeOf(value.dims ?? [Number.NaN]) : 0), 0);
}

function isWorthFolding({ operator, inputs, outputs }: Node): boolean {
  if (operator.isRandom || runsInCore(operator) || inputs.some((input) => input && !input.constant)) return false;
  // A large broadcast is cheaper to redo than to keep.
  const size = totalSize(outputs);
  return operator.isDynamic || size <= Math.max(LARGEST_FREELY_GROWN, 2 * totalSize(inputs));
}

/** A transposed matrix is left to the product that packs it, which may then share it with a tied embedding. */
function deriveTransposed(node: Node): Tensor[] | undefined {
  const matrix = node.inputs[0]?.constant;
  const isForProducts = [...node.outputs[0].readers].every(({ operator }) => operator === MatMul || operator === Gemm);
  if (node.operator !== Transpose || matrix?.dims.length !== 2 || !isForProducts || node.outputs[0].isOutput)
    return undefined;
  const { source, layout } = originOf(matrix);
  const perm = resolvePermutation(node.attributes.perm as number[] | undefined, 2);
  return matrix.type === "float32"
    ? [deriveTensor(matrix.type, { source, layout: transposeView(layout, perm) })]
    : undefined;
}

/** Folds the other constant nodes with `compute`, which may decline one. Returns whether it folded any. */
export async function foldLargeConstants(
  graph: TypedGraph,
  compute: (node: Node) => Promise<readonly Tensor[] | undefined>,
): Promise<boolean> {
  let hasFolded = false;
  for (const node of graph.nodes) {
    if (hasFolded) analyseDims(node, false);
    const tensors = isWorthFolding(node) && (deriveTransposed(node) ?? (await compute(node)));
    if (!tensors) continue;
    for (const [index, output] of node.outputs.entries()) {
      replaceValue(graph, output, newValue(output.name, factOf(tensors[index])));
    }
    hasFolded = true;
  }
  dropDeadNodes(graph);
  return hasFolded;
}
