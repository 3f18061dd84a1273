import { each, type OldNode, type Upgrades } from "./old-node.ts";

/** These worked on `axis` and all later axes together. */
function flattenedSoftmax(node: OldNode): void {
  const axis = node.take("axis", "integer") ?? 1;
  if (axis === -1) return;
  const x = node.input(0);
  node.inputs[0] = node.op("Flatten", [x], { axis });
  node.follow(0, "Reshape", [node.op("Shape", [x])], { allowzero: 1 });
}

function testMode(node: OldNode): void {
  if (node.take("is_test", "integer")) node.outputs = node.outputs.slice(0, 1);
}

/**
 * With `spatial` 0, every position has statistics of its own: it is a channel of a reshaped input.
 */
function perPositionStatistics(node: OldNode): void {
  if (node.take("spatial", "integer") !== 0) return;
  const [x, mean] = [node.input(0), node.input(3)];
  const vectors = [1, 2, 3, 4].map((index) =>
    node.op("Reshape", [node.input(index), node.ints([-1])]),
  );
  const shape = node.op(
    "Concat",
    [node.ints([0]), node.op("Shape", [vectors[0]]), node.ints([-1])],
    { axis: 0 },
  );
  node.inputs.splice(0, 5, node.op("Reshape", [x, shape]), ...vectors);
  for (const [index, output] of node.outputs.entries()) {
    if (output) {
      node.follow(index, "Reshape", [node.op("Shape", [index === 0 ? x : mean])], { allowzero: 1 });
    }
  }
}

/** More outputs than one meant training. The last two were the statistics of the batch alone. */
function trainingOutputs(node: OldNode): void {
  if (!node.outputs.slice(1).some(Boolean)) return;
  node.attributes.training_mode = 1;
  const saved = node.outputs.splice(3);
  if (saved.some(Boolean)) {
    node.add("BatchNormalization", node.inputs, [node.fresh(), ...saved], {
      ...node.attributes,
      momentum: 0,
    });
  }
}

/** Scale and bias had a value for each group, not for each channel. */
function perGroupAffine(node: OldNode): void {
  const groups = node.takeRequired("num_groups", "integer");
  node.attributes.num_groups = groups;
  const channels = node.op("Shape", [node.input(0)], { start: 1, end: 2 });
  const groupSize = node.op("Div", [channels, node.ints([groups])]);
  for (const index of [1, 2]) {
    const column = node.op("Reshape", [node.input(index), node.ints([groups, 1])]);
    node.inputs[index] = node.op("Reshape", [node.op("Expand", [column, groupSize]), channels]);
  }
}

/** The experimental form, for NCHW inputs. */
function meanVarianceFlags(node: OldNode): void {
  const axes = node.take("across_channels", "integer") ? [0, 1, 2, 3] : [0, 2, 3];
  if (node.take("normalize_variance", "integer") !== 0) node.attributes.axes ??= axes;
  else node.become("Sub", [node.input(0), node.op("ReduceMean", [node.input(0), node.ints(axes)])]);
}

export const normalisationUpgrades: Upgrades = {
  BatchNormalization: [
    [7, testMode],
    [9, perPositionStatistics],
    [14, trainingOutputs],
  ],
  // Only the input `training_mode`, which came with opset 12, makes it drop anything. Its mask had
  // the data's type.
  Dropout: [
    [7, (node) => node.take("is_test", "integer")],
    [10, (node) => node.follow(1, "CastLike", [node.input(0)])],
    [12, (node) => node.take("ratio", "number")],
  ],
  GroupNormalization: [[21, perGroupAffine]],
  MeanVarianceNormalization: [[9, meanVarianceFlags]],
  ...each("Softmax LogSoftmax Hardmax", [13, flattenedSoftmax]),
};
