// Constant folding in two sizes: core evaluates small results, such as shapes, and a backend
// computes large ones. A result that is much larger than its inputs is left to the run.

import { OperandError } from "../errors.ts";
import { resolvePermutation, transposeView } from "../geometry/views.ts";
import { blameNode } from "../graph/describe.ts";
import { dropDeadNodes, type Rewrite, replaceValue } from "../graph/edit.ts";
import { analyseDims, canEvaluate, evaluate } from "../graph/infer.ts";
import { runsInCore } from "../graph/operator.ts";
import {
  factOf,
  isParameter,
  type Node,
  newValue,
  type TypedGraph,
  type Value,
} from "../graph/typed-graph.ts";
import { Cast } from "../operators/cast.ts";
import { Gather } from "../operators/gather.ts";
import { Gemm, MatMul } from "../operators/matmul.ts";
import { Transpose } from "../operators/movement.ts";
import { deriveTensor, originOf } from "../tensor/derived.ts";
import { type Dims, sizeOf } from "../tensor/dims.ts";
import { storageOf } from "../tensor/peek.ts";
import type { Tensor } from "../tensor/tensor.ts";

const LARGEST_EVALUATED = 4096;
const LARGEST_FREELY_GROWN = 65536;
const LARGEST_FOLDED_PRODUCT = 2 ** 21;

/**
 * Whether core computes such outputs itself. Larger ones, and parts of a stored weight, are work
 * for a backend.
 */
export function isCheapToEvaluate(node: Node, shapes: readonly (Dims | undefined)[]): boolean {
  const { isReshape, measure } = node.operator;
  if (!isReshape && !measure && node.inputs.some((input) => storageOf(input?.constant))) {
    return false;
  }
  const isSmall = (dims: Dims | undefined) =>
    dims && (isReshape || sizeOf(dims) <= LARGEST_EVALUATED);
  return shapes.length > 0 && shapes.every(isSmall);
}

/**
 * The outputs of a node that `canEvaluate`. If its constants are invalid, that is an error only if
 * `isStrict`.
 */
export function evaluateConstants(node: Node, isStrict: boolean): readonly Tensor[] | undefined {
  try {
    const shapes = node.outputs.map(({ dims }) => dims);
    return evaluate(node, node.inputs, shapes);
  } catch (error) {
    if (isStrict || !(error instanceof OperandError)) {
      throw blameNode(error, node, node.inputs, "INVALID_MODEL");
    }
    return undefined;
  }
}

/**
 * Folds shape arithmetic. It also brings each node's dims up to date with what was folded before
 * it.
 */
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

function isWorthFolding(node: Node): boolean {
  const { operator, inputs, outputs } = node;
  // A large broadcast is cheaper to redo than to keep. A product is not, and is often a table, such
  // as a Fourier basis.
  const allowed = isProduct(node) ? LARGEST_FOLDED_PRODUCT : LARGEST_FREELY_GROWN;
  return operator.isDynamic || totalSize(outputs) <= Math.max(allowed, 2 * totalSize(inputs));
}

function isProduct({ operator }: Node): boolean {
  return operator === MatMul || operator === Gemm;
}

/**
 * A widened weight, or a transposed matrix, is left to the backend that packs it. That may then
 * keep it narrow, or share it with a tied embedding.
 */
function derive({
  operator,
  inputs: [input],
  outputs: [output],
  attributes,
}: Node): Tensor[] | undefined {
  const weight = input?.constant;
  if (!input || !weight || output.type !== "float32" || output.isOutput) return undefined;
  const { source, layout } = originOf(weight);
  if (operator === Cast && weight.type === "float16") {
    return [deriveTensor("float32", { source, layout })];
  }
  if (operator !== Transpose || weight.dims.length !== 2) return undefined;
  const isTied = [...input.readers].some(isProduct);
  if (
    ![...output.readers].every(
      (reader) => isProduct(reader) || (isTied && reader.operator === Gather),
    )
  ) {
    return undefined;
  }
  const perm = resolvePermutation(attributes.perm as number[] | undefined, 2);
  return [deriveTensor("float32", { source, layout: transposeView(layout, perm) })];
}

/** What computes constant nodes. */
export interface Folder {
  /** Whether a backend can run the node, and there is room for its outputs. */
  admits(node: Node): boolean;
  /**
   * Runs admitted nodes as one program, and returns the `wanted` of their outputs. Undefined if
   * that fails.
   */
  run(
    nodes: readonly Node[],
    wanted: readonly Value[],
    isStrict: boolean,
  ): Promise<readonly Tensor[] | undefined>;
  /** Computes a node that no backend could run later, if core can. */
  evaluate(node: Node, isStrict: boolean): readonly Tensor[] | undefined;
}

/** A batch ends at about this many elements, so that all of a model's weights are never in one. */
const LARGEST_BATCH = 2 ** 22;

/**
 * Folds the other constant nodes. They are collected, and run together when something needs their
 * contents, so what passes between them never leaves the backend. Returns whether it folded any.
 */
export async function foldLargeConstants(
  graph: TypedGraph,
  folder: Folder,
  isStrict: boolean,
): Promise<boolean> {
  const batch = new Set<Node | undefined>();
  let batchSize = 0;
  let hasFolded = false;

  const replace = (values: readonly Value[], tensors: readonly Tensor[] | undefined) => {
    if (!tensors) return false;
    for (const [index, value] of values.entries()) {
      replaceValue(graph, value, newValue(value.name, factOf(tensors[index])));
    }
    hasFolded = true;
    return true;
  };
  const runBatch = async () => {
    const nodes = [...batch] as Node[];
    const leaves = (value: Value) =>
      value.isOutput || [...value.readers].some((reader) => !batch.has(reader));
    const wanted = nodes.flatMap(({ outputs }) => outputs.filter(leaves));
    batch.clear();
    batchSize = 0;
    if (replace(wanted, await folder.run(nodes, wanted, isStrict)) || nodes.length === 1) return;
    // One node that fails must not keep the others from being folded.
    for (const node of nodes) {
      if (hasConstantInputs(node)) {
        replace(node.outputs, await folder.run([node], node.outputs, isStrict));
      }
    }
  };
  const isBatched = (input: Value | undefined) => batch.has(input?.producer);

  for (const node of graph.nodes) {
    const { operator, inputs, outputs } = node;
    if (operator.isRandom || runsInCore(operator)) continue;
    const isFoldable = () => inputs.every((input) => !input || input.constant || isBatched(input));
    const needsContents = (input: Value | undefined, index: number) =>
      isBatched(input) && isParameter(node, index);
    if (batch.size > 0 && isFoldable() && inputs.some(needsContents)) await runBatch();
    if (hasFolded) analyseDims(node, false);
    if (!isFoldable() || !isWorthFolding(node) || replace(outputs, derive(node))) continue;
    if (folder.admits(node)) {
      batch.add(node);
      batchSize += totalSize(inputs) + totalSize(outputs);
      // A size that depends on values is NaN, which ends the batch too.
      if (!(batchSize < LARGEST_BATCH)) await runBatch();
    } else {
      replace(outputs, folder.evaluate(node, isStrict));
    }
  }
  if (batch.size > 0) await runBatch();
  dropDeadNodes(graph);
  return hasFolded;
}

function hasConstantInputs({ inputs }: Node): boolean {
  return inputs.every((input) => !input || input.constant);
}
