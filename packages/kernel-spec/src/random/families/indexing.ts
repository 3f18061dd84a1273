// Operators that find, count or place elements by their indices.

import { Compress, NonZero, TreeEnsembleRegressor } from "@sardonyx/core/extra-operators";
import { Add, CumSum, GatherND, Relu, Round, ScatterND, Transpose } from "@sardonyx/core/operators";
import { allAxes } from "@sardonyx/core/plugin";
import type { Draft, DraftValue, Family } from "../draft.ts";

function maybeTransposed(draft: Draft, x: DraftValue): DraftValue {
  return draft.chance(3)
    ? draft.op(Transpose, [x], { perm: draft.shuffle(allAxes(x.dims.length)) })
    : x;
}

export const slices: Family = (draft) => {
  const x = maybeTransposed(
    draft,
    draft.feed(draft.dims(1, 4), draft.chance(3) ? "int64" : "float32"),
  );
  const scatters = draft.chance();
  const batch_dims = scatters ? 0 : draft.int(0, x.dims.length - 1);
  const depth = draft.int(1, x.dims.length - batch_dims);
  const least = Math.min(...x.dims.slice(batch_dims, batch_dims + depth));
  const outer = [...x.dims.slice(0, batch_dims), ...draft.dims(0, 2)];
  const indices = draft.feed([...outer, depth], "int64", { min: -least, max: least - 1 });
  if (!scatters) return [draft.op(GatherND, [x, indices], { batch_dims })];
  const reduction =
    x.type === "float32" ? draft.pick(["none", "add", "mul", "max", "min"]) : "none";
  const updates = draft.feed([...outer, ...x.dims.slice(depth)], x.type);
  return [draft.op(ScatterND, [x, indices, updates], { reduction })];
};

export const runningSum: Family = (draft) => {
  const x = maybeTransposed(
    draft,
    draft.feed(draft.dims(1, 4), draft.pick(["float32", "float32", "int32", "int64"])),
  );
  const axis = draft.ints([draft.axis(x.dims.length)]);
  return [draft.op(CumSum, [x, axis], { exclusive: draft.chance(), reverse: draft.chance() })];
};

/** The sizes of the results depend on values, and later nodes read them. */
export const counted: Family = (draft) => {
  const x = maybeTransposed(draft, draft.op(Relu, [draft.feed(draft.dims(1, 4))]));
  const axis = draft.axis(x.dims.length);
  const kept = draft.op(Compress, [x, draft.feed([x.dims.at(axis) as number], "bool")], { axis });
  const places = draft.op(NonZero, [x]);
  return [x, kept, draft.op(Add, [places, draft.ints([1])])];
};

const COMPARISONS = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"].map((name) => `BRANCH_${name}`);

export const forest: Family = (draft) => {
  const [features, n_targets] = [draft.int(1, 6), draft.int(1, 3)];
  const commonMode = draft.chance() ? draft.pick(COMPARISONS) : undefined;
  const nodes = draft
    .list(draft.int(1, 11), (tree) => {
      const branches = draft.int(0, 12);
      return draft.list(2 * branches + 1, (id) => ({ tree, id, isLeaf: id >= branches }));
    })
    .flat();
  const leaves = nodes.filter(({ isLeaf }) => isLeaf);
  const attributes = {
    n_targets,
    aggregate_function: draft.pick(["SUM", "AVERAGE"]),
    nodes_treeids: nodes.map(({ tree }) => tree),
    nodes_nodeids: nodes.map(({ id }) => id),
    nodes_modes: nodes.map(({ isLeaf }) =>
      isLeaf ? "LEAF" : (commonMode ?? draft.pick(COMPARISONS)),
    ),
    nodes_featureids: nodes.map(() => draft.int(0, features - 1)),
    nodes_values: nodes.map(() => draft.int(-4, 4) / 2),
    nodes_truenodeids: nodes.map(({ id, isLeaf }) => (isLeaf ? 0 : 2 * id + 1)),
    nodes_falsenodeids: nodes.map(({ id, isLeaf }) => (isLeaf ? 0 : 2 * id + 2)),
    target_treeids: leaves.map(({ tree }) => tree),
    target_nodeids: leaves.map(({ id }) => id),
    target_ids: leaves.map(() => draft.int(0, n_targets - 1)),
    target_weights: leaves.map(() => draft.int(1, 99) / 100),
  };
  // Rounded features tie with thresholds.
  const x = draft.op(Round, [
    draft.feed([draft.size(1, 300), features], "float32", { min: -3, max: 3 }),
  ]);
  return [draft.op(TreeEnsembleRegressor, [x], attributes)];
};
