// ONNX has two encodings of tree ensembles, both as parallel lists. Each is checked and read into
// the same linked trees.

import { check, quote } from "../errors.ts";
import { cast } from "../tensor/cast.ts";
import { numbersOf } from "../tensor/elements.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { oncePerNode, requiredList } from "./ml.ts";

type Numbers = readonly number[];

/** In the order of TreeEnsemble's codes. */
const BRANCH_MODES = [
  "BRANCH_LEQ",
  "BRANCH_LT",
  "BRANCH_GTE",
  "BRANCH_GT",
  "BRANCH_EQ",
  "BRANCH_NEQ",
  "BRANCH_MEMBER",
] as const;

/** A leaf adds a weight to a target: a class, or an output of a regression. */
interface Vote {
  readonly target: number;
  readonly weight: number;
}

export interface TreeNode {
  readonly mode: (typeof BRANCH_MODES)[number] | "LEAF";
  readonly feature: number;
  readonly split: number;
  /** Whether NaN takes the true branch. */
  readonly tracksTrue: boolean;
  members: ReadonlySet<number> | undefined;
  /** A leaf has neither. */
  onTrue: TreeNode | undefined;
  onFalse: TreeNode | undefined;
  /** Only a leaf's count. */
  votes: Vote[] | undefined;
}

/** The trees of an ensemble. Every path ends at a leaf. */
export interface Forest {
  readonly roots: readonly TreeNode[];
  /** How many features a sample must have. */
  readonly features: number;
  /** The targets that have any vote. */
  readonly targets: ReadonlySet<number>;
  readonly hasNegativeWeight: boolean;
}

interface NodeLists {
  readonly nodes_featureids: Numbers;
  readonly nodes_missing_value_tracks_true: Numbers;
  readonly nodes_truenodeids: Numbers;
  readonly nodes_falsenodeids: Numbers;
}

/**
 * The form of TreeEnsembleClassifier and TreeEnsembleRegressor: a node is named by a tree's id and
 * its own.
 */
interface LabelledLists
  extends NodeLists,
    Partial<Record<`${"class" | "target"}_${"" | "tree" | "node"}ids`, Numbers>> {
  readonly nodes_treeids: Numbers;
  readonly nodes_nodeids: Numbers;
  readonly nodes_modes: readonly string[];
}

/**
 * The form of TreeEnsemble: branches and leaves have lists of their own, and are named by position.
 */
interface IndexedLists extends NodeLists {
  readonly tree_roots: Numbers;
  readonly nodes_modes: Tensor;
  readonly nodes_splits: Tensor;
  readonly nodes_trueleafs: Numbers;
  readonly nodes_falseleafs: Numbers;
  readonly leaf_targetids: Numbers;
  readonly leaf_weights: Tensor;
  readonly membership_values?: Tensor;
}

function valuesOf(list: Tensor | undefined): number[] {
  return list ? numbersOf(cast(list, "float64")) : [];
}

function checkLengths(prefix: string, ...lists: readonly (readonly unknown[])[]): void {
  const areEqual = lists.every(({ length }) => length === lists[0].length);
  check(areEqual, () => `the ${prefix}_* attributes must all have the same length`);
}

function newNode(mode: TreeNode["mode"], feature = 0, split = 0, tracksTrue = false): TreeNode {
  return {
    mode,
    feature,
    split,
    tracksTrue,
    members: undefined,
    onTrue: undefined,
    onFalse: undefined,
    votes: undefined,
  };
}

function readNodes(
  lists: NodeLists,
  modes: readonly TreeNode["mode"][],
  splits: Numbers,
): TreeNode[] {
  const { nodes_featureids: features, nodes_missing_value_tracks_true: tracks } = lists;
  checkLengths("nodes", modes, splits, features, lists.nodes_truenodeids, lists.nodes_falsenodeids);
  if (tracks.length > 0) checkLengths("nodes", modes, tracks);
  return modes.map((mode, index) =>
    newNode(mode, features[index], splits[index], Boolean(tracks[index])),
  );
}

/** The nodes that no branch leads to. It checks for cycles, by peeling nodes off from there. */
function findTops(nodes: readonly TreeNode[]): Set<TreeNode> {
  const parents = new Map<TreeNode, number>();
  const count = (child: TreeNode, change: number) =>
    parents.set(child, (parents.get(child) ?? 0) + change).get(child);
  const childrenOf = ({ onTrue, onFalse }: TreeNode) =>
    onTrue && onFalse ? [onTrue, onFalse] : [];
  for (const node of nodes) for (const child of childrenOf(node)) count(child, 1);
  const peeled = nodes.filter((node) => !parents.has(node));
  const tops = new Set(peeled);
  for (const node of peeled) {
    for (const child of childrenOf(node)) if (count(child, -1) === 0) peeled.push(child);
  }
  check(peeled.length === nodes.length, "a tree has a cycle");
  return tops;
}

