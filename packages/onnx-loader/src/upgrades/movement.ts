import { each, type OldNode, REMOVED, type Upgrades } from "./old-node.ts";

function concatAxis({ attributes }: OldNode): void {
  attributes.axis ??= 1;
}

function renamePaddings(node: OldNode): void {
  const paddings = node.take("paddings", "integers");
  if (paddings) node.attributes.pads = paddings;
}

function padInputs(node: OldNode): void {
  node.addInput(1, node.ints(node.takeRequired("pads", "integers")));
  const value = node.take("value", "number") ?? 0;
  if (!Object.is(value, 0)) node.addInput(2, node.floatsLike(node.input(0), [value]));
}

function sliceInputs(node: OldNode): void {
  node.addInput(1, node.ints(node.takeRequired("starts", "integers")));
  node.addInput(2, node.ints(node.takeRequired("ends", "integers")));
  node.moveToInput("axes", 3);
}

/** The first Split could take its sizes as an input, of the data's type. */
function splitSizesType(node: OldNode): void {
  if (node.inputs[1]) node.inputs[1] = node.op("Cast", [node.inputs[1]], { to: "int64" });
}

function splitCount(node: OldNode): void {
  if (!node.inputs[1]) node.attributes.num_outputs ??= node.outputs.length;
}

/**
 * The first Tile repeated one axis, and took the count and the axis as inputs of the data's type.
 */
function tileOneAxis(node: OldNode): void {
  // Exporters wrote today's form before the specification had it.
  if (node.inputs.length < 3) return;
  const x = node.input(0);
  const [count, axis] = [1, 2].map((index) => {
    return node.op("Reshape", [
      node.op("Cast", [node.input(index)], { to: "int64" }),
      node.ints([1]),
    ]);
  });
  const axes = node.op("Range", [
    node.int(0),
    node.op("Size", [node.op("Shape", [x])]),
    node.int(1),
  ]);
  // Gather resolves a negative axis, and refuses one that is out of range.
  const isRepeated = node.op("Equal", [axes, node.op("Gather", [axes, axis])]);
  node.inputs = [x, node.op("Where", [isRepeated, count, node.int(1)])];
}

/** Before opset 11, a negative index selected nothing, as does one that is too large. */
function oneHotNegativeIndices(node: OldNode): void {
  const indices = node.op("Cast", [node.input(0)], { to: "int64" });
  const isNegative = node.op("Less", [indices, node.int(0)]);
  node.inputs[0] = node.op("Where", [isNegative, node.int(Number.MAX_SAFE_INTEGER), indices]);
}

export const movementUpgrades: Upgrades = {
  Concat: [[4, concatAxis]],
  OneHot: [[11, oneHotNegativeIndices]],
  Pad: [
    [2, renamePaddings],
    [11, padInputs],
  ],
  Reshape: [[5, (node) => node.moveToInput("shape", 1)]],
  Scatter: [[REMOVED, (node) => node.become("ScatterElements", node.inputs)]],
  Slice: [[10, sliceInputs]],
  Split: [
    [2, splitSizesType],
    [13, (node) => node.moveToInput("split", 1)],
    [18, splitCount],
  ],
  ...each("Squeeze Unsqueeze", [13, (node) => node.moveToInput("axes", 1)]),
  Tile: [[6, tileOneAxis]],
};
