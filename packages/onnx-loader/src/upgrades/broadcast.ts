import { Tensor } from "@sardonyx/core";
import { each, type OldNode, type Upgrades } from "./old-node.ts";

/**
 * Gives the second input trailing axes of size 1, so that its first axis meets `axis` of the first
 * input.
 */
function alignSecondInput(node: OldNode, axis: number): void {
  const [a, b] = [node.input(0), node.input(1)];
  const shape = node.op("Shape", [b]);
  const axesFromThere = node.op("Shape", [node.op("Shape", [a], { start: axis })]);
  const missing = node.op("Max", [
    node.op("Sub", [axesFromThere, node.op("Shape", [shape])]),
    node.ints([0]),
  ]);
  const ones = node.op("ConstantOfShape", [missing], { value: new Tensor("int64", [1]) });
  node.inputs[1] = node.op("Reshape", [b, node.op("Concat", [shape, ones], { axis: 0 })], {
    allowzero: 1,
  });
}

function explicitBroadcast(node: OldNode): void {
  const axis = node.take("axis", "integer");
  // Without an axis the last axes meet, as they do today.
  if (node.take("broadcast", "integer") && axis !== undefined) alignSecondInput(node, axis);
}

export const broadcastUpgrades: Upgrades = {
  ...each("Add Sub Mul Div Pow And Or Xor Equal Greater Less", [7, explicitBroadcast]),
  Gemm: [[7, (node) => node.take("broadcast", "integer")]],
  // The slope had one value for each channel.
  PRelu: [[7, (node) => alignSecondInput(node, 1)]],
};