function summarise(roots: readonly TreeNode[], nodes: readonly TreeNode[]): Forest {
  const targets = new Set<number>();
  let features = 0;
  let hasNegativeWeight = false;
  for (const { mode, feature, votes = [] } of nodes) {
    if (mode !== "LEAF") {
      check(feature >= 0, () => `a tree reads feature ${feature}`);
      features = Math.max(features, feature + 1);
    }
    for (const { target, weight } of votes) {
      targets.add(target);
      hasNegativeWeight ||= weight < 0;
    }
  }
  return { roots, features, targets, hasNegativeWeight };
}

function modeNamed(name: string): TreeNode["mode"] {
  const mode = name === "LEAF" ? name : BRANCH_MODES.find((known) => known === name);
  check(mode && mode !== "BRANCH_MEMBER", () => `node mode ${quote(name)} is unknown`);
  return mode;
}

function readLabelled(lists: LabelledLists): Forest {
  const { nodes_treeids: treeIds, nodes_nodeids: nodeIds } = lists;
  const nodes = readNodes(
    lists,
    lists.nodes_modes.map(modeNamed),
    valuesOf(requiredList(lists, "nodes_values")),
  );
  checkLengths("nodes", nodes, treeIds, nodeIds);
  const trees = new Map<number, Map<number, TreeNode>>();
  for (const [index, node] of nodes.entries()) {
    const tree = trees.get(treeIds[index]) ?? new Map<number, TreeNode>();
    check(
      !tree.has(nodeIds[index]),
      () => `tree ${treeIds[index]} has node ${nodeIds[index]} twice`,
    );
    trees.set(treeIds[index], tree.set(nodeIds[index], node));
  }
  const find = (treeId: number, nodeId: number) => {
    const node = trees.get(treeId)?.get(nodeId);
    check(node, () => `tree ${treeId} has no node ${nodeId}`);
    return node;
  };
  for (const [index, node] of nodes.entries()) {
    if (node.mode === "LEAF") continue;
    node.onTrue = find(treeIds[index], lists.nodes_truenodeids[index]);
    node.onFalse = find(treeIds[index], lists.nodes_falsenodeids[index]);
  }

  const prefix = lists.class_ids ? "class" : "target";
  const [targets, voteTrees, voteNodes] = (["ids", "treeids", "nodeids"] as const).map(
    (name) => lists[`${prefix}_${name}`] as Numbers,
  );
  const weights = valuesOf(requiredList(lists, `${prefix}_weights`));
  checkLengths(prefix, targets, voteTrees, voteNodes, weights);
  for (const [index, target] of targets.entries()) {
    const leaf = find(voteTrees[index], voteNodes[index]);
    leaf.votes ??= [];
    leaf.votes.push({ target, weight: weights[index] });
  }
  const tops = findTops(nodes);
  const roots = [...trees.values()].map(
    (tree) => [...tree.values()].find((node) => tops.has(node)) as TreeNode,
  );
  return summarise(roots, nodes);
}

/** The sets follow one another in the order of their nodes, and each ends with NaN. */
function addMembers(nodes: readonly TreeNode[], values: Numbers): void {
  let next = 0;
  for (const node of nodes) {
    if (node.mode !== "BRANCH_MEMBER") continue;
    check(next < values.length, "membership_values has too few sets");
    const start = next;
    while (next < values.length && !Number.isNaN(values[next])) next++;
    node.members = new Set(values.slice(start, next++));
  }
}

function readIndexed(lists: IndexedLists): Forest {
  const at = <T>(items: readonly T[], index: number, kind: string): T => {
    check(items[index], () => `there is no ${kind} ${index}`);
    return items[index];
  };
  const modes = valuesOf(lists.nodes_modes).map((code) => at(BRANCH_MODES, code, "node mode"));
  const branches = readNodes(lists, modes, valuesOf(lists.nodes_splits));
  checkLengths("nodes", branches, lists.nodes_trueleafs, lists.nodes_falseleafs);
  addMembers(branches, valuesOf(lists.membership_values));

  const weights = valuesOf(lists.leaf_weights);
  checkLengths("leaf", weights, lists.leaf_targetids);
  const leaves = weights.map((weight, index) => {
    const leaf = newNode("LEAF");
    leaf.votes = [{ target: lists.leaf_targetids[index], weight }];
    return leaf;
  });
  const find = (index: number, isLeaf = 0) =>
    isLeaf ? at(leaves, index, "leaf") : at(branches, index, "node");
  for (const [index, node] of branches.entries()) {
    node.onTrue = find(lists.nodes_truenodeids[index], lists.nodes_trueleafs[index]);
    node.onFalse = find(lists.nodes_falsenodeids[index], lists.nodes_falseleafs[index]);
  }
  const nodes = [...branches, ...leaves];
  findTops(nodes);
  const roots = lists.tree_roots.map((index) => find(index));
  return summarise(roots, nodes);
}

/** Links and checks the trees in the attributes of any of the three tree operators. */
export const forestOf = /* @__PURE__ */ oncePerNode(
  (lists: LabelledLists | IndexedLists): Forest => {
    return "tree_roots" in lists ? readIndexed(lists) : readLabelled(lists);
  },
);
