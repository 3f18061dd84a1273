import { Tensor } from "@sardonyx/core";
import type { Forest, TreeNode } from "@sardonyx/core/extra-operators";
import { ForestScores, oncePerNode } from "@sardonyx/core/internal";
import { reshaped, withRows } from "../plan/copy.ts";
import { evenPart } from "../plan/work.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";

const INF = Number.POSITIVE_INFINITY;
const BRANCH_WORDS = 4;
/** Of taking one row down one tree. */
const TREE_COST = 400;
/**
 * A tile has enough rows to pay for reading the trees, unless that would hold up the event loop.
 */
const MOST_ROWS = 256;
const MOST_TILE_COST = 100e6;

const bits = new Int32Array(1);
const float = new Float32Array(bits.buffer);

/**
 * The least float32 that is above a number, or with `orEqual` no less than it. NaN if there is
 * none.
 */
function floatAbove(number: number, orEqual: boolean): number {
  float[0] = number;
  if (orEqual ? float[0] >= number : float[0] > number) return float[0];
  if (float[0] === 0) return 2 ** -149;
  bits[0] += float[0] > 0 ? 1 : -1;
  return float[0];
}

/**
 * The float32 values for which a node's test holds. For "not equal", it is those for which it
 * fails.
 */
function rangeOf({ mode, split }: TreeNode): [low: number, high: number] {
  if (mode === "LEAF") return [INF, -INF];
  if (mode === "BRANCH_LEQ" || mode === "BRANCH_LT") {
    return [-INF, -floatAbove(-split, mode === "BRANCH_LEQ")];
  }
  if (mode === "BRANCH_GTE" || mode === "BRANCH_GT") {
    return [floatAbove(split, mode === "BRANCH_GTE"), INF];
  }
  return [floatAbove(split, true), -floatAbove(-split, true)];
}

/** The trees as `c/forest.c` reads them. The two children of a branch lie side by side. */
function flatten({ roots }: Forest) {
  const nodes: TreeNode[] = [];
  const children = new Map<TreeNode, number>();
  const rootIndices = roots.map((root) => {
    const first = nodes.push(root) - 1;
    for (let index = first; index < nodes.length; index++) {
      const node = nodes[index];
      if (!node.onTrue || !node.onFalse || children.has(node)) continue;
      children.set(node, nodes.length);
      nodes.push(
        ...(node.mode === "BRANCH_NEQ" ? [node.onFalse, node.onTrue] : [node.onTrue, node.onFalse]),
      );
    }
    return first;
  });
  const words = new Int32Array(nodes.length * BRANCH_WORDS);
  const floats = new Float32Array(words.buffer);
  const starts = [0];
  const votes = nodes.flatMap((node, index) => {
    const isLeaf = node.mode === "LEAF";
    const takesNaN = !isLeaf && node.tracksTrue !== (node.mode === "BRANCH_NEQ");
    words[index * BRANCH_WORDS] = isLeaf ? 0 : node.feature;
    floats.set(rangeOf(node), index * BRANCH_WORDS + 1);
    words[index * BRANCH_WORDS + 3] =
      ((children.get(node) ?? index - 1) & 0x7fffffff) | (Number(takesNaN) << 31);
    const own = (isLeaf && node.votes) || [];
    starts.push(starts[index] + own.length);
    return own;
  });
  return {
    roots: new Tensor(Int32Array.from(rootIndices)),
    branches: new Tensor(words),
    vote_starts: new Tensor(Int32Array.from(starts)),
    vote_targets: new Tensor(Int32Array.from(votes, ({ target }) => target)),
    vote_weights: new Tensor(Float64Array.from(votes, ({ weight }) => weight)),
  };
}

const flattened = /* @__PURE__ */ oncePerNode(flatten);

export const forest: Lowering = lowering(ForestScores, {
  types: FLOAT32,
  prepare({ inputs: [x], outputs: [y], attributes: { forest: trees, bases, divisor } }, weights) {
    const { roots, branches, vote_starts, vote_targets, vote_weights } = flattened(trees);
    const tables = {
      roots: weights.plain(roots),
      branches: weights.plain(branches),
      vote_starts: weights.plain(vote_starts),
      vote_targets: weights.plain(vote_targets),
      vote_weights: weights.plain(vote_weights),
      bases: weights.plain(bases),
    };
    return (plan) => {
      const [rows, targets] = plan.dimsOf(y);
      const input = withRows(
        plan,
        reshaped(plan, plan.viewOf(x), [rows, plan.dimsOf(x).at(-1) as number]),
      );
      const rowCost = (roots.size + 1) * TREE_COST;
      const span = evenPart(
        rows,
        Math.min(MOST_ROWS, MOST_TILE_COST / rowCost, rows / plan.host.threads),
        8,
      );
      const shape = {
        trees: roots.size,
        targets,
        divisor,
        rows,
        input_stride: input.strides[0],
        span,
      };
      const work = {
        tiles: Math.ceil(rows / span),
        cost: rows * rowCost,
        scratch: 8 * span * targets,
      };
      plan.emit("forest", { output: plan.allocate(y), input, ...tables, ...shape }, work);
    };
  },
});
